/* Finding the files that are installed with accsplit, wherever the installation was moved to. */
#ifndef BASE_INSTALLED_H
#define BASE_INSTALLED_H

#include <limits.h>
#include <stdbool.h>

/* A module or helper in the private library folder. False if it was not built. */
bool installed_file(const char *name, char path[PATH_MAX]);

#endif
