/* A destination like a solver's.
 *
 * Each block lies in a supernode of its own, and an L block shares one with the U block of the same
 * size across the diagonal. A supernode has an L panel for its U block's columns, and a U panel for
 * its L block's rows. A block takes a few runs of its supernode's indices, and panels also hold
 * indices between the blocks, so that no two small blocks share a cache line. */
#include "calibrate/workload/layout.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "partition/update/blocks.h"

enum { HELD_BETWEEN_BLOCKS = 8, ABSENT_BETWEEN_BLOCKS = 100 };

struct supernode {
    int size, width; /* of its blocks, and its own */
    bool has_rows, has_cols;
};

/* A short block has few rows to put gaps between, and a full one has no room for any. */
static int gaps_in(int size)
{
    return size < FULL_BLOCK ? (size * (FULL_BLOCK - size) + 1024) / 2048 : 0;
}

/* Full blocks are the pieces of one wide separator, which follow each other. */
static int held_by(struct supernode node)
{
    return node.width + (node.size < FULL_BLOCK ? HELD_BETWEEN_BLOCKS : 0);
}

double layout_held(double total, double block)
{
    return ceil(total / block) *
           (block + gaps_in(min_int((int)block, FULL_BLOCK / 2)) + HELD_BETWEEN_BLOCKS);
}

static int size_of(const accsplit_blocks *blocks, int i)
{
    return i < blocks->count ? blocks_before(blocks, i + 1) - blocks_before(blocks, i) : -1;
}

/* Goes through the L and U blocks at the same pace. False when both are used up. */
static bool next_supernode(const accsplit_update *blocks, int at[2], struct supernode *node)
{
    while (size_of(&blocks->l, at[0]) == 0)
        at[0]++;
    while (size_of(&blocks->u, at[1]) == 0)
        at[1]++;
    int rows = size_of(&blocks->l, at[0]);
    int cols = size_of(&blocks->u, at[1]);
    bool rows_lag = (int64_t)at[0] * blocks->u.count <= (int64_t)at[1] * blocks->l.count;
    node->has_rows = rows > 0 && (rows == cols || cols < 0 || rows_lag);
    node->has_cols = cols > 0 && (rows == cols || !node->has_rows);
    node->size = node->has_rows ? rows : cols;
    node->width = node->size + gaps_in(node->size);
    at[0] += node->has_rows;
    at[1] += node->has_cols;
    return node->size > 0;
}

struct extent {
    double held_rows, held_cols, elements;
};

static struct extent extent_of(const accsplit_update *blocks, bool triangular)
{
    struct extent extent = {0};
    double l_widths = 0;
    double u_widths = 0;
    struct supernode node;
    for (int at[2] = {0, 0}; next_supernode(blocks, at, &node);) {
        double rows = node.has_rows ? held_by(node) : 0;
        double cols = node.has_cols ? held_by(node) : 0;
        l_widths += node.has_cols ? node.width : 0;
        extent.elements += rows * l_widths + cols * u_widths;
        u_widths += node.has_rows && !triangular ? node.width : 0;
        extent.held_rows += rows;
        extent.held_cols += cols;
    }
    return extent;
}

double layout_elements(const accsplit_update *blocks, bool triangular)
{
    return extent_of(blocks, triangular).elements;
}

static bool axis_allocate(struct axis *axis, int count, double held)
{
    axis->updated = calloc(3 * (size_t)count + (size_t)held + 1, sizeof *axis->updated);
    if (!axis->updated)
        return false;
    axis->places = axis->updated + count;
    axis->owners = axis->places + count;
    axis->held = axis->owners + count;
    return true;
}

static void axis_add(struct axis *axis, struct supernode node, int first, int owner)
{
    uint64_t state = (uint64_t)first;
    int gaps = node.width - node.size;
    for (int i = 0, index = 0; i < node.size; i++, index++, axis->count++) {
        if (i && gaps && random_below(&state, node.size - i) < gaps) {
            gaps--;
            index++;
        }
        axis->updated[axis->count] = first + index;
        axis->places[axis->count] = axis->held_count + index;
        axis->owners[axis->count] = owner;
    }
    for (int i = 0; i < held_by(node); i++)
        axis->held[axis->held_count++] = first + i;
}

/* The panel holds `across` from `place` on. Returns its number, or -1 if that leaves it empty. */
static int add_panel(struct layout *layout, accsplit_panel panel, const struct axis *across,
                     int place, double held)
{
    panel.indices = across->held + place;
    panel.count = (int)held - place;
    if (panel.count == 0)
        return -1;
    layout->offsets[layout->panel_count] = layout->elements;
    layout->elements += (size_t)panel.count * (size_t)panel.width;
    layout->panels[layout->panel_count] = panel;
    return layout->panel_count++;
}

accsplit_status layout_make(struct layout *layout, const accsplit_update *blocks, bool triangular,
                            accsplit_error *error)
{
    struct extent extent = extent_of(blocks, triangular);
    size_t most_panels = (size_t)blocks->l.count + (size_t)blocks->u.count + 1;
    *layout = (struct layout){.panels = calloc(most_panels, sizeof *layout->panels),
                              .offsets = calloc(most_panels, sizeof *layout->offsets)};
    if (extent.held_rows + extent.held_cols + (double)most_panels * ABSENT_BETWEEN_BLOCKS >
            INT32_MAX ||
        !layout->panels || !layout->offsets ||
        !axis_allocate(&layout->rows, blocks_total(&blocks->l), extent.held_rows) ||
        !axis_allocate(&layout->cols, blocks_total(&blocks->u), extent.held_cols))
        return FAIL_NO_MEMORY(error);
    struct supernode node;
    for (int at[2] = {0, 0}, first = 0; next_supernode(blocks, at, &node);) {
        accsplit_panel panel = {.kind = ACCSPLIT_PANEL_L, .first = first, .width = node.width};
        if (node.has_cols)
            axis_add(
                &layout->cols, node, first,
                add_panel(layout, panel, &layout->rows, layout->rows.held_count, extent.held_rows));
        panel.kind = ACCSPLIT_PANEL_U;
        if (node.has_rows)
            axis_add(&layout->rows, node, first,
                     triangular ? -1
                                : add_panel(layout, panel, &layout->cols, layout->cols.held_count,
                                            extent.held_cols));
        first += held_by(node) + (node.size < FULL_BLOCK ? ABSENT_BETWEEN_BLOCKS : 0);
        layout->order = first;
    }
    return ACCSPLIT_OK;
}

void layout_shift(struct layout *layout)
{
    struct axis *axes[] = {&layout->rows, &layout->cols};
    for (int a = 0; a < COUNT(axes); a++) {
        for (int i = 0; i < axes[a]->count; i++)
            axes[a]->updated[i] += layout->order;
        for (int i = 0; i < axes[a]->held_count; i++)
            axes[a]->held[i] += layout->order;
    }
    for (int i = 0; i < layout->panel_count; i++)
        layout->panels[i].first += layout->order;
}

void layout_free(struct layout *layout)
{
    free(layout->rows.updated);
    free(layout->cols.updated);
    free(layout->panels);
    free(layout->offsets);
    *layout = (struct layout){0};
}

size_t layout_place(const struct layout *layout, int i, int j)
{
    const struct axis *rows = &layout->rows;
    const struct axis *cols = &layout->cols;
    int owner = cols->owners[j];
    bool is_in_l = owner >= 0 && rows->updated[i] >= layout->panels[owner].first;
    owner = is_in_l ? owner : rows->owners[i];
    const accsplit_panel *panel = &layout->panels[owner];
    ptrdiff_t row =
        is_in_l ? rows->held + rows->places[i] - panel->indices : rows->updated[i] - panel->first;
    ptrdiff_t col =
        is_in_l ? cols->updated[j] - panel->first : cols->held + cols->places[j] - panel->indices;
    return layout->offsets[owner] + (size_t)(row + col * (is_in_l ? panel->count : panel->width));
}
