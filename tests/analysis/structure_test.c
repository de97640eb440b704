/* The analysis's permutation and supernodes, against elimination on a dense table of bits. */
#include "tests/analysis/patterns.h"
#include "tests/robust/rounds.h"
#include "tests/support/plan_machines.h"

static accsplit_model *model;

struct filled {
    size_t words; /* of a column */
    uint64_t *bits;
};

static bool has_row(const struct filled *f, int row, int column)
{
    return f->bits[column * f->words + row / 64] >> row % 64 & 1;
}

static struct filled eliminate(const struct edge_list *list, const accsplit_analysis *analysis)
{
    int n = list->order, *place = calloc((size_t)n + 1, sizeof *place);
    struct filled f = {n / 64 + 1, calloc((size_t)(n / 64 + 1) * (n + 1), sizeof *f.bits)};
    require(place && f.bits, "out of memory");
    for (int k = 0; k < n; k++) {
        assert_in_range(analysis->permutation[k], 0, n - 1);
        assert_int_equal(analysis->long_permutation[k], analysis->permutation[k]);
        assert_int_equal(place[analysis->permutation[k]], 0);
        place[analysis->permutation[k]] = k + 1;
    }
    for (size_t e = 0; e < list->count; e++) {
        int a = place[list->edges[e].low] - 1, b = place[list->edges[e].high] - 1;
        f.bits[min_int(a, b) * f.words + max_int(a, b) / 64] |= UINT64_C(1) << max_int(a, b) % 64;
    }
    for (int column = 0; column < n; column++) {
        int parent = column + 1;
        while (parent < n && !has_row(&f, parent, column))
            parent++;
        for (size_t w = 0; w < f.words; w++)
            f.bits[parent * f.words + w] |= f.bits[column * f.words + w];
        f.bits[parent * f.words + parent / 64] &= ~(UINT64_C(1) << parent % 64);
    }
    free(place);
    return f;
}

/* The planner takes it, it has a place for all the fill, and its counts are exact. */
static void check_analysis(const struct edge_list *list, const accsplit_analysis *analysis)
{
    accsplit_plan *plan;
    accsplit_plan_options on_host = {.policy = ACCSPLIT_PLAN_CPU};
    assert_ok(accsplit_plan_make(model, &analysis->structure, &on_host, &plan, &error));
    accsplit_plan_free(plan);
    struct filled f = eliminate(list, analysis);
    const int32_t *first = analysis->structure.first_columns, *rows = analysis->structure.rows;
    const int32_t *starts = analysis->structure.row_starts;
    double entries = 0, flops = 0, stored = 0;
    for (int s = 0; s < analysis->structure.supernodes; s++)
        for (int column = first[s]; column < first[s + 1]; column++) {
            double height = 1, held = 1;
            for (size_t w = 0; w < f.words; w++)
                height += __builtin_popcountll(f.bits[column * f.words + w]);
            for (int at = starts[s]; at < starts[s + 1]; at++)
                held += has_row(&f, rows[at], column);
            require(held == height, "column %d lacks %g rows", column, height - held);
            entries += height, flops += height * height, stored += starts[s + 1] - starts[s];
        }
    assert_int_equal(first[analysis->structure.supernodes], list->order);
    assert_near(analysis->factor_entries, entries, 1e-12);
    assert_near(analysis->flops, flops, 1e-12);
    assert_int_equal(analysis->stored_entries, (int64_t)stored);
    free(f.bits);
}

/* A few unlike components, perhaps with dense rows across them, and perhaps renumbered. */
static struct edge_list random_pattern(uint64_t *random)
{
    struct edge_list list = {0};
    for (int parts = random_size(random, 1, 5); parts; parts--) {
        int x = random_size(random, 1, 14), y = 1 + random_below(random, 14);
        int z = 1 + random_below(random, 9), order = random_size(random, 1, 1500);
        if (random_below(random, 3))
            add_grid(&list, x, y, z, random_size(random, 1, 3), random_below(random, 2));
        else
            add_random_graph(&list, random, order, random_below(random, 4 * order));
    }
    for (int dense = random_below(random, 6) - 3; dense > 0; dense--, list.order++)
        for (int other = 0; other < list.order; other += random_size(random, 1, 2))
            add_edge(&list, other, list.order);
    int *name = calloc((size_t)list.order + 1, sizeof *name);
    require(name, "out of memory");
    for (int i = 0; i < list.order; i++)
        name[i] = i;
    random_shuffle(random, name, random_below(random, 2) ? list.order : 0);
    for (size_t e = 0; e < list.count; e++) {
        int a = name[list.edges[e].low], b = name[list.edges[e].high];
        list.edges[e] = (struct listed_edge){min_int(a, b), max_int(a, b)};
    }
    free(name);
    return list;
}

TEST(every_ordering_of_random_patterns_holds_exactly_the_fill)
{
    int dissected = 0;
    for (uint64_t seed = 0; seed < (uint64_t)rounds(60); seed++) {
        uint64_t random = seed;
        struct edge_list list = random_pattern(&random);
        accsplit_matrix matrix = made_matrix(&list, seed % 2, seed / 2 % 2 ? 8 : 4);
        accsplit_analysis_options options = {.ordering = seed % 5 % 4,
                                             .unsymmetric = seed % 3 == 0,
                                             .factorizations = random_size(&random, 1, 10000) - 1};
        accsplit_analysis *analysis = analysed(&matrix, model, 1 + (int)seed % 3, options);
        check_analysis(&list, analysis);
        dissected += analysis->levels > 1;
        accsplit_analysis_free(analysis);
        made_matrix_free(&matrix);
        free(list.edges);
    }
    assert_true(dissected >= 10);
}

TEST(empty_diagonal_and_full_matrices_are_analysed)
{
    static const int orders[] = {0, 1, 2, 300};
    for (int i = 0; i < 2 * COUNT(orders); i++) {
        struct edge_list list = {.order = i % 2 ? 0 : orders[i / 2]};
        if (i % 2)
            add_grid(&list, 1, 1, 1, orders[i / 2], false);
        accsplit_matrix matrix = made_matrix(&list, ACCSPLIT_LOWER, 4);
        accsplit_analysis *analysis = analysed(&matrix, model, 2, (accsplit_analysis_options){0});
        check_analysis(&list, analysis);
        accsplit_analysis_free(analysis);
        made_matrix_free(&matrix);
        free(list.edges);
    }
}

TEST(lu_is_padded_less_than_cholesky)
{
    struct edge_list list = {0};
    int64_t stored[2];
    add_grid(&list, 50, 50, 1, 1, false);
    accsplit_matrix matrix = made_matrix(&list, ACCSPLIT_LOWER, 4);
    for (int is_lu = 0; is_lu < 2; is_lu++) {
        accsplit_analysis *analysis =
            analysed(&matrix, NULL, 1, (accsplit_analysis_options){.unsymmetric = is_lu});
        check_analysis(&list, analysis);
        stored[is_lu] = analysis->stored_entries;
        accsplit_analysis_free(analysis);
    }
    assert_true(stored[1] < 0.9 * stored[0]);
    made_matrix_free(&matrix);
    free(list.edges);
}

/* An arrow whose point is column 0, with a gap after each column, and an entry above it. */
static const int32_t arrow_starts[] = {0, 5, 7, 10}, arrow_counts[] = {4, 1, 2, 1};
static const int32_t arrow_rows[] = {3, 1, 0, 2, -7, 1, -7, 2, 1, -7, 3};
static const accsplit_matrix arrow = {
    .order = 4, .starts = arrow_starts, .counts = arrow_counts, .rows = arrow_rows};

static double entries_of(accsplit_matrix matrix, accsplit_analysis_options options)
{
    accsplit_analysis *analysis = analysed(&matrix, NULL, 1, options);
    double entries = analysis->factor_entries;
    accsplit_analysis_free(analysis);
    return entries;
}

TEST(the_other_triangle_counts_only_for_lu_and_a_given_order_is_followed)
{
    accsplit_analysis_options given = {.ordering = ACCSPLIT_ORDERING_GIVEN};
    accsplit_matrix reversed = arrow;
    reversed.permutation = (int32_t[]){3, 2, 1, 0};
    assert_near(entries_of(arrow, (accsplit_analysis_options){0}), 7, 0);
    assert_near(entries_of(arrow, (accsplit_analysis_options){.unsymmetric = 1}), 8, 0);
    assert_near(entries_of(arrow, given), 10, 0);
    assert_near(entries_of(reversed, given), 7, 0);
}

TEST(a_wrong_matrix_is_refused_and_options_may_be_absent)
{
    accsplit_exec *exec;
    accsplit_analysis *analysis;
    assert_ok(accsplit_exec_open(NULL, &exec, &error));
    struct {
        accsplit_matrix matrix;
        accsplit_analysis_options options;
        const char *words;
    } cases[] = {{arrow, {0}, "column 0 has row -7"},
                 {arrow, {0}, "column 1 runs from entry 5 to 4"},
                 {arrow, {0}, "4 or 8 bytes"},
                 {arrow, {0}, "starts and rows"},
                 {arrow, {0}, "order is -1"},
                 {arrow, {.ordering = ACCSPLIT_ORDERING_GIVEN}, "2 at place 3"},
                 {arrow, {.ordering = 9}, "no ordering 9"},
                 {arrow, {.factorizations = -1}, "-1 factorizations"}};
    cases[0].matrix.counts = NULL;
    cases[1].matrix.counts = (int32_t[]){4, -1, 2, 1};
    cases[2].matrix.index_bytes = 2;
    cases[3].matrix.rows = NULL;
    cases[4].matrix.order = -1;
    cases[5].matrix.permutation = (int32_t[]){3, 2, 1, 2};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_fails(accsplit_analyse(exec, &cases[i].matrix, &cases[i].options, &analysis, &error),
                     ACCSPLIT_INVALID, cases[i].words);
        assert_null(analysis);
    }
    assert_ok(accsplit_analyse(exec, &arrow, NULL, &analysis, &error));
    assert_false(analysis->structure.unsymmetric);
    accsplit_analysis_free(analysis);
    accsplit_exec_close(exec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_ordering_of_random_patterns_holds_exactly_the_fill),
        cmocka_unit_test(empty_diagonal_and_full_matrices_are_analysed),
        cmocka_unit_test(lu_is_padded_less_than_cholesky),
        cmocka_unit_test(the_other_triangle_counts_only_for_lu_and_a_given_order_is_followed),
        cmocka_unit_test(a_wrong_matrix_is_refused_and_options_may_be_absent)};
    model = plan_machine_model(&plan_machines[WEAK_GPU], false);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    accsplit_close(model);
    return failed;
}
