/* Aligns a table's cells for a terminal. */
#include "tools/cli/table_layout.h"

#include <string.h>

#include "base/util.h"
#include "formats/message.h"

enum { GAP = 2, NARROWEST_TEXT = 36, WIDEST_TEXT = 48 };

/* The columns that are printed side by side. */
struct band {
    int count;
    int column[MOST_TABLE_COLUMNS], width[MOST_TABLE_COLUMNS];
};

bool layout_add(struct table_layout *layout, const char *printable, bool is_text)
{
    size_t bytes = strlen(printable) + 1;
    char *held = array_reserve(layout->held, &layout->held_capacity, layout->held_bytes + bytes, 1);
    if (!held)
        return false;
    memcpy(held + layout->held_bytes, printable, bytes);
    layout->held = held;
    layout->held_bytes += bytes;
    int column = (int)(layout->cells++ % (size_t)layout->columns);
    layout->width[column] = max_int(layout->width[column], put_plain(NULL, printable));
    layout->has_text[column] |= is_text;
    return true;
}

int put_words(FILE *stream, const char **text, int width)
{
    const char *end = *text;
    const char *blank = NULL;
    int count = 0;
    int count_at_blank = 0;
    for (; *end && count < width; count++) {
        for (end++; (*end & 0xc0) == 0x80;)
            end++;
        if (*end == ' ') {
            blank = end;
            count_at_blank = count + 1;
        }
    }
    bool breaks = *end && blank;
    fwrite(*text, 1, (size_t)((breaks ? blank : end) - *text), stream);
    *text = breaks ? blank + 1 : end;
    return breaks ? count_at_blank : count;
}

static int width_of(const struct band *band)
{
    int width = -GAP;
    for (int i = 0; i < band->count; i++)
        width += band->width[i] + GAP;
    return width;
}

static void add_column(struct band *band, const struct table_layout *layout, int column, int widest)
{
    band->column[band->count] = column;
    band->width[band->count++] = min_int(layout->width[column], widest);
}

/* Text stands to the left, and numbers to the right. Returns whether any text is left. */
static bool put_line(const struct table_layout *layout, const struct band *band, const char **cell,
                     FILE *stream)
{
    bool has_more = false;
    for (int i = 0, owed = 0; i < band->count; i++) {
        const char **text = &cell[band->column[i]];
        int width = band->width[i];
        if (**text) {
            int padding = layout->has_text[band->column[i]] ? 0 : width - put_plain(NULL, *text);
            fprintf(stream, "%*s", owed + max_int(padding, 0), "");
            owed = -max_int(padding, 0) - put_words(stream, text, width);
        }
        owed += width + GAP;
        has_more |= **text != '\0';
    }
    fputc('\n', stream);
    return has_more;
}

static void put_band(const struct table_layout *layout, const struct band *band, FILE *stream)
{
    const char *text = layout->held;
    for (size_t row = 0; row < layout->cells / (size_t)layout->columns; row++) {
        const char *cell[MOST_TABLE_COLUMNS];
        for (int column = 0; column < layout->columns; column++, text += strlen(text) + 1)
            cell[column] = text;
        while (put_line(layout, band, cell, stream)) {
        }
    }
}

/* Narrows the widest columns until all fit; false if they would get too narrow to read. */
static bool fit_all(const struct table_layout *layout, struct band *band)
{
    for (int widest = LINE_COLUMNS; widest >= NARROWEST_TEXT; widest--) {
        band->count = 0;
        for (int column = 0; column < layout->columns; column++)
            add_column(band, layout, column, widest);
        if (width_of(band) <= LINE_COLUMNS)
            return true;
    }
    return false;
}

void layout_print(const struct table_layout *layout, FILE *stream)
{
    struct band band;
    if (fit_all(layout, &band)) {
        put_band(layout, &band, stream);
        return;
    }
    /* The leading columns of text name a row. */
    int keys = 1;
    for (int width = layout->width[0]; keys < layout->columns - 1 && layout->has_text[keys]; keys++)
        if ((width += GAP + layout->width[keys]) > WIDEST_TEXT)
            break;
    for (int next = keys; next < layout->columns;) {
        fputs(next > keys ? "\n" : "", stream);
        band.count = 0;
        for (int key = 0; key < keys; key++)
            add_column(&band, layout, key, WIDEST_TEXT);
        while (next < layout->columns &&
               width_of(&band) + GAP + min_int(layout->width[next], WIDEST_TEXT) <= LINE_COLUMNS)
            add_column(&band, layout, next++, WIDEST_TEXT);
        put_band(layout, &band, stream);
    }
}
