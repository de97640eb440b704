/* PaStiX's cost model: a polynomial for each side, and the file that holds one. */
#ifndef EVALUATE_RIVALS_THRESHOLDS_PASTIX_H
#define EVALUATE_RIVALS_THRESHOLDS_PASTIX_H

#include "evaluate/rivals/peers.h"
#include "model/model.h"

#define PASTIX_GEMM "gemmblok2d2d"

/* The terms in PaStiX's order, each with its place among a peer's coefficients. */
extern const struct pastix_term {
    const char *name;
    int place;
} pastix_terms[PEER_TERMS];

/* Fits a GEMM's seconds on the accelerator, or on one of the host's cores. */
accsplit_status pastix_fit(const accsplit_model *model, const struct samples *samples,
                           bool on_device, struct peers *fitted, accsplit_error *error);

/* Writes the file that PASTIX_MODELS_CPU or PASTIX_MODELS_GPU names. */
accsplit_status pastix_write(FILE *stream, const accsplit_model *model,
                             const struct samples *samples, bool on_device, accsplit_error *error);

#endif
