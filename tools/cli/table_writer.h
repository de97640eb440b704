/* The one table printer: aligned text, CSV or JSON. */
#ifndef TOOLS_CLI_TABLE_WRITER_H
#define TOOLS_CLI_TABLE_WRITER_H

#include "db/sql.h"

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_TSV };
enum { MOST_TABLE_COLUMNS = 32 };

struct table_writer {
    FILE *stream;
    enum format format;
    char names[1024];
    const char *column[MOST_TABLE_COLUMNS];
    int columns;
    size_t cells;
    /* An aligned table is held back until its widths are known. */
    char *held;
    size_t held_bytes, held_capacity;
    int width[MOST_TABLE_COLUMNS];
    bool has_text[MOST_TABLE_COLUMNS];
    struct db json; /* in memory, for SQLite's JSON quoting */
    sqlite3_stmt *quote;
};

/* `columns` is a list of names between commas. Cells then fill the rows from left to right. */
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
