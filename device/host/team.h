/* The host's share of an update, under OpenMP. */
#ifndef DEVICE_HOST_TEAM_H
#define DEVICE_HOST_TEAM_H

#include "device/host/blas.h"

/* A larger pair is worked in tiles of this width. */
enum { SCRATCH_WIDTH = 512, SCRATCH_BYTES = SCRATCH_WIDTH * SCRATCH_WIDTH * 16 };

struct team {
    const struct blas *blas;
    int threads;
    char *scratch;    /* SCRATCH_BYTES for each thread */
    int blas_threads; /* as last set */
};

/* Sets how many threads the BLAS takes for a call from this thread. */
void team_set_blas_threads(struct team *team, int threads);

/* One call on all the threads. */
void team_gemm(struct team *team, const struct gemm_call *call);

/* Scatters the call's product, pair by pair, on one thread or on all. */
void team_scatter(const struct team *team, bool all_threads, const struct scatter_call *call);

/* For each of the call's pairs: a one-thread GEMM, that part of `whole`, and its scatter. */
void team_update_pairs(struct team *team, bool all_threads, const struct gemm_call *whole,
                       const struct scatter_call *call);

/* Wakes the team for a loop with nothing in it. */
void team_wake(const struct team *team);

#endif
