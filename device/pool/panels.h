/* A pool's work on the panels of a planned Cholesky. */
#ifndef DEVICE_POOL_PANELS_H
#define DEVICE_POOL_PANELS_H

#include "device/host/panel.h"
#include "device/pool/queue.h"

struct pool_panels {
    const struct blas *blas;
    struct panel_worker *workers; /* one for each of the pool's */
    int columns;                  /* that they have room for */
};

extern const struct panel_ops pool_panel_ops;

struct pool_panels *pool_panels_of(struct device *device);

/* The pool must be idle, or closed. */
void pool_panels_free(struct device *device);

#endif
