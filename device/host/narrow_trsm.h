/* TRSM for a panel so narrow that the BLAS's would spend its time on setting up. */
#ifndef DEVICE_HOST_NARROW_TRSM_H
#define DEVICE_HOST_NARROW_TRSM_H

#include <stdbool.h>

#include "device/host/vectors.h"

/* B = B L^-T, or B L^-H. L is lower triangular, and no wider than SOLVE_STRIP. */
struct narrow_trsm {
    char type;
    bool conjugates;
    int m, n, ld; /* which both have */
    const void *l;
    void *b;
};

void narrow_trsm_run(const struct narrow_trsm *call, enum vector_set set);

#endif
