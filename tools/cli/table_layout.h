/* Aligns a table's cells for a terminal. */
#ifndef TOOLS_CLI_TABLE_LAYOUT_H
#define TOOLS_CLI_TABLE_LAYOUT_H

#include <stdbool.h>
#include <stdio.h>

enum { MOST_TABLE_COLUMNS = 32, LINE_COLUMNS = 120 };

/* Cells are held back until the widths are known. */
struct table_layout {
    int columns;
    size_t cells;
    char *held; /* each cell's printable text, with a zero after it */
    size_t held_bytes, held_capacity;
    int width[MOST_TABLE_COLUMNS];
    bool has_text[MOST_TABLE_COLUMNS];
};

/* False when out of memory. */
bool layout_add(struct table_layout *layout, const char *printable, bool is_text);

/* No line is wider than LINE_COLUMNS. Long texts are wrapped, and the columns that still do not fit
 * follow in another table, beside the first ones again. */
void layout_print(const struct table_layout *layout, FILE *stream);

/* Writes as many whole words of `*text` as fit in `width` characters, moves past them, and returns
 * how many characters that took. */
int put_words(FILE *stream, const char **text, int width);

#endif
