/* Reading CSV whose columns are found by name, with libcsv. */
#include "formats/csv_table.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/util.h"

enum { MOST_TITLE_LINES = 50, CELL_BYTES = 80, ABSENT = -1 };

struct reader {
    const struct csv_table *table;
    struct csv_parser parser;
    bool in_header;
    int place[MOST_KNOWN_COLUMNS]; /* of each known column in the file */
    int header_cells;
    const char *doubled; /* a name that the header has twice */
    /* The row being read. */
    char cell[MOST_KNOWN_COLUMNS][CELL_BYTES];
    int cells, filled; /* so far, and up to the last that is not empty */
    bool complete;
};

/* Letter case does not matter, and a space or a hyphen may stand for an underscore. */
static bool is_named(const char *text, size_t length, const char *name)
{
    for (size_t i = 0; i < length; i++)
        if (!name[i] ||
            (name[i] == '_' ? !strchr("_ -", text[i]) : strncasecmp(text + i, name + i, 1) != 0))
            return false;
    return !name[length];
}

static void take_cell(void *bytes, size_t length, void *context)
{
    struct reader *r = context;
    const char *text = bytes ? bytes : "";
    for (; length && strchr(" \t", *text); length--)
        text++;
    while (length && strchr(" \t", text[length - 1]))
        length--;
    if (!length && csv_get_delim(&r->parser) == ' ')
        return;
    for (int c = 0; c < r->table->column_count; c++) {
        const char *name = r->table->columns[c];
        if (r->in_header && is_named(text, length, name)) {
            r->doubled = r->place[c] == ABSENT ? r->doubled : name;
            r->place[c] = r->cells;
        }
        /* A cell that is cut short is marked, so that it cannot pass for a number or a name. */
        if (r->place[c] == r->cells)
            TEXT_SET(r->cell[c], length < CELL_BYTES ? "%.*s" : "...%.*s", (int)length, text);
    }
    r->cells++;
    r->filled = length ? r->cells : r->filled;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct reader *)context)->complete = true;
}

static void start_row(struct reader *r)
{
    for (int c = 0; c < MOST_KNOWN_COLUMNS; c++)
        *r->cell[c] = '\0';
    r->cells = r->filled = 0;
    r->complete = false;
}

static accsplit_status feed(struct reader *r, const char *line, accsplit_error *error)
{
    size_t length = strlen(line);
    if (csv_parse(&r->parser, line, length, take_cell, end_row, r) != length ||
        csv_parse(&r->parser, "\n", 1, take_cell, end_row, r) != 1)
        return FAIL_NO_MEMORY(error);
    return ACCSPLIT_OK;
}

static bool has_needed_columns(const struct reader *r)
{
    unsigned found = 0;
    for (int c = 0; c < min_int(r->table->column_count, MOST_KNOWN_COLUMNS); c++)
        found |= (unsigned)(r->place[c] != ABSENT) << c;
    const unsigned *needs = r->table->needs;
    return (found & needs[0]) == needs[0] || (needs[1] && (found & needs[1]) == needs[1]);
}

static accsplit_status find_header(struct reader *r, struct text_file *file, accsplit_error *error)
{
    for (const char *line; file->line < MOST_TITLE_LINES && (line = text_file_line(file));) {
        for (const char *separator = ",;\t "; *separator && *line != '#'; separator++) {
            for (int c = 0; c < r->table->column_count; c++)
                r->place[c] = ABSENT;
            r->doubled = NULL;
            start_row(r);
            csv_set_delim(&r->parser, (unsigned char)*separator);
            TRY(feed(r, line, error));
            csv_fini(&r->parser, NULL, NULL, NULL);
            /* Words in a title are not a header with spaces between its names. */
            if (!has_needed_columns(r) || (*separator == ' ' && strpbrk(line, ",;:()")))
                continue;
            r->header_cells = r->filled;
            if (r->doubled)
                return FAIL(error, ACCSPLIT_INVALID, "%s, line %ld: two columns are named '%s'",
                            file->name, file->line, r->doubled);
            return ACCSPLIT_OK;
        }
    }
    return FAIL(error, ACCSPLIT_INVALID, "%s has no header line with %s", file->name,
                r->table->expected);
}

static bool repeats_header(const struct reader *r)
{
    for (int c = 0; c < r->table->column_count; c++)
        if (r->place[c] != ABSENT &&
            !is_named(r->cell[c], strlen(r->cell[c]), r->table->columns[c]))
            return false;
    return true;
}

static accsplit_status pass_row(struct reader *r, accsplit_error *error)
{
    if (!r->filled || repeats_header(r))
        return ACCSPLIT_OK;
    if (r->filled > r->header_cells ||
        (csv_get_delim(&r->parser) == ' ' && r->filled < r->header_cells))
        return FAIL(
            error, ACCSPLIT_INVALID,
            "%d cells under a header of %d; look for a missing value, or a comma in a number",
            r->filled, r->header_cells);
    const char *cells[MOST_KNOWN_COLUMNS];
    for (int c = 0; c < r->table->column_count; c++)
        cells[c] = r->cell[c];
    return r->table->row(r->table->context, cells, error);
}

/* A spreadsheet's error, such as #DIV/0! or #N/A, is a bad cell and not a comment. */
static bool is_comment(const char *line)
{
    size_t word = strspn(line, "#/0ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return *line == '#' &&
           !(word > 1 && (line[word] == '!' || line[word] == '?' || strncmp(line, "#N/A", 4) == 0));
}

static accsplit_status read_rows(struct reader *r, struct text_file *file, accsplit_error *error)
{
    long opened = 0; /* the line where a quoted cell that is still open began */
    long rows = 0;
    for (const char *line; (line = text_file_line(file));) {
        const char *start = line + strspn(line, " \t");
        if (!opened && (!*start || is_comment(start)))
            continue;
        if (!opened)
            start_row(r);
        TRY(feed(r, line, error));
        if (!r->complete) {
            opened = opened ? opened : file->line;
            continue;
        }
        opened = 0;
        if (++rows > MOST_CSV_ROWS)
            return FAIL(error, ACCSPLIT_INVALID, "%s has more than the limit of %d rows",
                        file->name, MOST_CSV_ROWS);
        TRY(text_file_blame(file, pass_row(r, error), error));
    }
    if (opened)
        return FAIL(error, ACCSPLIT_INVALID, "%s, line %ld: a quote is never closed", file->name,
                    opened);
    return ACCSPLIT_OK;
}

accsplit_status csv_table_parse(struct text_file *file, const struct csv_table *table,
                                accsplit_error *error)
{
    struct reader r = {.table = table, .in_header = true};
    csv_init(&r.parser, 0);
    csv_set_blk_size(&r.parser, MOST_LINE_BYTES / 16);
    accsplit_status status = find_header(&r, file, error);
    r.in_header = false;
    if (!status)
        status = read_rows(&r, file, error);
    csv_free(&r.parser);
    return status;
}

accsplit_status csv_table_read(const char *path, const struct csv_table *table,
                               accsplit_error *error)
{
    struct text_file file;
    accsplit_status status = text_file_open(&file, path, error);
    if (!status)
        status = csv_table_parse(&file, table, error);
    text_file_close(&file);
    return status;
}
