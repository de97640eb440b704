/* The solver's own structures, whatever its number type. */
#ifndef ADAPTERS_SUPERLU3D_SOLVER_H
#define ADAPTERS_SUPERLU3D_SOLVER_H

#include <superlu_defs.h>

#include "adapters/superlu3d/hooks.h"

/* This rank's part of the factors. The arrays of panels go by local number. */
struct factors {
    const int_t *starts; /* each supernode's first column, and then the order */
    int_t *const *l_indices, *const *u_indices;
    void *const *l_values, *const *u_values;
    int grid_rows, grid_cols;
};

struct factors solver_factors(char type, const void *lu, const gridinfo3d_t *grid);

/* Says why, and ends every rank of the job. `function` is any of the solver's. */
_Noreturn void solver_stop(const void *function, const gridinfo3d_t *grid, const char *why);

#endif
