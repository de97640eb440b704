/* Where each entry of an update's product goes. Host loops and CUDA kernels both read these. */
#ifndef DEVICE_PANEL_VIEW_H
#define DEVICE_PANEL_VIEW_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDA_ARCH__
#define COUNT_BITS __popcll
#else
#define COUNT_BITS __builtin_popcountll
#endif
#ifdef __CUDACC__
#define ON_BOTH_SIDES __host__ __device__
#else
#define ON_BOTH_SIDES
#endif

enum { CHUNK_SHIFT = 6 };

/* Which of the 64 matrix indices from key * 64 on a panel holds, and how many lower ones. */
struct index_chunk {
    uint64_t mask;
    int32_t key, rank;
};

/* A panel or its shadow. All its pointers lead to the same side's memory. */
struct panel_view {
    void *values;
    const struct index_chunk *chunks; /* by ascending key */
    const int32_t *places;            /* of the indices by rank; NULL if they ascend */
    /* In place of chunks, on CPUs: the place of each matrix index that is asked for. Else NULL. */
    const int32_t *positions;
    /* For a skyline, by place: each column's first matrix row and its offset. Else NULL. */
    const int32_t *first_rows;
    const int64_t *offsets;
    int32_t first, width, ld, chunk_count;
    int32_t missed; /* set when an entry found no place here */
};

/* Entry (i, j) goes to col_panels[j] if there is one and rows[i] is not above its first column.
 * Else it goes to row_panels[i]. With `lower`, it is dropped if rows[i] is less than cols[j]. */
struct destination {
    const int32_t *rows, *cols;
    struct panel_view *const *row_panels, *const *col_panels;
    /* On CPUs, in place of those: an L panel with `positions` that takes every entry. The rows then
     * ascend, and with `lower` they start with the columns. */
    struct panel_view *only;
    int m, n;
    char type;
    bool lower;
    unsigned char variant; /* a place in the scatter variants of the side that runs it */
};

/* The chunk with this key, if the panel has one. The panel must hold an index. */
ON_BOTH_SIDES static inline const struct index_chunk *view_chunk(const struct panel_view *view,
                                                                 int32_t key)
{
    const struct index_chunk *chunk = view->chunks;
    for (int count = view->chunk_count; count > 1; count -= count / 2)
        chunk += chunk[count / 2].key <= key ? count / 2 : 0;
    return chunk;
}

/* A matrix index's place in the panel, given view_chunk's answer for it; -1 if it has none. */
ON_BOTH_SIDES static inline int32_t view_place_in(const struct panel_view *view,
                                                  const struct index_chunk *chunk, int32_t index)
{
    uint64_t bit = (uint64_t)1 << (index & 63);
    if (chunk->key != index >> CHUNK_SHIFT || !(chunk->mask & bit))
        return -1;
    int32_t rank = chunk->rank + COUNT_BITS(chunk->mask & (bit - 1));
    return view->places ? view->places[rank] : rank;
}

ON_BOTH_SIDES static inline int32_t view_place(const struct panel_view *view, int32_t index)
{
    return view_place_in(view, view_chunk(view, index >> CHUNK_SHIFT), index);
}

/* In a U panel, the offset that the panel's first row would have in the column at `place`. */
ON_BOTH_SIDES static inline int64_t view_column(const struct panel_view *view, int32_t place)
{
    return view->offsets ? view->offsets[place] - (view->first_rows[place] - view->first)
                         : (int64_t)place * view->ld;
}

/* Whether the column at `place` of a U panel reaches up to a matrix row. */
ON_BOTH_SIDES static inline bool view_reaches(const struct panel_view *view, int32_t place,
                                              int32_t row)
{
    return place >= 0 && (!view->first_rows || view->first_rows[place] <= row);
}

/* The part of a destination for some of its rows and columns. */
static inline struct destination destination_part(const struct destination *whole, int first_row,
                                                  int end_row, int first_col, int end_col)
{
    struct destination part = *whole;
    part.m = end_row - first_row;
    part.n = end_col - first_col;
    part.rows += first_row;
    part.cols += first_col;
    part.col_panels += first_col;
    if (part.row_panels)
        part.row_panels += first_row;
    return part;
}

#endif
