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

/* Many small updates in one launch or two: a level of whole subtrees, which are then factored, or
 * what those subtrees add to one large panel. No target is another's source. */
struct panel_batch_call {
    char type;
    bool factors;
    const struct batch_target *targets;
    const struct factor_source *sources;
    int count;                   /* of targets */
    int most_height, most_width; /* among them */
};

struct panel_ops {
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
};

#endif
