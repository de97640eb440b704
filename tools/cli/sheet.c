/* The one table printer: aligned text, CSV or JSON. */
#include "tools/cli/sheet.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "formats/say.h"

enum cell { EMPTY, NUMBER, TEXT };

static void hold(struct sheet *sheet, int column, const char *text)
{
    size_t bytes = strlen(text) + 1;
    char *held = array_reserve(sheet->held, &sheet->held_capacity, sheet->held_bytes + bytes, 1);
    if (!db_check(&sheet->json, held ? SQLITE_OK : SQLITE_NOMEM) || !held)
        return;
    memcpy(held + sheet->held_bytes, text, bytes);
    sheet->held = held;
    sheet->held_bytes += bytes;
    sheet->width[column] = max_int(sheet->width[column], put_plain(NULL, text));
}

/* An apostrophe keeps a spreadsheet from running a cell as a formula. */
static void put_separated_text(struct sheet *sheet, const char *text)
{
    char *plain = NULL;
    size_t bytes = 0;
    FILE *buffer = open_memstream(&plain, &bytes);
    if (!db_check(&sheet->json, buffer ? SQLITE_OK : SQLITE_NOMEM) || !buffer)
        return;
    if (*text && strchr("=+-@", *text))
        fputc('\'', buffer);
    put_plain(buffer, text);
    if (db_check(&sheet->json, fclose(buffer) == 0 ? SQLITE_OK : SQLITE_NOMEM)) {
        if (sheet->format == FORMAT_CSV && strpbrk(plain, ",;\" "))
            csv_fwrite(sheet->stream, plain, bytes);
        else
            fputs(plain, sheet->stream);
    }
    free(plain);
}

static void put_json_text(struct sheet *sheet, const char *text)
{
    if (db_check(&sheet->json, sqlite3_bind_text(sheet->quote, 1, text, -1, SQLITE_STATIC)) &&
        db_check(&sheet->json, sqlite3_step(sheet->quote)))
        fputs(db_text(sheet->quote, 0), sheet->stream);
    sqlite3_reset(sheet->quote);
}

static void put_cell(struct sheet *sheet, enum cell kind, const char *text)
{
    int column = (int)(sheet->cells++ % (size_t)sheet->columns);
    bool last = column == sheet->columns - 1;
    if (sheet->format == FORMAT_TABLE) {
        sheet->has_text[column] |= kind == TEXT;
        hold(sheet, column, kind == EMPTY ? "-" : text);
    } else if (sheet->format == FORMAT_JSON) {
        fputs(column ? ", " : sheet->cells > 1 ? ",\n{" : "\n{", sheet->stream);
        fprintf(sheet->stream, "\"%s\": ", sheet->column[column]);
        if (kind == TEXT)
            put_json_text(sheet, text);
        else
            fputs(kind == EMPTY ? "null" : text, sheet->stream);
        fputs(last ? "}" : "", sheet->stream);
    } else {
        if (kind == TEXT)
            put_separated_text(sheet, text);
        else
            fputs(text, sheet->stream);
        fputc(last ? '\n' : sheet->format == FORMAT_CSV ? ',' : '\t', sheet->stream);
    }
}

void sheet_begin(struct sheet *sheet, FILE *stream, enum format format, const char *columns)
{
    *sheet = (struct sheet){.stream = stream, .format = format};
    TEXT_SET(sheet->names, "%s", columns);
    for (char *rest = sheet->names; rest && sheet->columns < MOST_SHEET_COLUMNS;)
        sheet->column[sheet->columns++] = strsep(&rest, ",");
    if (format == FORMAT_JSON) {
        db_check(&sheet->json, sqlite3_open(":memory:", &sheet->json.handle));
        sheet->quote = db_query(&sheet->json, "SELECT json_quote(?)", "");
        fputc('[', stream);
        return;
    }
    for (int column = 0; column < sheet->columns; column++)
        put_cell(sheet, NUMBER, sheet->column[column]);
}

void sheet_text(struct sheet *sheet, const char *text)
{
    put_cell(sheet, TEXT, text);
}

void sheet_int(struct sheet *sheet, int64_t value)
{
    char text[24];
    TEXT_SET(text, "%lld", (long long)value);
    put_cell(sheet, NUMBER, text);
}

void sheet_real(struct sheet *sheet, double value)
{
    char text[32];
    TEXT_SET(text, "%.*g", sheet->format == FORMAT_TABLE ? 4 + (fabs(value) >= 9999) * 2 : 10,
             value);
    put_cell(sheet, isfinite(value) ? NUMBER : EMPTY, isfinite(value) ? text : "");
}

void sheet_empty(struct sheet *sheet)
{
    put_cell(sheet, EMPTY, "");
}

/* Text stands to the left, and numbers to the right. */
static void put_table(const struct sheet *sheet)
{
    const char *text = sheet->held;
    for (size_t cell = 0; cell < sheet->cells; cell++, text += strlen(text) + 1) {
        int column = (int)(cell % (size_t)sheet->columns);
        int padding = sheet->width[column] - put_plain(NULL, text);
        fprintf(sheet->stream, "%*s", sheet->has_text[column] ? 0 : padding, "");
        put_plain(sheet->stream, text);
        if (column == sheet->columns - 1)
            fputc('\n', sheet->stream);
        else
            fprintf(sheet->stream, "%*s", 2 + (sheet->has_text[column] ? padding : 0), "");
    }
}

accsplit_status sheet_end(struct sheet *sheet, accsplit_error *error)
{
    if (sheet->format == FORMAT_TABLE && !sheet->json.error.status)
        put_table(sheet);
    if (sheet->format == FORMAT_JSON)
        fputs("\n]\n", sheet->stream);
    free(sheet->held);
    sqlite3_finalize(sheet->quote);
    TRY(db_close(&sheet->json, error));
    if (fflush(sheet->stream) != 0 || ferror(sheet->stream))
        return FAIL(error, ACCSPLIT_IO, "cannot write the output: %s", strerror(errno));
    return ACCSPLIT_OK;
}

accsplit_status sheet_of_query(FILE *stream, enum format format, struct db *db, sqlite3_stmt *query,
                               accsplit_error *error)
{
    struct sheet sheet;
    char names[sizeof sheet.names] = "";
    if (db_status(db, error)) {
        sqlite3_finalize(query);
        return db->error.status;
    }
    for (int i = 0; i < sqlite3_column_count(query); i++)
        TEXT_ADD(names, "%s%s", i ? "," : "", sqlite3_column_name(query, i));
    sheet_begin(&sheet, stream, format, names);
    while (db_row(db, query)) {
        for (int i = 0; i < sheet.columns; i++) {
            int type = sqlite3_column_type(query, i);
            if (type == SQLITE_NULL)
                sheet_empty(&sheet);
            else if (type == SQLITE_INTEGER)
                sheet_int(&sheet, sqlite3_column_int64(query, i));
            else if (type == SQLITE_FLOAT)
                sheet_real(&sheet, sqlite3_column_double(query, i));
            else
                sheet_text(&sheet, db_text(query, i));
        }
    }
    TRY(sheet_end(&sheet, error));
    return db_status(db, error);
}
