/* What a planned factorization needs of an accelerator: work on panels and row indices that stay
 * there. Every pointer in a call is to the device's memory. The same call gives the same bits each
 * time.
 */
#ifndef DEVICE_PANEL_OPS_H
#define DEVICE_PANEL_OPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "device/panel_view.h"
#include "device/work.h"

struct device;

/* Consecutive columns of a factor, from their diagonal block down. Cholesky never writes above the
 * diagonal. LU keeps U, transposed, in a second panel of the same shape. Its updates go to the
 * whole diagonal block of L's panel, and leave the second one's alone. */
struct factor_panel {
    void *values;
    const int32_t *rows; /* of the matrix, ascending; the first `width` are its own columns */
    int ld, height, width;
    bool is_upper; /* it is that second panel */
    void *twin;    /* the values of the other of the two, with the same ld; NULL for Cholesky */
};

/* LU keeps a diagonal pivot unless another in its block is over so many times as large. */
enum { DIAGONAL_PREFERENCE = 10 };

ON_BOTH_SIDES static inline struct factor_panel panel_twin(struct factor_panel panel)
{
    void *values = panel.values;
    panel.values = panel.twin;
    panel.twin = values;
    panel.is_upper = !panel.is_upper;
    return panel;
}

/* While LU factored a diagonal block, it exchanged rows j and j + d for each j below width - 1 in
 * turn. That d is the int32_t at the start of this entry of the second panel, which lies just above
 * the diagonal, so the exchanges travel with the panel. */
ON_BOTH_SIDES static inline size_t exchange_entry(int ld, int j)
{
    return (size_t)j + (size_t)(j + 1) * (size_t)ld;
}

/* An m x k part L of a factored panel, and for LU the same part U of the second one. An update
 * subtracts entry (i, j) of a product from the target's entry in matrix row rows[i] and column
 * rows[j]. The target has all those rows and columns. With ' for the top n rows, the product is
 *   L L'^H for i >= j, in Cholesky;
 *   L U'^T for all i, onto a panel of L;
 *   U L'^T for i >= n, onto a second panel. */
struct factor_source {
    const void *values;
    const int32_t *rows;
    int ld, m, n, k;
    const void *upper; /* with the same ld; NULL for Cholesky */
};

/* That rule, as A B^T or A B^H from row `first_row` on. */
struct update_operands {
    const void *a, *b;
    int first_row;
    bool is_hermitian; /* B is conjugated, and what lies above the diagonal is dropped */
};

ON_BOTH_SIDES static inline struct update_operands operands_of(const struct factor_panel *target,
                                                               const struct factor_source *source)
{
    const void *upper = source->upper ? source->upper : source->values;
    struct update_operands operands = {source->values, upper, 0, !source->upper};
    struct update_operands swapped = {upper, source->values, source->n, false};
    return target->is_upper ? swapped : operands;
}

#ifndef __cplusplus
/* The product of all the source's rows, without a C. */
static inline struct gemm_call update_product(char type, const struct factor_panel *target,
                                              const struct factor_source *source)
{
    struct update_operands operands = operands_of(target, source);
    bool conjugates = operands.is_hermitian && (type == 'c' || type == 'z');
    return (struct gemm_call){.type = type,
                              .trans_a = 'N',
                              .trans_b = conjugates ? 'C' : 'T',
                              .lower = operands.is_hermitian,
                              .m = source->m,
                              .n = source->n,
                              .k = source->k,
                              .alpha = {1, 0},
                              .a = operands.a,
                              .b = operands.b,
                              .lda = source->ld,
                              .ldb = source->ld};
}
#endif

struct panel_update_call {
    char type;
    struct factor_panel target;
    struct factor_source source;
    /* The target's row where the source's rows start, if they follow one another there without a
     * gap, so that no scatter is needed; else -1. */
    int direct_row;
    /* For the product, unless it is direct. It has room for at least n x n entries, so a taller
     * product is worked in slices of rows. */
    void *workspace;
    size_t workspace_bytes;
};

struct batch_target {
    struct factor_panel panel;    /* with a twin, it stands for both */
    int first_source, end_source; /* applied in this order */
};

/* A batch's targets are cut into square tiles with as many rows as a mask has bits. */
enum { TILE_MASK_BITS = 32 };

/* What one source adds to one tile. A mask has a bit for each row, or column, of the tile that the
 * source holds. Those follow each other in the source, from `row` or `column` on. */
struct batch_part {
    int32_t source, row, column;
    uint32_t row_mask, column_mask;
};

/* A tile that some source touches, with its first row and column in the target. */
struct batch_tile {
    int32_t target, row, column;
    int32_t first_part, end_part; /* in the order of the sources */
};

/* A B^T, with `ld` for both, into a C without gaps. */
struct grouped_product {
    int m, n, k, ld;
};

/* Many updates in one launch: a level of whole subtrees, which are then factored, or what many
 * sources add to one large panel. No target is another's source. device/batch_list.h makes these.
 */
struct panel_batch_call {
    char type;
    bool factors, has_twins;
    const struct batch_target *targets;
    const struct factor_source *sources;
    int count;                  /* of targets */
    int most_width, most_below; /* columns, and rows below the diagonal block, among them */
    /* The rest is only for a device that `lists_tiles`. */
    const struct batch_tile *tiles;
    const struct batch_part *parts;
    int tile_count;
    /* Products that are made first. The source of one has a k of 0, and points to its C. */
    int product_count;
    const struct grouped_product *products; /* in the host's memory */
    void *const *operands;                  /* every product's A, then every B, then every C */
};

/* Sets values[places[i]] to entries[i]. Those two lists are in pinned memory, and no place is there
 * twice. */
struct entries_call {
    char type;
    void *values;
    const void *entries;
    const int64_t *places;
    int64_t count;
};

/* Work that was captured once, and is queued again by a single call. */
struct captured_graph;

struct panel_ops {
    bool lists_tiles; /* a batch needs its tiles listed */
    /* Readies the device for a matrix of this many columns. False if there is no room for that. */
    bool (*prepare)(struct device *device, int columns);
    void (*update)(struct device *device, int stream, const struct panel_update_call *call);
    /* Factors the diagonal block. At the first pivot that is not positive it leaves a diagonal
     * entry that is not positive either, or NaN; those before it are positive, and the rest of the
     * panel is undefined. That is no failure of the device.
     *
     * For LU it is given L's panel. It factors the sum of that block and of the transpose of what
     * lies below the twin's diagonal, exchanging rows. That leaves L with ones on its diagonal, and
     * U in the twin. A bad pivot is zero or not finite; the exchanges stay in range even then. */
    void (*potrf)(struct device *device, int stream, char type, const struct factor_panel *panel);
    /* Solves the rows below the factored diagonal block, of which there is at least one. LU needs
     * it for each panel, against the twin's triangle. The second panel's columns are exchanged
     * first. */
    void (*trsm)(struct device *device, int stream, char type, const struct factor_panel *panel);
    /* It marks bad pivots in the same way. */
    void (*batch)(struct device *device, int stream, const struct panel_batch_call *call);
    void (*put_entries)(struct device *device, int stream, const struct entries_call *call);

    /* The rest is NULL on a device whose calls cost next to nothing. Between the first two, which
     * one thread calls, only that stream is given work, and the work is kept instead of queued. It
     * may record and follow events, and copy from and to pinned memory. The result is NULL if the
     * device cannot keep such work, which is no failure. */
    void (*capture_start)(struct device *device, int stream);
    struct captured_graph *(*capture_end)(struct device *device, int stream);
    /* Does what making the same calls again would. */
    void (*replay)(struct device *device, int stream, struct captured_graph *graph);
    /* Closing the device frees all its graphs too. */
    void (*graph_free)(struct device *device, struct captured_graph *graph);
};

#endif
