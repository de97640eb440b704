/* Factoring from a sparse matrix, by plans that the executor keeps. */
#include "device/system_blas.h"
#include "exec/executor.h"
#include "exec/plan/probe.h"
#include "tests/exec/sparse.h"
#include "tests/support/support.h"

static accsplit_model *models[4];

static accsplit_exec *open_for(char type, accsplit_exec_settings settings)
{
    accsplit_exec *exec;
    settings.model = models[type_index(type)];
    settings.device = settings.device ? settings.device : "none";
    settings.threads = 2;
    assert_ok(accsplit_exec_open(&settings, &exec, &error));
    return exec;
}

static size_t kept_by(const accsplit_exec *exec)
{
    accsplit_exec_totals totals;
    accsplit_exec_report(exec, &totals);
    return totals.cache_bytes;
}

static int32_t *narrowed(const int64_t *indices, int64_t count)
{
    int32_t *narrow = calloc((size_t)count, sizeof *narrow);
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (int32_t)indices[i];
    return narrow;
}

/* With the structure and its value starts in either width, and the matrix in a random form. */
static void *factor_in_any_form(accsplit_exec *exec, uint64_t *random, const struct hermitian *a)
{
    const struct structure *s = a->structure;
    int64_t *starts = calloc((size_t)s->count + 1, sizeof *starts);
    for (int64_t i = 0; i < s->count; i++)
        starts[i + 1] =
            starts[i] + (s->first[i + 1] - s->first[i]) * (s->start[i + 1] - s->start[i]);
    int32_t *narrow[] = {narrowed(s->first, s->count + 1), narrowed(s->start, s->count + 1),
                         narrowed(s->rows, s->start[s->count]), narrowed(starts, s->count + 1)};
    bool is_wide = random_below(random, 2);
    accsplit_structure structure = {s->count, 0, narrow[0], narrow[1], .rows = narrow[2]};
    accsplit_matrix matrix = hermitian_matrix(random, a, random_form(random));
    size_t bytes = (size_t)a->factor_entries * type_bytes(a->type);
    accsplit_factor factor = {.values = malloc(bytes),
                              .value_starts = is_wide ? (void *)starts : narrow[3],
                              .matrix = &matrix};
    memset(factor.values, -1, bytes);
    accsplit_factored factored;
    assert_ok(
        accsplit_exec_factor(exec, is_wide ? &s->arrays : &structure, &factor, &factored, &error));
    assert_int_equal(factored.bad_column, -1);
    matrix_arrays_free(&matrix);
    for (int i = 0; i < COUNT(narrow); i++)
        free(narrow[i]);
    free(starts);
    return factor.values;
}

/* By a new executor, from values that hold the matrix. */
static void assert_is_factor(const struct hermitian *a, const void *values)
{
    accsplit_exec *fresh = open_for(a->type, (accsplit_exec_settings){0});
    accsplit_factor factor = {.values = hermitian_values(a)};
    accsplit_factored factored;
    assert_ok(accsplit_exec_factor(fresh, &a->structure->arrays, &factor, &factored, &error));
    assert_memory_equal(values, factor.values, (size_t)a->factor_entries * type_bytes(a->type));
    free(factor.values);
    accsplit_exec_close(fresh);
}

TEST(any_sequence_of_widths_types_forms_and_patterns_gives_a_new_executors_bits)
{
    uint64_t random = 1;
    struct structure structures[5];
    accsplit_exec *execs[4];
    for (int i = 0; i < COUNT(structures); i++)
        structures[i] = random_structure(&random, 4 + 6 * i, i ? 14 : 150);
    for (int i = 0; i < COUNT(execs); i++)
        execs[i] = open_for(ALL_TYPES[i], (accsplit_exec_settings){.cache_bytes = 200000 * i});
    for (int turn = 0; turn < 150; turn++) {
        int type = random_below(&random, 4);
        struct hermitian a = hermitian_new(&random, &structures[random_below(&random, 5)],
                                           (struct sparse_recipe){.type = ALL_TYPES[type]});
        void *values = factor_in_any_form(execs[type], &random, &a);
        assert_is_factor(&a, values);
        free(values);
        hermitian_free(&a);
    }
    for (int i = 0; i < COUNT(execs); i++)
        accsplit_exec_close(execs[i]);
    for (int i = 0; i < COUNT(structures); i++)
        structure_free(&structures[i]);
}

TEST(what_is_kept_stays_within_the_limit_but_for_the_latest_pattern)
{
    const size_t limits[] = {1, 300000, 0};
    size_t kept[COUNT(limits)];
    for (int i = 0; i < COUNT(limits); i++) {
        uint64_t random = 7;
        accsplit_exec *exec = open_for('d', (accsplit_exec_settings){.cache_bytes = limits[i]});
        for (int pattern = 0; pattern < 9; pattern++) {
            struct structure grid = grid_structure(20 + pattern, 20, 1, 16);
            struct hermitian a = hermitian_new(&random, &grid, (struct sparse_recipe){.type = 'd'});
            free(factor_in_any_form(exec, &random, &a));
            hermitian_free(&a);
            structure_free(&grid);
        }
        kept[i] = kept_by(exec);
        accsplit_exec_close(exec);
    }
    assert_between(kept[0], 10000, 0.5 * (double)kept[1]);
    assert_between(kept[1], limits[1] - kept[0], limits[1]);
    assert_between(kept[2], 6 * kept[0], 12 * kept[0]);
}

TEST(a_wrong_matrix_is_refused_with_its_cause)
{
    struct structure chain = chain_structure(3, 3);
    accsplit_exec *exec = open_for('d', (accsplit_exec_settings){0});
    const struct {
        int32_t starts[4], rows[5], permutation[3];
        const char *cause;
    } cases[] = {{{0, 2, 3, 4}, {0, 2, 1, 2}, {0, 1, 2}, "which the structure lacks"},
                 {{0, 3, 4, 5}, {0, 1, 1, 1, 2}, {0, 1, 2}, "twice"},
                 {{0, 2, 3, 4}, {0, 3, 1, 2}, {0, 1, 2}, "has row 3"},
                 {{0, 2, 1, 4}, {0, 1, 1, 2}, {0, 1, 2}, "ends before it starts"},
                 {{0, 1, 2, 3}, {0, 1, 2}, {0, 1, 1}, "out of range or a repeat"}};
    double values[5];
    accsplit_matrix matrix = {.order = 3, .values = (double[]){4, 4, 4, 4, 4}};
    accsplit_factor factor = {.values = values, .matrix = &matrix};
    accsplit_factored factored;
    for (int i = 0; i < COUNT(cases); i++) {
        matrix.starts = cases[i].starts;
        matrix.rows = cases[i].rows;
        matrix.permutation = cases[i].permutation;
        assert_fails(accsplit_exec_factor(exec, &chain.arrays, &factor, &factored, &error),
                     ACCSPLIT_INVALID, cases[i].cause);
    }
    matrix.permutation = NULL;
    matrix.shift = 5;
    assert_ok(accsplit_exec_factor(exec, &chain.arrays, &factor, &factored, &error));
    assert_memory_equal(values, ((double[]){3, 0, 3, 0, 3}), sizeof values);
    assert_fails(accsplit_exec_factor(exec, NULL, &factor, &factored, &error), ACCSPLIT_INVALID,
                 "is NULL");
    assert_fails(accsplit_exec_factor(exec, &(accsplit_structure){.supernodes = 2}, &factor,
                                      &factored, &error),
                 ACCSPLIT_INVALID, "");
    accsplit_exec_close(exec);
    structure_free(&chain);
}

TEST(the_accelerator_starts_once_the_savings_passed_up_would_have_paid_for_it)
{
    uint64_t random = 3;
    struct structure grid = grid_structure(14, 14, 14, 64);
    accsplit_plan *plan;
    assert_ok(accsplit_plan_make(models[1], &grid.arrays, &(accsplit_plan_options){.threads = 2},
                                 &plan, &error));
    const accsplit_plan_summary *best = accsplit_plan_summarize(plan);
    double saving = best->host_only_seconds - best->seconds;
    assert_true(saving > 0);
    struct hermitian a = hermitian_new(&random, &grid, (struct sparse_recipe){.type = 'd'});
    accsplit_exec *exec = open_for('d', (accsplit_exec_settings){.device = "pool:1"});
    exec->start_rule.credit_seconds = best->device[0].start_up_seconds - 2.5 * saving;
    for (int turn = 1; turn <= 4; turn++) {
        free(factor_in_any_form(exec, &random, &a));
        assert_int_equal(exec->device != NULL, turn >= 3);
    }
    accsplit_exec_close(exec);
    accsplit_plan_free(plan);
    hermitian_free(&a);
    structure_free(&grid);
}

TEST(a_probe_times_the_accelerator_once_that_runs)
{
    for (const char *type = ALL_TYPES; *type; type++) {
        accsplit_exec *exec = open_for(*type, (accsplit_exec_settings){.device = "pool:1"});
        struct probe probe = probe_within(exec, 0.01);
        assert_between(probe.order, 2 * probe_within(exec, 0).order, 512);
        assert_true(probe_run(exec, &probe) == 0);
        assert_ok(accsplit_exec_start(exec, &error));
        assert_true(probe_run(exec, &probe) > 0 && probe.seconds > 0);
        accsplit_exec_close(exec);
    }
}

int main(void)
{
    system_blas_find(&(struct system_blas){0});
    slow_host_models("pool:1", models);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            any_sequence_of_widths_types_forms_and_patterns_gives_a_new_executors_bits),
        cmocka_unit_test(what_is_kept_stays_within_the_limit_but_for_the_latest_pattern),
        cmocka_unit_test(a_probe_times_the_accelerator_once_that_runs),
        cmocka_unit_test(a_wrong_matrix_is_refused_with_its_cause),
        cmocka_unit_test(the_accelerator_starts_once_the_savings_passed_up_would_have_paid_for_it),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    for (int i = 0; i < COUNT(models); i++)
        accsplit_close(models[i]);
    return failed;
}
