/* What a plan for a GPU asks of it, counted on the double without doing the arithmetic.
 *
 * Given a file that accsplit-analyse made and a database, it prints the counts for that matrix and
 * profile as CSV instead. */
#include <time.h>

#include "device/system_blas.h"
#include "evaluate/advice/plan_set.h"
#include "exec/plan/runner.h"
#include "partition/plan/grid_tree.h"
#include "tests/device/cuda/double.h"
#include "tests/support/plan_machines.h"
#include "tests/support/support.h"

/* About so many blocks of the update kernel are run. */
enum { SAMPLED_TILES = 100 };

struct plan_counts {
    long first_calls, calls;
    double link_share;    /* of the factor's bytes */
    double working_share; /* of the update kernel's threads, that have an entry of a product */
    double device_share;  /* of the flops */
    /* One host core's time for the check: before and after the steps, and as panels come back. */
    double check_ends_seconds, check_panels_seconds;
    double predicted_seconds;
    int threads;
};

/* What comes back is no matrix, so the host must not factor it. */
static void do_nothing(void)
{
}

static void factor_once(accsplit_cholesky *run, const accsplit_factor *factor)
{
    accsplit_factored factored;
    cuda_double.counts = (struct double_counts){0};
    assert_int_equal(accsplit_cholesky_factor(run, factor, &factored, &error),
                     ACCSPLIT_WRONG_FACTOR);
    assert_int_equal(atomic_load(&run->bad_column), INT_MAX);
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* The panels are not in the cache here, as they are when they have just been unpacked. */
static void time_check(accsplit_cholesky *run, struct plan_counts *counts)
{
    const struct tree *tree = &run->plan->tree;
    double start = cpu_seconds();
    check_begin(run);
    double panels_start = cpu_seconds();
    for (int s = 0; s < tree->count; s++)
        check_add_factor(run, s, 0, tree_width(tree, s), 0, tree_height(tree, s));
    counts->check_panels_seconds = cpu_seconds() - panels_start;
    (void)check_end(run, &(accsplit_factored){0}, NULL);
    counts->check_ends_seconds = cpu_seconds() - start - counts->check_panels_seconds;
}

static struct plan_counts count_plan(const accsplit_model *model,
                                     const accsplit_structure *structure, accsplit_matrix matrix)
{
    static struct system_blas host;
    struct device *device;
    accsplit_exec *exec;
    accsplit_plan *plan;
    accsplit_cholesky *run;
    system_blas_find(&host);
    host.blas.potrf[type_index('d')] = (fortran_potrf *)do_nothing;
    host.blas.trsm[type_index('d')] = (fortran_trsm *)do_nothing;
    matrix.shift = 1e30; /* which keeps its pivots positive all the same */
    assert_ok(accsplit_plan_make(model, structure, NULL, &plan, &error));
    const accsplit_plan_summary *summary = accsplit_plan_summarize(plan);
    cuda_double.memory_bytes = (size_t)64 << 30;
    cuda_double.sampling = 1 + (int)(summary->factor_bytes / 8192 / SAMPLED_TILES);
    assert_ok(accsplit_cuda_open(0, &device, &error));
    assert_ok(executor_open(&(accsplit_exec_settings){.threads = 1}, &host.blas, device, NULL,
                            &exec, &error));
    assert_ok(accsplit_cholesky_open(exec, plan, &run, &error));
    accsplit_factor factor = {.values = pages_allocate((size_t)summary->factor_bytes),
                              .matrix = &matrix};
    require(factor.values, "out of memory");

    cuda_double.watched = "batch_tiles";
    factor_once(run, &factor);
    struct plan_counts counts = {.first_calls = cuda_double.counts.enqueued,
                                 .working_share = (double)cuda_double.counts.writers /
                                                  (double)cuda_double.counts.threads,
                                 .device_share = summary->device[0].flops / summary->flops};
    cuda_double.watched = "entries_call";
    cuda_double.sampling = 1;
    factor_once(run, &factor);
    counts.calls = cuda_double.counts.enqueued;
    counts.link_share = (double)cuda_double.counts.link_bytes / summary->factor_bytes;
    counts.predicted_seconds = summary->seconds;
    counts.threads = summary->threads;
    time_check(run, &counts);

    free(factor.values);
    accsplit_cholesky_close(run);
    accsplit_exec_close(exec);
    device->ops->close(device);
    accsplit_plan_free(plan);
    return counts;
}

/* Its lower triangle. The three arrays of indices are one allocation. */
static accsplit_matrix grid_laplacian(const struct grid_tree *grid, int side)
{
    const int points = side * side * side;
    int32_t *starts = calloc(7 * (size_t)points, sizeof *starts);
    double *values = calloc(4 * (size_t)points, sizeof *values);
    require(starts && values, "out of memory");
    int32_t *permutation = starts + points + 1;
    int32_t *rows = permutation + points;
    for (int point = 0, at = 0; point < points; starts[++point] = at) {
        permutation[grid->column_of[point]] = point;
        values[at] = 6;
        rows[at++] = point;
        for (int stride = 1; stride < points; stride *= side)
            if (point / stride % side + 1 < side) {
                values[at] = -1;
                rows[at++] = point + stride;
            }
    }
    return (accsplit_matrix){.order = points,
                             .starts = starts,
                             .rows = rows,
                             .values = values,
                             .permutation = permutation};
}

static void print_counts(struct plan_counts it)
{
    puts("policy,first_calls,calls,link_share,working_share,device_share,check_ends_seconds,"
         "check_panels_seconds,predicted_seconds,threads");
    printf("planned,%ld,%ld,%.3f,%.3f,%.3f,%.4g,%.4g,%.4g,%d\n", it.first_calls, it.calls,
           it.link_share, it.working_share, it.device_share, it.check_ends_seconds,
           it.check_panels_seconds, it.predicted_seconds, it.threads);
}

/* The calls go about as the grid's points, and 64^3 may have 2,000. */
TEST(a_grid_takes_few_calls_and_bytes_and_most_threads_work)
{
    enum { SIDE = 32, MOST_CALLS = 2000 / 8 };
    struct grid_tree grid = {0};
    assert_ok(grid_tree_make((struct grid_shape){{SIDE, SIDE, SIDE}, 16}, &grid, &error));
    accsplit_matrix matrix = grid_laplacian(&grid, SIDE);
    accsplit_model *model = plan_machine_model(&plan_machines[LIKE_H200], true);
    struct plan_counts counts = count_plan(model, &grid.structure, matrix);
    print_counts(counts);
    assert_true(counts.device_share > 0.5);
    assert_in_range(counts.calls, 1, MOST_CALLS);
    assert_true(counts.link_share <= 1.25);
    assert_true(counts.working_share > 0.5);
    accsplit_close(model);
    free((void *)matrix.starts);
    free((void *)matrix.values);
    grid_tree_free(&grid);
}

static int print_for_matrix(const char *analysis_path, const char *database)
{
    struct analysis analysis;
    accsplit_model *model;
    assert_ok(analysis_read(analysis_path, &analysis, &error));
    double *zeros = calloc((size_t)analysis.lower.starts[analysis.order], sizeof *zeros);
    require(zeros, "out of memory");
    assert_ok(accsplit_open(&(accsplit_selection){.db = database}, &model, &error));
    accsplit_structure structure = analysis_structure(&analysis);
    print_counts(count_plan(model, &structure,
                            (accsplit_matrix){.order = analysis.order,
                                              .index_bytes = 8,
                                              .starts = analysis.lower.starts,
                                              .rows = analysis.lower.rows,
                                              .values = zeros}));
    accsplit_close(model);
    free(zeros);
    analysis_free(&analysis);
    return 0;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_takes_few_calls_and_bytes_and_most_threads_work),
    };
    return argc == 3 ? print_for_matrix(argv[1], argv[2])
                     : cmocka_run_group_tests(tests, NULL, NULL);
}
