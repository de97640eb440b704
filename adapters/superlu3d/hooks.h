/* What the entry points call. It needs none of the solver's headers, since the loaded solver may be
 * another than those describe. */
#ifndef ADAPTERS_SUPERLU3D_HOOKS_H
#define ADAPTERS_SUPERLU3D_HOOKS_H

#include <stdbool.h>
#include <stdint.h>

#include "adapters/run/client.h"

/* An integer of either width, or a pointer, as it is passed. Above an int's bits is rubbish. */
typedef intptr_t word;

/* Whether the solver that defines `function` is the one that the adapter was compiled for. If it is
 * not, the reason has been given. */
bool solver_is_known(const void *function);

/* The latest factorization's time in a known solver's SuperLUStat_t. */
double solver_factor_seconds(const void *statistics);

/* The factorization of one forest of the elimination tree, by one thread. */
struct forest;

/* NULL if the solver is to be left alone. */
struct forest *forest_begin(char type, const void *function, void *lu, void *packed, void *grid);

/* Completes supernode `k`'s panels, which the solver is about to factor. */
void forest_fetch(struct forest *forest, word k);

/* The solver has packed supernode `k`'s update. */
void forest_note_packed(struct forest *forest, word k, void *indices);

/* The solver has counted that update's flops, and goes on to run whatever this leaves in it. */
void forest_update(struct forest *forest);

/* Completes every panel, and adds what was done to `work`. */
void forest_end(struct forest *forest, struct run_work *work);

/* The same functions, as the front reaches them in the private module. */
struct superlu_calls {
    __typeof__(solver_is_known) *solver_is_known;
    __typeof__(solver_factor_seconds) *solver_factor_seconds;
    __typeof__(forest_begin) *forest_begin;
    __typeof__(forest_fetch) *forest_fetch;
    __typeof__(forest_note_packed) *forest_note_packed;
    __typeof__(forest_update) *forest_update;
    __typeof__(forest_end) *forest_end;
};

ACCSPLIT_API extern const struct superlu_calls accsplit_superlu_calls;

#endif
