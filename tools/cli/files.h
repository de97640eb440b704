/* Temporary files, and telling whether two names are one file. */
#ifndef TOOLS_CLI_FILES_H
#define TOOLS_CLI_FILES_H

#include <limits.h>
#include <stdbool.h>

#include "accsplit.h"

/* Creates an empty $TMPDIR/accsplit-STEM-XXXXXX with an ending, which may be "". The caller closes
 * and unlinks it. */
accsplit_status temporary_file(const char *stem, const char *ending, char path[PATH_MAX], int *file,
                               accsplit_error *error);

/* False if either is NULL or does not exist. */
bool is_same_file(const char *a, const char *b);

#endif
