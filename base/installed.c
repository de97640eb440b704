/* Finding the files that are installed with accsplit. The build tree has the same layout. */
#include "base/installed.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

bool installed_file(const char *name, char path[PATH_MAX])
{
    /* The caller is a program in bin/, a module in that folder, or a library just above it. */
    static const char anchor;
    Dl_info symbol;
    struct link_map *object = NULL;
    if (!dladdr1(&anchor, &symbol, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    bool is_program = !*object->l_name;
    if (!realpath(is_program ? "/proc/self/exe" : object->l_name, path))
        return false;
    *strrchr(path, '/') = '\0';
    size_t folder = strlen(path);
    const char *places[] = {is_program ? ACCSPLIT_PRIVATE_FROM_BIN "/" : "", "accsplit/"};
    for (int i = 0; i < (is_program ? 1 : 2); i++)
        if (text_format(path + folder, PATH_MAX - folder, "/%s%s", places[i], name) &&
            access(path, R_OK) == 0)
            return true;
    return false;
}
