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
    /* The caller is either a module in that folder, or a program in bin/. */
    static const char anchor;
    Dl_info symbol;
    struct link_map *object = NULL;
    if (!dladdr1(&anchor, &symbol, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    bool is_program = !*object->l_name;
    if (!realpath(is_program ? "/proc/self/exe" : object->l_name, path))
        return false;
    *strrchr(path, '/') = '\0';
    return text_append(path, PATH_MAX, "/%s%s", is_program ? ACCSPLIT_PRIVATE_FROM_BIN "/" : "",
                       name) &&
           access(path, R_OK) == 0;
}
