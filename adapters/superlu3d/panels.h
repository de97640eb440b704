/* Registers the solver's panels with the executor, each when an update first reaches it. */
#ifndef ADAPTERS_SUPERLU3D_PANELS_H
#define ADAPTERS_SUPERLU3D_PANELS_H

#include "accsplit_exec.h"
#include "adapters/superlu3d/solver.h"

/* Room for matrix rows or columns. */
struct numbers {
    int32_t *at;
    size_t capacity;
};

bool numbers_reserve(struct numbers *numbers, size_t count);

struct panels {
    struct factors factors;
    unsigned char *registered; /* for each supernode, a bit for each kind of panel */
    struct numbers indices, first_rows;
};

bool panels_begin(struct panels *panels, struct factors factors, size_t supernodes);
void panels_end(struct panels *panels);

static inline bool panels_have(const struct panels *panels, accsplit_panel_kind kind, int_t k)
{
    return panels->registered[k] >> kind & 1;
}

/* The panel must be in this rank's row or column of the grid. It need not exist. */
accsplit_status panels_register(struct panels *panels, accsplit_exec *exec,
                                accsplit_panel_kind kind, int_t k, accsplit_error *error);

#endif
