/* The pattern of a Matrix Market file. */
#ifndef TOOLS_ANALYSE_MATRIX_H
#define TOOLS_ANALYSE_MATRIX_H

#include <cholmod.h>

#include "accsplit.h"

/* A square pattern with a full diagonal, by rows; it lives as long as `common`. `name` is for
 * messages. */
accsplit_status matrix_read(const char *path, const char *name, cholmod_common *common,
                            cholmod_sparse **pattern, accsplit_error *error);

#endif
