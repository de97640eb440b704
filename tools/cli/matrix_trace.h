/* A trace from a file that holds either one or a matrix. */
#ifndef TOOLS_CLI_MATRIX_TRACE_H
#define TOOLS_CLI_MATRIX_TRACE_H

#include "tools/cli/common.h"

/* Analyses a Matrix Market file with SuperLU_DIST, and saves the trace if `save_as` is not NULL.
 * Free the trace whatever this returns. */
accsplit_status matrix_or_trace(const struct request *request, const char *path,
                                const char *save_as, struct trace *trace, bool *is_complex,
                                accsplit_error *error);

#endif
