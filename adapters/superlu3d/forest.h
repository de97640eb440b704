/* The adapter's state while the solver factors a forest. */
#ifndef ADAPTERS_SUPERLU3D_FOREST_H
#define ADAPTERS_SUPERLU3D_FOREST_H

#include <stdatomic.h>

#include "adapters/run/client.h"
#include "adapters/superlu/settings.h"
#include "adapters/superlu3d/panels.h"

struct forest {
    /* These last from one factorization to the next, so the device is started once. */
    atomic_bool in_use;
    accsplit_exec *exec; /* NULL when observing */
    struct numbers rows, cols;

    char type;
    const struct run_settings *run;
    struct superlu_settings settings;
    const accsplit_model *model; /* may be NULL */
    const void *function;        /* any of the solver's */
    const gridinfo3d_t *grid;
    HyP_t *packed;
    struct panels panels;
    bool fetches; /* the solver has been seen to announce a panel before it factors it */

    /* The update that is packed, if there is one. */
    const packLUInfo_t *indices;
    int_t k;

    /* The solver's own time between the last two updates, and the clock when it last went on.
     * Fetching moves that forward, since waiting for the accelerator is no reason to give it more.
     */
    double between_seconds, resumed;

    double started;
    accsplit_exec_totals before;
    struct run_work work; /* what the executor's totals leave out */
};

#endif
