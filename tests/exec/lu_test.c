/* Planned LU on the device that is named, against plain loops over the factor: random forests,
 * types, policies, threads, limits on memory, exchanged rows, growth and wrong arithmetic. */
#include <complex.h>

#include "device/system_blas.h"
#include "exec/executor.h"
#include "partition/plan/plan.h"
#include "tests/support/structures.h"
#include "tests/support/support.h"

enum { SKIPPED = 77 };

static struct system_blas host;
static struct device *device; /* NULL for "none" */
static const char *device_text;
static accsplit_model *models[4];
static unsigned kinds_seen; /* a bit for each kind of step on the host, and then on the device */
static int later_exchanges; /* of rows that lie beyond their supernode's first panel */

struct problem {
    char type;
    struct structure structure;
    int64_t order, stored;
    double complex *dense;
    accsplit_matrix matrix;
    accsplit_factor factor;
    accsplit_factored factored;
};

static double complex entry_of(char type, const void *values, int64_t at)
{
    return type == 's'   ? ((const float *)values)[at]
           : type == 'd' ? ((const double *)values)[at]
           : type == 'c' ? ((const float complex *)values)[at]
                         : ((const double complex *)values)[at];
}

static double complex random_entry(uint64_t *random, char type)
{
    /* It is the same in single precision. */
    return (random_below(random, 1 << 20) + 0.5) * 0x1p-20 - 0.5 +
           (type_is_complex(type) ? I * random_below(random, 1 << 20) * 0x1p-21 : 0);
}

/* Each column's largest entry is on the diagonal, or with `exchanges` often just beside it. */
static struct problem problem_new(uint64_t *random, char type, int count, int widest,
                                  bool exchanges)
{
    struct problem p = {.type = type, .structure = random_structure(random, count, widest)};
    const struct structure *s = &p.structure;
    int64_t n = p.order = s->first[count];
    p.structure.arrays.unsymmetric = 1;
    p.dense = calloc((size_t)(n * n), sizeof *p.dense);
    require(p.dense, "out of memory");
    for (int node = 0; node < count; node++)
        for (int64_t j = s->first[node]; j < s->first[node + 1]; j++)
            for (int64_t at = s->start[node]; at < s->start[node + 1]; at++, p.stored += 2) {
                p.dense[s->rows[at] + j * n] =
                    random_below(random, 4) ? random_entry(random, type) : 0;
                p.dense[j + s->rows[at] * n] =
                    random_below(random, 4) ? random_entry(random, type) : 0;
            }
    for (int node = 0; node < count; node++)
        for (int64_t j = s->first[node], size; j < s->first[node + 1]; j += size) {
            /* A cycle of rows, which no panel's edge cuts. */
            size = exchanges ? 1 + random_below(random, 8 - (int)(j - s->first[node]) % 8) : 1;
            size = j + size <= s->first[node + 1] ? size : 1;
            for (int64_t i = 0; i < size; i++)
                p.dense[j + (i + 1) % size + (j + i) * n] = i % 2 ? 64 : -64;
        }
    return p;
}

static void compress(struct problem *p)
{
    const size_t parts = type_is_complex(p->type) ? 2 : 1;
    int32_t *starts = calloc((size_t)(p->order * (p->order + 2) + 1), sizeof *starts);
    void *values = malloc((size_t)(p->order * p->order) * type_bytes(p->type));
    require(starts && values, "out of memory");
    int32_t *rows = starts + p->order + 1;
    for (int32_t j = 0, at = 0; j < p->order; starts[++j] = at)
        for (int32_t i = 0; i < p->order; i++) {
            double complex value = p->dense[i + j * p->order];
            for (size_t w = 0; value != 0 && w < parts; w++)
                if (type_is_single(p->type))
                    ((float *)values)[parts * at + w] = (float)(w ? cimag(value) : creal(value));
                else
                    ((double *)values)[parts * at + w] = w ? cimag(value) : creal(value);
            rows[at] = i;
            at += value != 0;
        }
    p->matrix =
        (accsplit_matrix){.order = p->order, .starts = starts, .rows = rows, .values = values};
    p->factor = (accsplit_factor){.values = malloc((size_t)p->stored * type_bytes(p->type)),
                                  .matrix = &p->matrix,
                                  .pivot_rows = malloc((size_t)p->order * sizeof(int32_t))};
    require(p->factor.values && p->factor.pivot_rows, "out of memory");
    memset(p->factor.values, -1, (size_t)p->stored * type_bytes(p->type));
}

static void problem_free(struct problem *p)
{
    structure_free(&p->structure);
    free(p->dense);
    free((void *)p->matrix.starts);
    free((void *)p->matrix.values);
    free(p->factor.values);
    free(p->factor.pivot_rows);
}

/* Subtracts L U x from `missed`, and finds what the factorization should have reported. */
static accsplit_factored subtract_product(const struct problem *p, const double *x,
                                          double complex *missed)
{
    const struct structure *s = &p->structure;
    accsplit_factored seen = {.least_pivot = INFINITY};
    for (int64_t node = 0, at = 0; node < s->count; node++) {
        const int64_t *rows = s->rows + s->start[node];
        const int64_t height = s->start[node + 1] - s->start[node];
        const int64_t width = s->first[node + 1] - s->first[node];
        for (int64_t j = 0; j < width; j++, at += 2 * height) {
            double complex inner = 0;
            double pivot = cabs(entry_of(p->type, p->factor.values, at + height + j));
            double *largest = p->factor.pivot_rows[rows[j]] == rows[j]
                                  ? &seen.largest_multiplier
                                  : &seen.largest_exchanged_multiplier;
            for (int64_t i = j; i < height; i++)
                inner += entry_of(p->type, p->factor.values, at + height + i) * x[rows[i]];
            for (int64_t i = j; i < height; i++) {
                double complex l = entry_of(p->type, p->factor.values, at + i);
                missed[i < width ? p->factor.pivot_rows[rows[i]] : rows[i]] -= l * inner;
                *largest = larger(*largest, larger(fabs(creal(l)), fabs(cimag(l))));
            }
            assert_true(entry_of(p->type, p->factor.values, at + j) == 1);
            seen.least_pivot = smaller(seen.least_pivot, pivot);
            seen.largest_pivot = larger(seen.largest_pivot, pivot);
        }
    }
    return seen;
}

static void assert_is_factor(const struct problem *p)
{
    uint64_t random = 5;
    double *x = calloc((size_t)p->order, sizeof *x);
    double complex *missed = calloc((size_t)p->order, sizeof *missed);
    require(x && missed, "out of memory");
    for (int64_t j = 0; j < p->order; j++) {
        x[j] = 0.5 + random_unit(&random);
        for (int64_t i = 0; i < p->order; i++)
            missed[i] += p->dense[i + j * p->order] * x[j];
    }
    accsplit_factored seen = subtract_product(p, x, missed);
    for (int64_t i = 0; i < p->order; i++)
        require(cabs(missed[i]) < (type_is_single(p->type) ? 1e-3 : 1e-11), "row %ld is off by %g",
                (long)i, cabs(missed[i]));
    assert_true(seen.largest_multiplier == p->factored.largest_multiplier);
    assert_true(seen.largest_exchanged_multiplier == p->factored.largest_exchanged_multiplier);
    assert_true(seen.least_pivot == p->factored.least_pivot);
    assert_true(seen.largest_pivot == p->factored.largest_pivot);
    free(x);
    free(missed);
}

static void note_what_ran(const struct problem *p, const accsplit_plan *plan)
{
    const accsplit_step *step;
    for (int64_t i = 0; (step = accsplit_plan_step(plan, i)); i++) {
        kinds_seen |= 1U << (step->kind + (step->worker == ACCSPLIT_WORKER_HOST ? 0 : 16));
        later_exchanges += step->kind == ACCSPLIT_STEP_FACTOR &&
                           step->first_column > p->structure.first[step->supernode] &&
                           p->factor.pivot_rows[step->first_column] != step->first_column;
    }
}

/* Factors twice, for the same bits. */
static accsplit_status factor_by(struct problem *p, accsplit_plan_options options,
                                 const struct blas *blas)
{
    accsplit_exec_settings settings = {
        .type = p->type, .threads = options.threads, .device_bytes = options.device_bytes};
    accsplit_plan *plan;
    accsplit_exec *exec;
    accsplit_cholesky *run;
    accsplit_exec_totals totals;
    uint64_t bits[2] = {0};
    accsplit_status status = ACCSPLIT_OK;
    assert_ok(accsplit_plan_make(models[type_index(p->type)], &p->structure.arrays, &options, &plan,
                                 &error));
    assert_ok(executor_open(&settings, blas, device, NULL, &exec, &error));
    assert_ok(accsplit_cholesky_open(exec, plan, &run, &error));
    for (int turn = 0; turn < 2 && !status; turn++) {
        status = accsplit_cholesky_factor(run, &p->factor, &p->factored, &error);
        if (!status && p->factored.bad_column < 0)
            bits[turn] = checksum(p->factor.values, (size_t)p->stored * type_bytes(p->type));
    }
    assert_true(status || bits[0] == bits[1]);
    if (bits[1])
        note_what_ran(p, plan);
    accsplit_exec_report(exec, &totals);
    assert_true(!options.device_bytes || totals.peak_device_bytes <= options.device_bytes);
    accsplit_cholesky_close(run);
    accsplit_exec_close(exec);
    accsplit_plan_free(plan);
    return status;
}

static void run_one(uint64_t seed, int count, int widest)
{
    static const int teams[] = {1, 2, 3, 4, 16};
    uint64_t random = random_mix(seed);
    struct problem p = problem_new(&random, ALL_TYPES[seed % 4], count, widest, seed % 7);
    unsigned char sides[64];
    for (int i = 0; i < COUNT(sides); i++)
        sides[i] = (unsigned char)random_below(&random, 2);
    double bytes = (double)p.stored * (double)type_bytes(p.type);
    accsplit_plan_options options = {
        .policy = device ? (accsplit_plan_policy)random_below(&random, 6) : ACCSPLIT_PLAN_CPU,
        .threads = teams[seed % COUNT(teams)],
        .device_bytes = seed % 3 ? 0 : 4096 + (size_t)(2 * random_unit(&random) * bytes),
        .sides = sides};
    compress(&p);
    assert_ok(factor_by(&p, options, &host.blas));
    assert_int_equal(p.factored.bad_column, -1);
    assert_is_factor(&p);

    const int32_t *starts = p.matrix.starts;
    int bad = random_below(&random, (int)p.order);
    memset((char *)p.matrix.values + (size_t)starts[bad] * type_bytes(p.type), seed % 2 ? 0 : -1,
           (size_t)(starts[bad + 1] - starts[bad]) * type_bytes(p.type));
    assert_ok(factor_by(&p, options, &host.blas));
    assert_true(p.factored.bad_column >= 0);
    problem_free(&p);
}

TEST(forests_of_small_supernodes_are_factored_or_have_a_bad_pivot)
{
    for (uint64_t seed = 0; seed < 48; seed++)
        run_one(seed, 1 + (int)(seed % 40), 12);
}

TEST(wide_supernodes_are_cut_and_shared_and_exchange_rows_in_every_panel)
{
    for (uint64_t seed = 100; seed < 116; seed++)
        run_one(seed, 5, 200);
    unsigned expected = 1U << ACCSPLIT_STEP_SUBTREES | 1U << ACCSPLIT_STEP_UPDATE |
                        1U << ACCSPLIT_STEP_FACTOR | 1U << ACCSPLIT_STEP_SOLVE;
    if (device)
        expected |= (expected & ~(1U << ACCSPLIT_STEP_SOLVE)) << 16;
    assert_int_equal(kinds_seen & expected, expected);
    assert_true(later_exchanges > 0);
}

/* A tiny first pivot, whose supernode has nothing to exchange it with. */
static struct problem growing_problem(char type)
{
    uint64_t random = 9;
    struct problem p = {
        .type = type, .structure = chain_structure(40, 40), .order = 40, .stored = 158};
    p.structure.arrays.unsymmetric = 1;
    p.dense = calloc((size_t)40 * 40, sizeof *p.dense);
    require(p.dense, "out of memory");
    for (int j = 0; j < 40; j++)
        for (int i = max_int(j - 1, 0); i < min_int(j + 2, 40); i++)
            p.dense[i + j * 40] = (1 + random_entry(&random, type)) * (i != j ? 1
                                                                       : j    ? 4
                                                                              : 0x1p-40);
    return p;
}

TEST(growth_is_reported_or_stops_the_work_and_is_no_wrong_factor)
{
    for (int i = 0; i < 4; i++) {
        struct problem p = growing_problem(ALL_TYPES[i]);
        compress(&p);
        accsplit_plan_options options = {.policy = device ? ACCSPLIT_PLAN_ACC : ACCSPLIT_PLAN_CPU,
                                         .threads = 1};
        assert_ok(factor_by(&p, options, &host.blas));
        assert_int_equal(p.factored.bad_column, -1);
        assert_true(p.factored.largest_multiplier > 0x1p37 && p.factored.least_pivot < 0x1p-38);
        p.factor.most_multiplier = 1e6;
        assert_ok(factor_by(&p, options, &host.blas));
        assert_int_equal(p.factored.bad_column, 0);
        free(p.factor.pivot_rows);
        p.factor.pivot_rows = NULL;
        assert_fails(factor_by(&p, options, &host.blas), ACCSPLIT_INVALID, "pivot_rows");
        problem_free(&p);
    }
}

static int gemms_to_go;

static void faulty_gemm(const char *trans_a, const char *trans_b, const int *m, const int *n,
                        const int *k, const void *alpha, const void *a, const int *lda,
                        const void *b, const int *ldb, const void *beta, void *c, const int *ldc,
                        size_t a_length, size_t b_length)
{
    host.blas.gemm[1](trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, a_length,
                      b_length);
    if (gemms_to_go-- == 0)
        ((double *)c)[*m - 1] += 1e-6;
}

TEST(one_slightly_wrong_entry_of_any_product_is_caught)
{
    uint64_t random = 4;
    struct problem p = problem_new(&random, 'd', 6, 60, true);
    struct blas faulty = host.blas;
    faulty.gemm[1] = faulty_gemm;
    compress(&p);
    for (int call = 0; call < 12; call++) {
        gemms_to_go = call;
        assert_fails(factor_by(&p,
                               (accsplit_plan_options){.policy = ACCSPLIT_PLAN_CPU, .threads = 1},
                               &faulty),
                     ACCSPLIT_WRONG_FACTOR, "misses its matrix");
    }
    problem_free(&p);
}

TEST(a_plan_knows_its_form_and_says_that_an_untimed_panel_is_derived)
{
    struct structure grid = grid_structure(8, 8, 8, 16);
    accsplit_plan *plans[2];
    for (int form = 0; form < 2; form++) {
        grid.arrays.unsymmetric = form;
        assert_ok(accsplit_plan_make(models[1], &grid.arrays, NULL, &plans[form], &error));
    }
    assert_true(accsplit_plan_matches(plans[1], &grid.arrays));
    assert_false(accsplit_plan_matches(plans[0], &grid.arrays));
    assert_true(plans[1]->summary.factor_bytes == 2 * plans[0]->summary.factor_bytes);
    assert_near(plans[1]->summary.flops / plans[0]->summary.flops, 2, 0.05);
    assert_non_null(strstr(plans[1]->summary.derived, "LU of a panel is priced from"));
    accsplit_plan_free(plans[0]);
    accsplit_plan_free(plans[1]);
    structure_free(&grid);
}

/* A slow host makes even these small matrices worth sharing out. */
static int fit_models(void **state)
{
    (void)state;
    struct simulation costs = fast_link;
    costs.core_gflops = 0.5;
    costs.acc_gflops = 4;
    for (int i = 0; i < COUNT(models); i++) {
        struct samples samples = {0};
        add_exact_samples(&samples, &costs, ALL_TYPES[i], 30);
        assert_ok(model_fit(&samples, ALL_TYPES[i], false, &models[i], &error));
        TEXT_SET(models[i]->text[ACCSPLIT_FIELD_DEVICE], "%s", device_text);
        samples_free(&samples);
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct device_name name;
    if (argc != 2 || device_name_parse(device_text = argv[1], &name, NULL))
        return 2;
    system_blas_find(&host);
    if (name.kind != DEVICE_NONE && device_open(name, &host.blas, NULL, &device, &error)) {
        printf("no %s: %s\n", argv[1], error.message);
        return device_traits_of(name).is_gpu && !environment("ACCSPLIT_TEST_NEEDS_GPU") ? SKIPPED
                                                                                        : 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forests_of_small_supernodes_are_factored_or_have_a_bad_pivot),
        cmocka_unit_test(wide_supernodes_are_cut_and_shared_and_exchange_rows_in_every_panel),
        cmocka_unit_test(growth_is_reported_or_stops_the_work_and_is_no_wrong_factor),
        cmocka_unit_test(one_slightly_wrong_entry_of_any_product_is_caught),
        cmocka_unit_test(a_plan_knows_its_form_and_says_that_an_untimed_panel_is_derived),
    };
    int failed = cmocka_run_group_tests(tests, fit_models, NULL);
    for (int i = 0; i < COUNT(models); i++)
        accsplit_close(models[i]);
    if (device)
        device->ops->close(device);
    return failed;
}
