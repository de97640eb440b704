/* Sends the memory benchmark's rows to the terminal, a file and the database. */
#ifndef TOOLS_CLI_MEMBENCH_OUTPUT_H
#define TOOLS_CLI_MEMBENCH_OUTPUT_H

#include "db/results.h"
#include "tools/cli/table_writer.h"

struct membench_outputs {
    enum format format;
    const char *file, *db; /* NULL for the defaults */
};

/* One place that fails does not keep the rows from the others. It is reported, and gives false. */
bool membench_output(const struct membench_outputs *outputs, const struct membench_place *place,
                     const struct membench_rows *rows);

/* One line on standard error for each chunk that is slow in most of its tests. */
void membench_point_out_slow(const struct membench_rows *rows);

#endif
