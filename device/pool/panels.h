/* A pool's work on the panels of a planned factorization. */
#ifndef DEVICE_POOL_PANELS_H
#define DEVICE_POOL_PANELS_H

#include "device/pool/state.h"

extern const struct panel_ops pool_panel_ops;

/* The pool must be idle, or closed. */
void pool_panels_free(struct pool *pool);

#endif
