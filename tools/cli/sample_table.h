/* Samples as rows, in the columns that import reads. */
#ifndef TOOLS_CLI_SAMPLE_TABLE_H
#define TOOLS_CLI_SAMPLE_TABLE_H

#include "model/sample.h"
#include "tools/cli/table_writer.h"

accsplit_status print_samples(FILE *stream, enum format format, const struct samples *samples,
                              accsplit_error *error);

#endif
