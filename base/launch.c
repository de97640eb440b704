/* Reads the launcher's variables. Linking MPI would stop the command on a node that has none. */
#include "base/launch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"

/* An MPI's own launcher comes first: inside a Slurm job, srun starts only its daemons. Hydra and
 * PALS give no name, but one daemon is the parent of all a node's ranks. */
static const struct {
    const char *rank, *ranks, *job;
} launchers[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", "PMIX_NAMESPACE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", "MPIRUN_ID"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS", NULL},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_APID"},
};

/* -1 unless the variable is a whole number from 0 up. */
static long count_in(const char *variable)
{
    const char *text = environment(variable);
    char *end = "";
    long count = text ? strtol(text, &end, 10) : -1;
    return *end ? -1 : count;
}

/* Slurm lists the tasks of each node in turn, with repeats folded: "2(x3),1". */
static long slurm_tasks(const char *list, long node)
{
    for (char *at = (char *)list; node >= 0 && *at >= '0' && *at <= '9'; at += *at == ',') {
        long tasks = strtol(at, &at, 10);
        long nodes = 1;
        if (at[0] == '(' && at[1] == 'x') {
            nodes = strtol(at + 2, &at, 10);
            at += *at == ')';
        }
        if (node < nodes)
            return tasks;
        node -= nodes;
    }
    return -1;
}

static accsplit_status settle(struct launch *launch, const char *rank_variable,
                              const char *ranks_variable, long ranks, accsplit_error *error)
{
    long rank = count_in(rank_variable);
    if (rank < 0 || rank >= ranks || ranks > MOST_LOCAL_RANKS)
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s and %s do not give this rank's place on its node; if no launcher set them, "
                    "unset them",
                    rank_variable, ranks_variable);
    launch->is_parallel = true;
    launch->rank = (int)rank;
    launch->ranks = (int)ranks;
    return ACCSPLIT_OK;
}

/* A step that is started from that shell inherits the terminal's variables, but has no terminal. */
bool launch_is_from_pty_shell(void)
{
    if (!environment("SLURM_PTY_PORT") || count_in("SLURM_TASK_PID") == getpid())
        return false;
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

accsplit_status launch_find(struct launch *launch, accsplit_error *error)
{
    *launch = (struct launch){.ranks = 1};
    for (int i = 0; i < COUNT(launchers); i++) {
        if (!environment(launchers[i].rank))
            continue;
        const char *job = launchers[i].job ? environment(launchers[i].job) : NULL;
        if (job)
            TEXT_SET(launch->job, "%s", job);
        else
            TEXT_SET(launch->job, "parent %d", (int)getppid());
        return settle(launch, launchers[i].rank, launchers[i].ranks, count_in(launchers[i].ranks),
                      error);
    }
    /* A batch script and salloc's shell are no ranks: they have no step, or one of the numbers that
     * Slurm reserves at the top of the range. */
    const long first_reserved_step = 0xfffffff0;
    const char *tasks = environment("SLURM_STEP_TASKS_PER_NODE");
    long step = count_in("SLURM_STEP_ID");
    if (!tasks || step < 0 || step >= first_reserved_step || launch_is_from_pty_shell())
        return ACCSPLIT_OK;
    TEXT_SET(launch->job, "slurm %ld.%ld", count_in("SLURM_JOB_ID"), step);
    return settle(launch, "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE",
                  slurm_tasks(tasks, count_in("SLURM_NODEID")), error);
}
