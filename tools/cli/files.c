/* Temporary files, and telling whether two names are one file. */
#include "tools/cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/util.h"

accsplit_status temporary_file(const char *stem, const char *ending, char path[PATH_MAX], int *file,
                               accsplit_error *error)
{
    const char *folder = environment("TMPDIR") ? environment("TMPDIR") : "/tmp";
    text_format(path, PATH_MAX, "%s/accsplit-%s-XXXXXX%s", folder, stem, ending);
    *file = mkostemps(path, (int)strlen(ending), O_CLOEXEC);
    if (*file >= 0)
        return ACCSPLIT_OK;
    *path = '\0';
    return FAIL(error, ACCSPLIT_IO, "cannot create a file in %s: %s; set TMPDIR to another folder",
                folder, strerror(errno));
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
