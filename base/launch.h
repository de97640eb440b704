/* This process's place in a parallel job, from its launcher's variables. */
#ifndef BASE_LAUNCH_H
#define BASE_LAUNCH_H

#include <stdbool.h>

#include "accsplit.h"

enum { MOST_LOCAL_RANKS = 4096 };

struct launch {
    bool is_parallel; /* started by mpirun, srun or their like, even as the only rank */
    int rank, ranks;  /* among those on this node */
    char job[256];    /* the same for those ranks, and another for any other job's */
};

accsplit_status launch_find(struct launch *launch, accsplit_error *error);

/* Whether this was typed into the shell of `srun --pty`, whose variables are those of a rank. */
bool launch_is_from_pty_shell(void);

#endif
