/* The one table printer: aligned text, CSV or JSON. */
#include "tools/cli/table_writer.h"

#include <csv.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "formats/message.h"

enum cell { EMPTY, NUMBER, TEXT };

/* The first pattern that a column's name matches gives its unit. */
static const struct {
    const char *names;
    struct words (*in_words)(double);
} units[] = {
    {"@(*seconds|seconds_*|*_seconds_*|low|high)", seconds_in_words},
    {"?(*_)bytes", bytes_in_words},
    {"@(*speedup*|slowdown|*ratio|over_*)", ratio_in_words},
    {"@(*regret*|*share|*error|*change|*noise*|*_median|*_p95|bias|coverage|spread|drift*)",
     share_in_words}};

/* NULL, and a failure in the table, when out of memory. The caller frees the text. */
static char *printable(struct table_writer *table, const char *prefix, const char *text)
{
    char *plain = NULL;
    size_t bytes = 0;
    FILE *buffer = open_memstream(&plain, &bytes);
    if (buffer) {
        fputs(prefix, buffer);
        put_plain(buffer, text);
    }
    if (db_check(&table->json, buffer && fclose(buffer) == 0 ? SQLITE_OK : SQLITE_NOMEM))
        return plain;
    free(plain);
    return NULL;
}

static void hold(struct table_writer *table, enum cell kind, const char *text)
{
    char *plain = kind == TEXT ? printable(table, "", text) : NULL;
    const char *shown = kind == TEXT ? plain : kind == EMPTY ? "-" : text;
    if (shown && !layout_add(&table->layout, shown, kind == TEXT))
        db_check(&table->json, SQLITE_NOMEM);
    free(plain);
}

/* An apostrophe keeps a spreadsheet from running a cell as a formula. */
static void put_separated_text(struct table_writer *table, const char *text)
{
    char *plain = printable(table, *text && strchr("=+-@", *text) ? "'" : "", text);
    if (plain && table->format == FORMAT_CSV && strpbrk(plain, ",;\" "))
        csv_fwrite(table->stream, plain, strlen(plain));
    else if (plain)
        fputs(plain, table->stream);
    free(plain);
}

/* JSON can quote a control character, but has no way to hold a byte that is not UTF-8. */
static void put_json_text(struct table_writer *table, const char *text)
{
    char *plain = is_utf8(text) ? NULL : printable(table, "", text);
    text = plain ? plain : text;
    if (db_check(&table->json, sqlite3_bind_text(table->quote, 1, text, -1, SQLITE_TRANSIENT)) &&
        db_check(&table->json, sqlite3_step(table->quote)))
        fputs(db_text(table->quote, 0), table->stream);
    sqlite3_reset(table->quote);
    free(plain);
}

static void put_cell(struct table_writer *table, enum cell kind, const char *text)
{
    int column = (int)(table->cells++ % (size_t)table->columns);
    bool last = column == table->columns - 1;
    if (table->format == FORMAT_TABLE) {
        hold(table, kind, text);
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
    table->layout.columns = table->columns;
    for (int column = 0; format == FORMAT_TABLE && column < table->columns; column++)
        for (int i = 0; i < COUNT(units) && !table->in_words[column]; i++)
            if (fnmatch(units[i].names, table->column[column], FNM_EXTMATCH) == 0)
                table->in_words[column] = units[i].in_words;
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

static void put_number(struct table_writer *table, double value, const char *bare)
{
    struct words (*in_words)(double) = table->in_words[table->cells % (size_t)table->columns];
    put_cell(table, NUMBER, in_words ? in_words(value).text : bare);
}

void write_int(struct table_writer *table, int64_t value)
{
    char text[24];
    TEXT_SET(text, "%lld", (long long)value);
    put_number(table, (double)value, text);
}

void write_real(struct table_writer *table, double value)
{
    char text[32];
    TEXT_SET(text, "%.*g", table->format == FORMAT_TABLE ? 4 + (fabs(value) >= 9999) * 2 : 10,
             value);
    if (isfinite(value))
        put_number(table, value, text);
    else
        write_empty(table);
}

void write_empty(struct table_writer *table)
{
    put_cell(table, EMPTY, "");
}

accsplit_status table_end(struct table_writer *table, accsplit_error *error)
{
    if (table->format == FORMAT_TABLE && !table->json.error.status)
        layout_print(&table->layout, table->stream);
    if (table->format == FORMAT_JSON)
        fputs("\n]\n", table->stream);
    free(table->layout.held);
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
