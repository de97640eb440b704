/* What is priced is what runs: a plan's calls against those that reach a counting BLAS, and against
 * its predicted time. */
#include <stdatomic.h>

#include "device/system_blas.h"
#include "exec/executor.h"
#include "partition/plan/calls.h"
#include "tests/support/plan_machines.h"
#include "tests/support/structures.h"
#include "tests/support/support.h"

enum routine { GEMM, SYRK, TRSM, POTRF, ROUTINES };

/* For each routine, its calls and a sum over their shapes that does not depend on their order. */
struct call_counts {
    atomic_uint_least64_t calls[ROUTINES], shapes[ROUTINES];
};

static struct system_blas real;
static struct call_counts made;

static void count(struct call_counts *counts, enum routine routine, int m, int n, int k)
{
    counts->calls[routine]++;
    counts->shapes[routine] += random_mix((uint64_t)m << 40 | (uint64_t)n << 20 | (uint64_t)k);
}

static void counting_gemm(const char *trans_a, const char *trans_b, const int *m, const int *n,
                          const int *k, const void *alpha, const void *a, const int *lda,
                          const void *b, const int *ldb, const void *beta, void *c, const int *ldc,
                          size_t a_length, size_t b_length)
{
    count(&made, GEMM, *m, *n, *k);
    real.blas.gemm[1](trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, a_length,
                      b_length);
}

static void counting_syrk(const char *triangle, const char *trans, const int *n, const int *k,
                          const void *alpha, const void *a, const int *lda, const void *beta,
                          void *c, const int *ldc, size_t triangle_length, size_t trans_length)
{
    count(&made, SYRK, *n, *n, *k);
    real.blas.syrk[1](triangle, trans, n, k, alpha, a, lda, beta, c, ldc, triangle_length,
                      trans_length);
}

static void counting_trsm(const char *side, const char *triangle, const char *trans,
                          const char *diagonal, const int *m, const int *n, const void *alpha,
                          const void *a, const int *lda, void *b, const int *ldb, size_t length1,
                          size_t length2, size_t length3, size_t length4)
{
    count(&made, TRSM, *m, *n, 0);
    real.blas.trsm[1](side, triangle, trans, diagonal, m, n, alpha, a, lda, b, ldb, length1,
                      length2, length3, length4);
}

static void counting_potrf(const char *triangle, const int *n, void *a, const int *lda, int *info,
                           size_t triangle_length)
{
    count(&made, POTRF, *n, *n, 0);
    real.blas.potrf[1](triangle, n, a, lda, info, triangle_length);
}

/* ---- The BLAS's share of a priced call, by the rules of model/tiling.h ---- */

static void expect_tile(struct call_counts *counts, int m, int n, int k, bool on_diagonal)
{
    int square = on_diagonal && trapezoid_by_syrk(n) ? n : 0;
    if (square)
        count(counts, SYRK, n, n, k);
    if (m > square)
        count(counts, GEMM, m - square, n, k);
}

static void expect_product(struct call_counts *counts, struct call call)
{
    bool is_trapezoid = call.kind == ACCSPLIT_CALL_TRAPEZOID;
    struct tile_size tile = call.scatters ? panel_tile(call.n) : (struct tile_size){call.m, call.n};
    if (update_is_plain(call.m, call.n, call.k) || (call.scatters && update_is_fused(call.k)))
        return;
    for (int col = 0; col < call.n; col += tile.width)
        for (int top = is_trapezoid ? col : 0; top < call.m; top += tile.height)
            expect_tile(counts, min_int(tile.height, call.m - top),
                        min_int(tile.width, call.n - col), call.k, is_trapezoid && top == col);
}

static void expect_trsm(struct call_counts *counts, int m, int n)
{
    for (int col = 0; !trsm_is_narrow(n) && col < n;) {
        struct solve_strip strip = solve_strip_at(n, col, SOLVE_STRIP);
        count(counts, TRSM, m, strip.end - col, 0);
        col = strip.end;
        if (col < n)
            count(counts, GEMM, m, strip.update_end - col, col - strip.update_from);
    }
}

static void expect_getrf(struct call_counts *counts, int n)
{
    for (int col = 0; col + PLAIN_WIDTH < n; col += PLAIN_WIDTH) {
        struct solve_strip strip = solve_strip_at(n, col, PLAIN_WIDTH);
        expect_trsm(counts, strip.update_end - strip.end, strip.end - strip.update_from);
        count(counts, GEMM, n - strip.end, strip.update_end - strip.end,
              strip.end - strip.update_from);
    }
}

static void expect_call(void *counts, struct call call, int supernode, int batch)
{
    (void)supernode, (void)batch;
    if (call_is_product(call))
        expect_product(counts, call);
    else if (call.kind == ACCSPLIT_CALL_TRSM)
        expect_trsm(counts, call.m, call.n);
    else if (call.kind == ACCSPLIT_CALL_GETRF)
        expect_getrf(counts, call.n);
    else if (!factor_is_plain(call.n))
        count(counts, POTRF, call.n, call.n, 0);
}

static void factor_counting(const accsplit_plan *plan)
{
    struct blas blas = real.blas;
    blas.gemm[1] = counting_gemm;
    blas.syrk[1] = counting_syrk;
    blas.trsm[1] = counting_trsm;
    blas.potrf[1] = counting_potrf;
    accsplit_exec *exec;
    accsplit_cholesky *cholesky;
    int32_t *starts = calloc((size_t)plan->tree.columns + 1, sizeof *starts);
    accsplit_matrix identity = {.order = plan->tree.columns,
                                .starts = starts,
                                .rows = starts,
                                .values = starts,
                                .shift = 1};
    accsplit_factor factor = {.values = malloc((size_t)plan->summary.factor_bytes),
                              .matrix = &identity,
                              .pivot_rows = calloc((size_t)plan->tree.columns, sizeof(int32_t))};
    accsplit_factored factored;
    assert_ok(
        executor_open(&(accsplit_exec_settings){.threads = 2}, &blas, NULL, NULL, &exec, &error));
    assert_ok(accsplit_cholesky_open(exec, plan, &cholesky, &error));
    memset(&made, 0, sizeof made);
    assert_ok(accsplit_cholesky_factor(cholesky, &factor, &factored, &error));
    accsplit_cholesky_close(cholesky);
    accsplit_exec_close(exec);
    free(factor.values);
    free(factor.pivot_rows);
    free(starts);
}

static struct structure structure_for(uint64_t *random, int turn)
{
    return turn < 3 ? grid_structure(18, 18, 18, 8) : random_structure(random, 14, 40 * turn);
}

TEST(the_blas_gets_exactly_the_calls_that_were_priced)
{
    accsplit_model *model = plan_machine_model(&plan_machines[LIKE_H200], true);
    uint64_t random = 5;
    int shared_updates = 0;
    for (int turn = 0; turn < 18; turn++) {
        struct structure structure = structure_for(&random, turn % 9);
        structure.arrays.unsymmetric = turn >= 9;
        accsplit_plan_options options = {.policy = ACCSPLIT_PLAN_CPU, .threads = 1 + turn % 3 * 3};
        accsplit_plan *plan;
        assert_ok(accsplit_plan_make(model, &structure.arrays, &options, &plan, &error));
        struct call_counts priced = {0};
        for (size_t i = 0; i < plan->schedule.step_count; i++) {
            const struct step *step = &plan->schedule.steps[i];
            step_each_call(plan, step, expect_call, &priced);
            shared_updates += step->shown.kind == ACCSPLIT_STEP_UPDATE && step->shown.first_row;
        }
        factor_counting(plan);
        for (int routine = 0; routine < ROUTINES; routine++) {
            assert_int_equal(made.calls[routine] > 0,
                             !structure.arrays.unsymmetric || routine == GEMM || routine == TRSM);
            assert_int_equal(made.calls[routine], priced.calls[routine]);
            assert_int_equal(made.shapes[routine], priced.shapes[routine]);
        }
        accsplit_plan_free(plan);
        structure_free(&structure);
    }
    assert_true(shared_updates > 0);
    accsplit_close(model);
}

static double weighted_sum(const accsplit_model *model, enum plan_side side, const double *terms)
{
    double seconds = 0;
    for (int term = 0; term < PLAN_TERMS; term++)
        seconds += model->correction[side].weight[term] * terms[term];
    return seconds;
}

TEST(each_side_is_predicted_to_be_busy_for_the_price_of_its_calls)
{
    uint64_t random = 6;
    for (int turn = 0; turn < 8; turn++) {
        accsplit_model *model = plan_machine_model(&plan_machines[LIKE_H200], turn < 4);
        for (int i = 0; i < PLAN_SIDES * PLAN_TERMS; i++)
            model->correction[i % PLAN_SIDES].weight[i / PLAN_SIDES] =
                (float)((i / PLAN_SIDES < TERM_UPDATES ? 1 : 1e-9) * (0.5 + random_unit(&random)));
        struct structure structure = structure_for(&random, turn);
        enum plan_side side = turn % PLAN_SIDES;
        accsplit_plan_options options = {.policy = side == ON_HOST ? ACCSPLIT_PLAN_CPU
                                                                   : ACCSPLIT_PLAN_ACC};
        accsplit_plan *plan;
        double terms[PLAN_SIDES][PLAN_TERMS];
        assert_ok(accsplit_plan_make(model, &structure.arrays, &options, &plan, &error));
        assert_ok(plan_tally(plan, model, terms, &error));
        assert_near(weighted_sum(model, side, terms[side]),
                    side == ON_HOST ? plan->summary.host_busy_seconds
                                    : plan->summary.device[0].busy_seconds,
                    1e-5);
        accsplit_plan_free(plan);
        structure_free(&structure);
        accsplit_close(model);
    }
}

int main(void)
{
    system_blas_find(&real);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_blas_gets_exactly_the_calls_that_were_priced),
        cmocka_unit_test(each_side_is_predicted_to_be_busy_for_the_price_of_its_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
