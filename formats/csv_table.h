/* Reading CSV whose columns are found by name. */
#ifndef FORMATS_CSV_TABLE_H
#define FORMATS_CSV_TABLE_H

#include "formats/text_file.h"

enum { MOST_KNOWN_COLUMNS = 24, MOST_CSV_ROWS = 10000000 };

struct csv_table {
    const char *const *columns; /* the names that matter; others are ignored */
    int column_count;
    /* The header is the first line that has all the columns of one of these masks. Bit i stands
     * for columns[i]. */
    unsigned needs[2];
    const char *expected; /* says what the header must have */
    /* Called for each row, with a cell for each of `columns`: "" where it is empty or absent. */
    accsplit_status (*row)(void *context, const char *const *cells, accsplit_error *error);
    void *context;
};

/* Cells may be separated by commas, semicolons, tabs or spaces; the header tells which. Title
 * lines above it, blank lines, comments that start with # and repeats of the header are passed
 * over. */
accsplit_status csv_table_parse(struct text_file *file, const struct csv_table *table,
                                accsplit_error *error);

/* The same for a path, or "-". */
accsplit_status csv_table_read(const char *path, const struct csv_table *table,
                               accsplit_error *error);

#endif
