/* The one table printer: aligned text, CSV or JSON. */
#ifndef TOOLS_CLI_SHEET_H
#define TOOLS_CLI_SHEET_H

#include "db/sql.h"

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_TSV };
enum { MOST_SHEET_COLUMNS = 32 };

struct sheet {
    FILE *stream;
    enum format format;
    char names[1024];
    const char *column[MOST_SHEET_COLUMNS];
    int columns;
    size_t cells;
    /* An aligned table is held back until its widths are known. */
    char *held;
    size_t held_bytes, held_capacity;
    int width[MOST_SHEET_COLUMNS];
    bool has_text[MOST_SHEET_COLUMNS];
    struct db json; /* in memory, for SQLite's JSON quoting */
    sqlite3_stmt *quote;
};

/* `columns` is a list of names between commas. Cells then fill the rows from left to right. */
void sheet_begin(struct sheet *sheet, FILE *stream, enum format format, const char *columns);
void sheet_text(struct sheet *sheet, const char *text);
void sheet_int(struct sheet *sheet, int64_t value);
/* A value that is not finite leaves its cell empty. */
void sheet_real(struct sheet *sheet, double value);
void sheet_empty(struct sheet *sheet);
accsplit_status sheet_end(struct sheet *sheet, accsplit_error *error);

/* Prints all the rows of a statement, under its own column names. */
accsplit_status sheet_of_query(FILE *stream, enum format format, struct db *db, sqlite3_stmt *query,
                               accsplit_error *error);

#endif
