/* A process's place in a parallel job. */
#include <pty.h>
#include <sys/wait.h>

#include "base/launch.h"
#include "tests/support/support.h"

static struct launch launch;

static void assert_place(bool is_parallel, int rank, int ranks)
{
    assert_ok(launch_find(&launch, &error));
    assert_int_equal(launch.is_parallel, is_parallel);
    assert_int_equal(launch.rank, rank);
    assert_int_equal(launch.ranks, ranks);
}

TEST(the_launchers_variables_give_a_rank_its_place)
{
    clearenv();
    setenv("SLURM_JOB_ID", "12", 1);
    setenv("SLURM_LOCALID", "0", 1);
    setenv("SLURM_NODEID", "0", 1);
    assert_place(false, 0, 1); /* a batch script */
    setenv("SLURM_STEP_TASKS_PER_NODE", "4(x3),2,3(x2)", 1);
    setenv("SLURM_STEP_ID", "4294967290", 1);
    assert_place(false, 0, 1); /* salloc's shell */
    setenv("SLURM_STEP_ID", "0", 1);
    setenv("SLURM_LOCALID", "1", 1);
    const int tasks[] = {4, 4, 4, 2, 3, 3};
    for (int node = 0; node < COUNT(tasks); node++) {
        setenv("SLURM_NODEID", (char[]){(char)('0' + node), '\0'}, 1);
        assert_place(true, 1, tasks[node]);
    }
    setenv("SLURM_NODEID", "6", 1);
    assert_fails(launch_find(&launch, &error), ACCSPLIT_INVALID, "SLURM_STEP_TASKS_PER_NODE");

    setenv("MPI_LOCALRANKID", "5", 1);
    setenv("MPI_LOCALNRANKS", "8", 1);
    assert_place(true, 5, 8);
    setenv("MPI_LOCALNRANKS", "5", 1);
    assert_fails(launch_find(&launch, &error), ACCSPLIT_INVALID, "MPI_LOCALRANKID");
}

/* The ranks that a child finds in a session of its own; 0 if it is no rank. */
static int ranks_found(bool has_terminal)
{
    int terminal = -1;
    int status = -1;
    pid_t child = has_terminal ? forkpty(&terminal, NULL, NULL, NULL) : fork();
    if (child == 0) {
        setsid();
        _exit(launch_find(&launch, NULL) ? 99 : launch.is_parallel * launch.ranks);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    if (terminal >= 0)
        close(terminal);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

TEST(the_shell_of_srun_pty_is_no_rank_but_a_step_from_it_is)
{
    clearenv();
    setenv("SLURM_STEP_ID", "0", 1);
    setenv("SLURM_STEP_TASKS_PER_NODE", "4", 1);
    setenv("SLURM_NODEID", "0", 1);
    setenv("SLURM_LOCALID", "0", 1);
    setenv("SLURM_PROCID", "0", 1);
    assert_int_equal(ranks_found(true), 4);
    setenv("SLURM_PTY_PORT", "40000", 1);
    assert_int_equal(ranks_found(true), 0);
    assert_int_equal(ranks_found(false), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_launchers_variables_give_a_rank_its_place),
        IN_SCRATCH(the_shell_of_srun_pty_is_no_rank_but_a_step_from_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
