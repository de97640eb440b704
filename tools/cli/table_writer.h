/* The one table printer: aligned text, CSV or JSON. */
#ifndef TOOLS_CLI_TABLE_WRITER_H
#define TOOLS_CLI_TABLE_WRITER_H

#include "db/sql.h"
#include "formats/units.h"
#include "tools/cli/table_layout.h"

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_TSV };

struct table_writer {
    FILE *stream;
    enum format format;
    char names[1024];
    const char *column[MOST_TABLE_COLUMNS];
    int columns;
    size_t cells;
    struct table_layout layout;                           /* of an aligned table */
    struct words (*in_words[MOST_TABLE_COLUMNS])(double); /* NULL for a bare number */
    struct db json;                                       /* in memory, for SQLite's JSON quoting */
    sqlite3_stmt *quote;
};

/* `columns` is a list of names between commas. Cells then fill the rows from left to right.
 * An aligned table gives a number the unit that its column's name implies. */
void table_begin(struct table_writer *table, FILE *stream, enum format format, const char *columns);
void write_text(struct table_writer *table, const char *text);
void write_int(struct table_writer *table, int64_t value);
/* A value that is not finite leaves its cell empty. */
void write_real(struct table_writer *table, double value);
void write_empty(struct table_writer *table);
accsplit_status table_end(struct table_writer *table, accsplit_error *error);

/* Prints all the rows of a statement, under its own column names. */
accsplit_status table_write_query(FILE *stream, enum format format, struct db *db,
                                  sqlite3_stmt *query, accsplit_error *error);

#endif
