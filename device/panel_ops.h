/* What a planned Cholesky needs of an accelerator: work on panels and row indices that stay there.
 * Every pointer in a call is to the device's memory. The same call gives the same bits each time.
 */
#ifndef DEVICE_PANEL_OPS_H
#define DEVICE_PANEL_OPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct device;

/* Consecutive columns of a factor, from their diagonal block down. What lies above the diagonal is
 * never written. */
struct factor_panel {
    void *values;
    const int32_t *rows; /* of the matrix, ascending; the first `width` are its own columns */
    int ld, height, width;
};

/* An m x k part S of a factored panel. With T its top n rows, the update subtracts entry (i, j) of
 * S T^H, for i >= j, from the target's entry in matrix row rows[i] and column rows[j]. The target
 * has all those rows and columns. */
struct factor_source {
    const void *values;
    const int32_t *rows;
    int ld, m, n, k;
};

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
    struct factor_panel panel;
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
     * panel is undefined. That is no failure of the device. */
    void (*potrf)(struct device *device, int stream, char type, const struct factor_panel *panel);
    /* Solves the rows below the factored diagonal block, of which there is at least one. */
    void (*trsm)(struct device *device, int stream, char type, const struct factor_panel *panel);
    /* It marks bad pivots in the same way. */
    void (*batch)(struct device *device, int stream, const struct panel_batch_call *call);
};

#endif
