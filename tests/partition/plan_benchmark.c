/* Prints the planner's figures on simulated nodes, as CSV. The arguments are names and the files
 * that accsplit-analyse made of those matrices. No time here is a measurement, but planning's. */
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "evaluate/advice/plan_set.h"
#include "tests/support/plan_simulator.h"
#include "tests/support/structures.h"
#include "tests/support/support.h"

static accsplit_model *models[PLAN_MACHINES];

static void print_matrix(const char *name, const accsplit_structure *structure)
{
    for (int machine = 0; machine < PLAN_MACHINES; machine++)
        for (int policy = 0; policy < PLAN_POLICIES; policy++) {
            struct simulated_plan plan =
                plan_and_simulate(&plan_machines[machine], models[machine], structure,
                                  (accsplit_plan_options){.policy = policy});
            printf("%s,%s,%s,%.6g,%.6g,%.6g,%.6g\n", name, plan_machines[machine].name,
                   plan_policy_name(policy), plan.seconds, plan.predicted.seconds,
                   plan.predicted.bound_seconds,
                   (double)plan.predicted.device[0].peak_bytes / plan.predicted.factor_bytes);
        }
}

static void print_small_trees(void)
{
    enum { TREES = 64 };
    uint64_t random = 1;
    for (int i = 0; i < TREES; i++) {
        const struct plan_machine *machine = &plan_machines[i % PLAN_MACHINES];
        const accsplit_model *model = models[i % PLAN_MACHINES];
        struct structure tree = random_structure(&random, 3 + i / PLAN_MACHINES % 8, 2000);
        printf("tree %d,%s,planned,%.6g,,,\n", i, machine->name,
               plan_and_simulate(machine, model, &tree.arrays, (accsplit_plan_options){0}).seconds);
        printf("tree %d,%s,best_sides,%.6g,,,\n", i, machine->name,
               simulate_best_sides(machine, model, &tree.arrays));
        structure_free(&tree);
    }
}

/* In a child, whose peak starts afresh. The kilobytes go in the column of seconds. */
static void print_memory(int rows, const accsplit_structure *structure)
{
    fflush(stdout);
    malloc_trim(0);
    if (!fork()) {
        struct rusage before;
        struct rusage after;
        accsplit_plan *plan;
        getrusage(RUSAGE_SELF, &before);
        assert_ok(accsplit_plan_make(models[LIKE_H200], structure, NULL, &plan, &error));
        getrusage(RUSAGE_SELF, &after);
        printf("memory %d,%s,planned,%ld,,,\n", rows, plan_machines[LIKE_H200].name,
               after.ru_maxrss - before.ru_maxrss);
        exit(0);
    }
    int status = -1;
    wait(&status);
    assert_int_equal(status, 0);
}

static void print_scaling(void)
{
    for (int rows = 300; rows <= 3000; rows *= 10) {
        struct structure grid = grid_structure(rows, 1000, 1, 16);
        double least = INFINITY;
        for (int turn = 0; turn < 5; turn++) {
            accsplit_plan *plan;
            double start = clock_seconds();
            assert_ok(accsplit_plan_make(models[LIKE_H200], &grid.arrays, NULL, &plan, &error));
            least = smaller(least, clock_seconds() - start);
            accsplit_plan_free(plan);
        }
        printf("planning %d,%s,planned,%.6g,,,\n", rows, plan_machines[LIKE_H200].name, least);
        print_memory(rows, &grid.arrays);
        structure_free(&grid);
    }
}

int main(int argc, char **argv)
{
    for (int i = 0; i < PLAN_MACHINES; i++)
        models[i] = plan_machine_model(&plan_machines[i], true);
    puts("matrix,machine,policy,seconds,predicted_seconds,bound_seconds,memory_share");
    for (int i = 1; i + 1 < argc; i += 2) {
        struct analysis matrix;
        assert_ok(analysis_read(argv[i + 1], &matrix, &error));
        accsplit_structure structure = analysis_structure(&matrix);
        print_matrix(argv[i], &structure);
        analysis_free(&matrix);
    }
    print_small_trees();
    print_scaling();
    for (int i = 0; i < PLAN_MACHINES; i++)
        accsplit_close(models[i]);
    return 0;
}
