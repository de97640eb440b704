/* The ordering follows the prices, on simulated machines. */
#include "tests/analysis/patterns.h"
#include "tests/support/plan_machines.h"

static accsplit_model *fast_gpu, *weak_gpu;

static accsplit_analysis outcome(const struct edge_list *list, const accsplit_model *model,
                                 const char *device, accsplit_analysis_options options)
{
    accsplit_matrix matrix = made_matrix(list, ACCSPLIT_LOWER, 4);
    accsplit_exec_settings settings = {.model = model, .device = device, .threads = 2};
    accsplit_exec *exec;
    accsplit_analysis *analysis;
    assert_ok(accsplit_exec_open(&settings, &exec, &error));
    assert_ok(accsplit_analyse(exec, &matrix, &options, &analysis, &error));
    accsplit_analysis figures = *analysis;
    accsplit_analysis_free(analysis);
    accsplit_exec_close(exec);
    made_matrix_free(&matrix);
    return figures;
}

static accsplit_analysis on_host(const struct edge_list *list, accsplit_analysis_options options)
{
    return outcome(list, weak_gpu, "none", options);
}

static const accsplit_analysis_options by_degree = {.ordering = ACCSPLIT_ORDERING_MINIMUM_DEGREE};
static const accsplit_analysis_options to_bottom = {.ordering = ACCSPLIT_ORDERING_DISSECTION};

TEST(more_factorizations_or_solves_buy_a_better_ordering)
{
    struct edge_list list = {0};
    add_grid(&list, 150, 150, 1, 1, true);
    accsplit_analysis once = on_host(&list, (accsplit_analysis_options){.factorizations = 1});
    accsplit_analysis_options often[] = {{.factorizations = 1000},
                                         {.factorizations = 1, .solves = 10000}};
    for (int i = 0; i < COUNT(often); i++) {
        accsplit_analysis careful = on_host(&list, often[i]);
        assert_true(careful.levels > once.levels);
        assert_true(careful.flops < once.flops);
        assert_true(careful.predicted_seconds > once.predicted_seconds);
    }
    free(list.edges);
}

TEST(beside_a_fast_gpu_the_ordering_is_rougher)
{
    struct edge_list list = {0};
    add_grid(&list, 22, 22, 22, 3, true);
    accsplit_analysis_options options = {.factorizations = 10};
    accsplit_analysis alone = outcome(&list, fast_gpu, "none", options);
    accsplit_analysis helped = outcome(&list, fast_gpu, "cuda:0", options);
    assert_true(helped.predicted_seconds < alone.predicted_seconds);
    assert_true(helped.flops > alone.flops);
    free(list.edges);
}

TEST(by_default_a_heavy_factor_is_near_the_least_size)
{
    for (int diagonals = 0; diagonals < 2; diagonals++) {
        struct edge_list list = {0};
        add_grid(&list, 30, 28, 26, 1, diagonals);
        accsplit_analysis chosen =
            outcome(&list, fast_gpu, "cuda:0", (accsplit_analysis_options){0});
        assert_int_equal(chosen.ordering, ACCSPLIT_ORDERING_DISSECTION);
        assert_between(chosen.factor_entries / on_host(&list, to_bottom).factor_entries, 0.9, 1.12);
        assert_between(chosen.flops / on_host(&list, by_degree).flops, 0, 0.6);
        free(list.edges);
    }
}

TEST(a_tree_gets_minimum_degree_and_no_fill)
{
    struct edge_list list = {.order = 20000};
    uint64_t random = 1;
    for (int v = 1; v < list.order; v++)
        add_edge(&list, v, random_below(&random, v));
    accsplit_analysis chosen = on_host(&list, (accsplit_analysis_options){.factorizations = 10000});
    assert_int_equal(chosen.ordering, ACCSPLIT_ORDERING_MINIMUM_DEGREE);
    assert_near(chosen.factor_entries, 2 * list.order - 1, 0);
    free(list.edges);
}

TEST(dense_rows_and_loose_parts_do_not_spoil_a_mesh)
{
    struct edge_list list = {0};
    add_grid(&list, 20, 20, 20, 1, false);
    accsplit_analysis_options options = {.factorizations = 100};
    double plain = on_host(&list, options).factor_entries;
    add_grid(&list, 20, 20, 20, 1, false);
    list.order += 500;
    for (int v = 0; v < list.order; v++)
        add_edge(&list, v, list.order);
    list.order++;
    assert_between(on_host(&list, options).factor_entries / plain, 1.8, 2.2);
    free(list.edges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_factorizations_or_solves_buy_a_better_ordering),
        cmocka_unit_test(beside_a_fast_gpu_the_ordering_is_rougher),
        cmocka_unit_test(by_default_a_heavy_factor_is_near_the_least_size),
        cmocka_unit_test(a_tree_gets_minimum_degree_and_no_fill),
        cmocka_unit_test(dense_rows_and_loose_parts_do_not_spoil_a_mesh)};
    fast_gpu = plan_machine_model(&plan_machines[LIKE_H200], false);
    weak_gpu = plan_machine_model(&plan_machines[WEAK_GPU], false);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    accsplit_close(fast_gpu);
    accsplit_close(weak_gpu);
    return failed;
}
