/* The one table printer: aligned text, CSV or JSON. */
#include "tools/cli/table_writer.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "formats/say.h"

enum cell { EMPTY, NUMBER, TEXT };

static void hold(struct table_writer *table, int column, const char *text)
{
    size_t bytes = strlen(text) + 1;
    char *held = array_reserve(table->held, &table->held_capacity, table->held_bytes + bytes, 1);
    if (!db_check(&table->json, held ? SQLITE_OK : SQLITE_NOMEM) || !held)
        return;
    memcpy(held + table->held_bytes, text, bytes);
    table->held = held;
    table->held_bytes += bytes;
    table->width[column] = max_int(table->width[column], put_plain(NULL, text));
}

/* An apostrophe keeps a spreadsheet from running a cell as a formula. */
static void put_separated_text(struct table_writer *table, const char *text)
{
    char *plain = NULL;
    size_t bytes = 0;
    FILE *buffer = open_memstream(&plain, &bytes);
    if (!db_check(&table->json, buffer ? SQLITE_OK : SQLITE_NOMEM) || !buffer)
        return;
    if (*text && strchr("=+-@", *text))
        fputc('\'', buffer);
    put_plain(buffer, text);
    if (db_check(&table->json, fclose(buffer) == 0 ? SQLITE_OK : SQLITE_NOMEM)) {
        if (table->format == FORMAT_CSV && strpbrk(plain, ",;\" "))
            csv_fwrite(table->stream, plain, bytes);
        else
            fputs(plain, table->stream);
    }
    free(plain);
}

static void put_json_text(struct table_writer *table, const char *text)
{
    if (db_check(&table->json, sqlite3_bind_text(table->quote, 1, text, -1, SQLITE_STATIC)) &&
        db_check(&table->json, sqlite3_step(table->quote)))
        fputs(db_text(table->quote, 0), table->stream);
    sqlite3_reset(table->quote);
}

static void put_cell(struct table_writer *table, enum cell kind, const char *text)
{
    int column = (int)(table->cells++ % (size_t)table->columns);
    bool last = column == table->columns - 1;
    if (table->format == FORMAT_TABLE) {
        table->has_text[column] |= kind == TEXT;
        hold(table, column, kind == EMPTY ? "-" : text);
    } else if (table->format == FORMAT_JSON) {
        fputs(column ? ", " : table->cells > 1 ? ",\n{" : "\n{", table->stream);
        fprintf(table->stream, "\"%s\": ", table->column[column]);
        if (kind == TEXT)
            put_json_text(table, text);
        else
            fputs(kind == EMPTY ? "null" : text, table->stream);
        fputs(last ? "}" : "", table->stream);
    } else {
        if (kind == TEXT)
            put_separated_text(table, text);
        else
            fputs(text, table->stream);
        fputc(last ? '\n' : table->format == FORMAT_CSV ? ',' : '\t', table->stream);
    }
}

void table_begin(struct table_writer *table, FILE *stream, enum format format, const char *columns)
{
    *table = (struct table_writer){.stream = stream, .format = format};
    TEXT_SET(table->names, "%s", columns);
    for (char *rest = table->names; rest && table->columns < MOST_TABLE_COLUMNS;)
        table->column[table->columns++] = strsep(&rest, ",");
    if (format == FORMAT_JSON) {
        db_check(&table->json, sqlite3_open(":memory:", &table->json.handle));
        table->quote = db_query(&table->json, "SELECT json_quote(?)", "");
        fputc('[', stream);
        return;
    }
    for (int column = 0; column < table->columns; column++)
        put_cell(table, NUMBER, table->column[column]);
}

void write_text(struct table_writer *table, const char *text)
{
    put_cell(table, TEXT, text);
}

void write_int(struct table_writer *table, int64_t value)
{
    char text[24];
    TEXT_SET(text, "%lld", (long long)value);
    put_cell(table, NUMBER, text);
}

void write_real(struct table_writer *table, double value)
{
    char text[32];
    TEXT_SET(text, "%.*g", table->format == FORMAT_TABLE ? 4 + (fabs(value) >= 9999) * 2 : 10,
             value);
    put_cell(table, isfinite(value) ? NUMBER : EMPTY, isfinite(value) ? text : "");
}

void write_empty(struct table_writer *table)
{
    put_cell(table, EMPTY, "");
}

/* Text stands to the left, and numbers to the right. */
static void put_table(const struct table_writer *table)
{
    const char *text = table->held;
    for (size_t cell = 0; cell < table->cells; cell++, text += strlen(text) + 1) {
        int column = (int)(cell % (size_t)table->columns);
        int padding = table->width[column] - put_plain(NULL, text);
        fprintf(table->stream, "%*s", table->has_text[column] ? 0 : padding, "");
        put_plain(table->stream, text);
        if (column == table->columns - 1)
            fputc('\n', table->stream);
        else
            fprintf(table->stream, "%*s", 2 + (table->has_text[column] ? padding : 0), "");
    }
}

accsplit_status table_end(struct table_writer *table, accsplit_error *error)
{
    if (table->format == FORMAT_TABLE && !table->json.error.status)
        put_table(table);
    if (table->format == FORMAT_JSON)
        fputs("\n]\n", table->stream);
    free(table->held);
    sqlite3_finalize(table->quote);
    TRY(db_close(&table->json, error));
    if (fflush(table->stream) != 0 || ferror(table->stream))
        return FAIL(error, ACCSPLIT_IO, "cannot write the output: %s", strerror(errno));
    return ACCSPLIT_OK;
}

accsplit_status table_write_query(FILE *stream, enum format format, struct db *db,
                                  sqlite3_stmt *query, accsplit_error *error)
{
    struct table_writer table;
    char names[sizeof table.names] = "";
    if (db_status(db, error)) {
        sqlite3_finalize(query);
        return db->error.status;
    }
    for (int i = 0; i < sqlite3_column_count(query); i++)
        TEXT_ADD(names, "%s%s", i ? "," : "", sqlite3_column_name(query, i));
    table_begin(&table, stream, format, names);
    while (db_row(db, query)) {
        for (int i = 0; i < table.columns; i++) {
            int type = sqlite3_column_type(query, i);
            if (type == SQLITE_NULL)
                write_empty(&table);
            else if (type == SQLITE_INTEGER)
                write_int(&table, sqlite3_column_int64(query, i));
            else if (type == SQLITE_FLOAT)
                write_real(&table, sqlite3_column_double(query, i));
            else
                write_text(&table, db_text(query, i));
        }
    }
    TRY(table_end(&table, error));
    return db_status(db, error);
}
