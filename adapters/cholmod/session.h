/* What a process keeps from one factorization to the next: executors, plans and buffers. */
#ifndef ADAPTERS_CHOLMOD_SESSION_H
#define ADAPTERS_CHOLMOD_SESSION_H

#include "accsplit_exec.h"
#include "adapters/run/client.h"

struct job {
    char type;
    accsplit_structure structure;
    accsplit_blas blas;
    accsplit_factor factor;
};

/* What the profile predicts for the plan that ran. */
struct forecast {
    double host_flops, acc_flops;
    double seconds, original_seconds;
    double start_up_seconds; /* if this job is the one that starts the accelerator */
};

/* Factors by the pattern's plan. If it returns false, the reason has been noted, the values are
 * undefined, and the original is to do the work. A plan has all of the process's CPUs, so that is
 * also the answer while another thread's job runs. */
bool session_factor(const struct job *job, accsplit_factored *factored, struct forecast *forecast);

/* Decides as session_factor would, and runs nothing. */
bool session_foresee(const struct job *job, struct forecast *forecast);

#endif
