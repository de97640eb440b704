/* This process's rank in a parallel job, from its launcher's variables and without MPI. */
#include "base/rank.h"

#include <limits.h>
#include <stdlib.h>

#include "base/launch.h"
#include "base/util.h"

int rank_from_launcher(void)
{
    /* Slurm's comes last: the ranks that mpirun starts in a job inherit one value of it. */
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                        "MV2_COMM_WORLD_RANK", "SLURM_PROCID"};
    int count = COUNT(names) - launch_is_from_pty_shell();
    for (int i = 0; i < count; i++) {
        const char *text = environment(names[i]);
        char *end = NULL;
        long rank = text ? strtol(text, &end, 10) : -1;
        if (rank >= 0 && rank <= INT_MAX && !*end)
            return (int)rank;
    }
    return -1;
}
