/* Planned factorizations on the device that is named, against a known factor: random forests,
 * types, policies, threads, limits on memory and bad pivots. */
#include <complex.h>

#include "device/system_blas.h"
#include "exec/executor.h"
#include "partition/plan/plan.h"
#include "tests/exec/sparse.h"
#include "tests/support/support.h"

enum { SKIPPED = 77 };

static struct system_blas host;
static struct device *device; /* NULL for "none" */
static accsplit_model *models[4];
static unsigned kinds_seen; /* a bit for each kind of step on the host, and then on the device */

/* A = L L^H for a random L with this structure. Both are dense here. */
struct matrix {
    char type;
    struct structure structure;
    int64_t order, entries;
    double complex *l, *a;
};

static struct matrix matrix_new(uint64_t *random, char type, int count, int widest)
{
    struct matrix m = {.type = type, .structure = random_structure(random, count, widest)};
    const struct structure *s = &m.structure;
    int64_t n = m.order = s->first[count];
    m.l = calloc(2 * (size_t)(n * n), sizeof *m.l);
    require(m.l, "out of memory");
    m.a = m.l + n * n;
    for (int node = 0; node < count; node++) {
        const int64_t *rows = s->rows + s->start[node];
        int64_t height = s->start[node + 1] - s->start[node];
        for (int64_t j = 0; j < s->first[node + 1] - s->first[node]; j++, m.entries += height) {
            double complex *column = m.l + rows[j] * n;
            column[rows[j]] = 1 + random_unit(random);
            for (int64_t i = j + 1; i < height; i++)
                column[rows[i]] = (random_unit(random) - 0.5 +
                                   (type_is_complex(type) ? I * random_unit(random) / 2 : 0)) /
                                  sqrt((double)n);
            for (int64_t k = j; k < height; k++)
                for (int64_t i = k; i < height; i++)
                    m.a[rows[i] + rows[k] * n] += column[rows[i]] * conj(column[rows[k]]);
        }
    }
    return m;
}

static void matrix_free(struct matrix *m)
{
    structure_free(&m->structure);
    free(m->l);
}

static void fill(void *context, const accsplit_fill *part)
{
    const struct matrix *m = context;
    size_t parts = type_is_complex(m->type) ? 2 : 1;
    for (int64_t j = 0, column = part->first_column; j < part->columns; j++, column++)
        for (int64_t row = column; row < m->order; row++) {
            int32_t place = part->positions[row];
            double complex value = m->a[row + column * m->order];
            for (size_t w = 0; w < parts && place < part->height && part->rows[place] == row; w++) {
                size_t at = (size_t)(place + j * part->height) * parts + w;
                if (type_is_single(m->type))
                    ((float *)part->values)[at] = (float)(w ? cimag(value) : creal(value));
                else
                    ((double *)part->values)[at] = w ? cimag(value) : creal(value);
            }
        }
}

static double complex entry_of(char type, const void *values, int64_t at)
{
    return type == 's'   ? ((const float *)values)[at]
           : type == 'd' ? ((const double *)values)[at]
           : type == 'c' ? ((const float complex *)values)[at]
                         : ((const double complex *)values)[at];
}

/* Above the diagonal it must still be zero. */
static void assert_columns_match(const struct matrix *m, const void *values, int64_t end_column)
{
    const struct structure *s = &m->structure;
    int64_t at = 0;
    for (int64_t node = 0; node < s->count; node++)
        for (int64_t j = s->first[node]; j < s->first[node + 1] && j < end_column; j++)
            for (int64_t i = s->start[node]; i < s->start[node + 1]; i++, at++)
                require(cabs(entry_of(m->type, values, at) - m->l[s->rows[i] + j * m->order]) <=
                            (type_is_single(m->type) ? 1e-4 : 1e-12),
                        "entry (%ld, %ld) is wrong", (long)s->rows[i], (long)j);
}

static accsplit_plan *random_plan(uint64_t *random, const struct matrix *m, int threads,
                                  size_t limit)
{
    unsigned char sides[64];
    for (int i = 0; i < COUNT(sides); i++)
        sides[i] = (unsigned char)random_below(random, 2);
    accsplit_plan_options options = {
        .policy = device ? (accsplit_plan_policy)random_below(random, 6) : ACCSPLIT_PLAN_CPU,
        .threads = threads,
        .device_bytes = limit,
        .sides = sides};
    accsplit_plan *plan;
    assert_ok(accsplit_plan_make(models[type_index(m->type)], &m->structure.arrays, &options, &plan,
                                 &error));
    const accsplit_step *step;
    for (int64_t i = 0; (step = accsplit_plan_step(plan, i)); i++)
        kinds_seen |= 1U << (step->kind + (step->worker == ACCSPLIT_WORKER_HOST ? 0 : 16));
    return plan;
}

static void run_one(uint64_t seed, int count, int widest)
{
    static const int teams[] = {1, 2, 3, 16, 64};
    uint64_t random = random_mix(seed);
    struct matrix m = matrix_new(&random, ALL_TYPES[seed % 4], count, widest);
    size_t bytes = (size_t)m.entries * type_bytes(m.type);
    size_t limit = seed % 3 ? 0 : 4096 + (size_t)(2 * random_unit(&random) * (double)bytes);
    accsplit_exec_settings settings = {
        .type = m.type, .threads = teams[seed % COUNT(teams)], .device_bytes = limit};
    accsplit_plan *plan = random_plan(&random, &m, settings.threads, limit);
    accsplit_exec *exec;
    accsplit_cholesky *cholesky;
    assert_ok(executor_open(&settings, &host.blas, device, NULL, &exec, &error));
    assert_ok(accsplit_cholesky_open(exec, plan, &cholesky, &error));
    char *values = malloc(2 * bytes);
    require(values, "out of memory");
    memset(values, -1, 2 * bytes);
    accsplit_factored factored;
    for (int turn = 0; turn < 2; turn++) {
        accsplit_factor factor = {.values = values + turn * bytes, .fill = fill, .context = &m};
        assert_ok(accsplit_cholesky_factor(cholesky, &factor, &factored, &error));
        assert_int_equal(factored.bad_column, -1);
    }
    assert_columns_match(&m, values, m.order);
    assert_memory_equal(values, values + bytes, bytes);

    int64_t bad = random_below(&random, (int)m.order);
    m.a[bad * (m.order + 1)] = seed % 2 ? -1 : NAN;
    m.a[(bad + random_below(&random, (int)(m.order - bad))) * (m.order + 1)] -= 100;
    accsplit_factor factor = {.values = values, .fill = fill, .context = &m};
    assert_ok(accsplit_cholesky_factor(cholesky, &factor, &factored, &error));
    assert_int_equal(factored.bad_column, bad);
    assert_columns_match(&m, values, bad);

    accsplit_exec_totals totals;
    accsplit_exec_report(exec, &totals);
    assert_true(!limit || totals.peak_device_bytes <= limit);
    accsplit_cholesky_close(cholesky);
    accsplit_exec_close(exec);
    accsplit_plan_free(plan);
    matrix_free(&m);
    free(values);
}

TEST(forests_of_small_supernodes_match_their_factor)
{
    for (uint64_t seed = 0; seed < 90; seed++)
        run_one(seed, 1 + (int)(seed % 40), 12);
}

TEST(wide_supernodes_that_are_cut_and_shared_match_their_factor)
{
    for (uint64_t seed = 100; seed < 124; seed++)
        run_one(seed, 5, 260);
    unsigned expected = 1U << ACCSPLIT_STEP_SUBTREES | 1U << ACCSPLIT_STEP_FILL |
                        1U << ACCSPLIT_STEP_UPDATE | 1U << ACCSPLIT_STEP_FACTOR |
                        1U << ACCSPLIT_STEP_SOLVE;
    if (device)
        expected |= (1U << ACCSPLIT_STEP_SUBTREES | 1U << ACCSPLIT_STEP_UPDATE |
                     1U << ACCSPLIT_STEP_FACTOR | 1U << ACCSPLIT_STEP_RECEIVE)
                    << 16;
    assert_int_equal(kinds_seen & expected, expected);
}

static long reached_calls, failing_call;
static const struct device_ops *real_ops;

static accsplit_status fail_in_time(accsplit_status status, accsplit_error *failure)
{
    if (failure && reached_calls > failing_call)
        *failure = (accsplit_error){ACCSPLIT_DEVICE, "it broke"};
    return reached_calls > failing_call ? ACCSPLIT_DEVICE : status;
}

static accsplit_status failing_await(struct device *self, struct event *event,
                                     accsplit_error *failure)
{
    reached_calls++;
    return fail_in_time(real_ops->await(self, event, failure), failure);
}

static accsplit_status failing_wait(struct device *self, accsplit_error *failure)
{
    return fail_in_time(real_ops->wait(self, failure), failure);
}

static accsplit_status factor_by(accsplit_exec *exec, struct matrix *m, accsplit_plan_policy policy,
                                 void *values)
{
    accsplit_plan *plan;
    accsplit_cholesky *cholesky;
    accsplit_factored factored;
    assert_ok(accsplit_plan_make(models[1], &m->structure.arrays,
                                 &(accsplit_plan_options){.policy = policy}, &plan, &error));
    accsplit_status status = accsplit_cholesky_open(exec, plan, &cholesky, &error);
    if (!status)
        status = accsplit_cholesky_factor(
            cholesky, &(accsplit_factor){.values = values, .fill = fill, .context = m}, &factored,
            &error);
    accsplit_cholesky_close(cholesky);
    accsplit_plan_free(plan);
    return status;
}

TEST(a_failing_device_is_a_status_and_the_host_can_take_over)
{
    uint64_t random = 3;
    struct matrix m = matrix_new(&random, 'd', 12, 60);
    double *values = calloc((size_t)m.entries, sizeof *values);
    for (failing_call = 0; device && failing_call < 2; failing_call++) {
        struct device_ops ops = *(real_ops = device->ops);
        ops.await = failing_await;
        ops.wait = failing_wait;
        reached_calls = 0;
        device->ops = &ops;
        accsplit_exec *exec;
        assert_ok(executor_open(&(accsplit_exec_settings){.threads = 2}, &host.blas, device, NULL,
                                &exec, &error));
        assert_fails(factor_by(exec, &m, ACCSPLIT_PLAN_ACC, values), ACCSPLIT_DEVICE, "it broke");
        assert_fails(factor_by(exec, &m, ACCSPLIT_PLAN_ACC, values), ACCSPLIT_DEVICE, "it broke");
        assert_ok(factor_by(exec, &m, ACCSPLIT_PLAN_CPU, values));
        assert_columns_match(&m, values, m.order);
        accsplit_exec_close(exec);
        device->ops = real_ops;
    }
    accsplit_exec *exec;
    assert_ok(executor_open(&(accsplit_exec_settings){.type = 's'}, &host.blas, NULL, NULL, &exec,
                            &error));
    assert_fails(factor_by(exec, &m, ACCSPLIT_PLAN_CPU, values), ACCSPLIT_INVALID, "for type d");
    accsplit_exec_close(exec);
    free(values);
    matrix_free(&m);
}

int main(int argc, char **argv)
{
    struct device_name name;
    if (argc != 2 || device_name_parse(argv[1], &name, NULL))
        return 2;
    system_blas_find(&host);
    if (name.kind != DEVICE_NONE && device_open(name, &host.blas, NULL, &device, &error)) {
        printf("no %s: %s\n", argv[1], error.message);
        return device_traits_of(name).is_gpu && !environment("ACCSPLIT_TEST_NEEDS_GPU") ? SKIPPED
                                                                                        : 1;
    }
    slow_host_models(argv[1], models);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forests_of_small_supernodes_match_their_factor),
        cmocka_unit_test(wide_supernodes_that_are_cut_and_shared_match_their_factor),
        cmocka_unit_test(a_failing_device_is_a_status_and_the_host_can_take_over),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    for (int i = 0; i < COUNT(models); i++)
        accsplit_close(models[i]);
    if (device)
        device->ops->close(device);
    return failed;
}
