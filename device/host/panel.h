/* One thread's work on the panels of a factor, for the host and for a pool. The caller
 * holds the BLAS to one thread. */
#ifndef DEVICE_HOST_PANEL_H
#define DEVICE_HOST_PANEL_H

#include "device/host/blas.h"
#include "device/host/vectors.h"
#include "device/panel_ops.h"

/* What one thread needs besides the panels. */
struct panel_worker {
    const struct blas *blas;
    int32_t *positions; /* for each matrix row, its place in the panel that was last mapped */
    void *product;
    enum vector_set vectors;
};

/* For a matrix of this many columns. False when out of memory; it may be closed all the same. */
bool panel_worker_open(struct panel_worker *worker, const struct blas *blas, int columns);
void panel_worker_close(struct panel_worker *worker);

/* Notes the places of rows `first` to `end` of a panel, for the updates that follow. */
void panel_map(const struct panel_worker *worker, const struct factor_panel *target, int first,
               int end);

/* Applies the part of an update that falls into rows `first` to `end` of the target, which are
 * mapped. Threads may share an update by rows, cut anywhere below the diagonal block. */
void panel_update(const struct panel_worker *worker, char type, const struct factor_panel *target,
                  const struct factor_source *source, int first, int end);

/* Factors the diagonal block. Returns how many of its pivots come before the first bad one, which
 * is marked as in struct panel_ops. */
int panel_potrf(const struct panel_worker *worker, char type, const struct factor_panel *panel);

/* Solves rows `first` to `end`, below the factored diagonal block. */
void panel_trsm(const struct panel_worker *worker, char type, const struct factor_panel *panel,
                int first, int end);

/* The same two for a panel and then for its twin, if it has one. */
void panel_update_both(const struct panel_worker *worker, char type,
                       const struct factor_panel *target, const struct factor_source *source,
                       int first, int end);
void panel_trsm_both(const struct panel_worker *worker, char type, const struct factor_panel *panel,
                     int first, int end);

/* The row of a factored LU's diagonal block that a row was exchanged with at its turn, or itself.
 */
int panel_exchange(char type, const struct factor_panel *upper, int row);

/* Does all of a batch's work on one of its targets. */
void panel_batch_target(const struct panel_worker *worker, const struct panel_batch_call *call,
                        int target);

#endif
