/* Solves with random triangles, against a plain product with them: both forms, every type, system
 * and set of vector instructions, on any number of threads. */
#include <complex.h>
#include <float.h>

#include "exec/plan/solver.h"
#include "tests/support/entries.h"
#include "tests/support/structures.h"

static accsplit_model *models[4];

/* A made-up factor, which is well conditioned. What no solve may read is NaN. */
struct made_factor {
    char type;
    int triangles;
    const struct structure *structure;
    int64_t order, *starts;
    int32_t *permutation, *pivot_rows;
    accsplit_factor factor;
};

static void *nans(size_t count, size_t bytes)
{
    void *memory = malloc(count * bytes + 1);
    require(memory, "out of memory");
    return memset(memory, -1, count * bytes);
}

static void shuffle_range(uint64_t *random, int32_t *items, int first, int end)
{
    for (int i = first; i < end; i++) {
        int other = first + random_below(random, i - first + 1);
        items[i] = items[other];
        items[other] = i;
    }
}

static void fill_triangles(uint64_t *random, const struct made_factor *f, int64_t node)
{
    const struct structure *s = f->structure;
    const int64_t height = s->start[node + 1] - s->start[node];
    const int64_t columns = (s->first[node + 1] - s->first[node]) * f->triangles;
    for (int64_t j = 0; j < columns; j++) {
        const int64_t diagonal = j / f->triangles;
        const int64_t top = f->starts[node] + j * height;
        double complex turn =
            f->triangles == 2 && type_is_complex(f->type) ? cexp(7 * I * random_unit(random)) : 1;
        set_entry(f->type, f->factor.values, top + diagonal, turn * (1 + random_unit(random)));
        for (int64_t i = diagonal + 1; i < height; i++)
            set_entry(f->type, f->factor.values, top + i, random_entry(random) / sqrt(height));
    }
}

/* With gaps, the supernodes lie in reverse. */
static struct made_factor factor_new(uint64_t *random, char type, int triangles,
                                     const struct structure *s, bool has_gaps)
{
    struct made_factor f = {type, triangles, s, .order = s->first[s->count]};
    f.starts = nans((size_t)s->count, sizeof *f.starts);
    f.permutation = nans((size_t)f.order, sizeof *f.permutation);
    f.pivot_rows = nans((size_t)f.order, sizeof *f.pivot_rows);
    shuffle_range(random, f.permutation, 0, (int)f.order);
    int64_t entries = 0;
    for (int64_t i = 0; i < s->count; i++) {
        int64_t node = has_gaps ? s->count - 1 - i : i;
        f.starts[node] = entries += has_gaps;
        entries += (s->first[node + 1] - s->first[node]) * (s->start[node + 1] - s->start[node]) *
                   triangles;
        shuffle_range(random, f.pivot_rows, (int)s->first[node], (int)s->first[node + 1]);
    }
    f.factor = (accsplit_factor){.values = nans((size_t)entries, type_bytes(type)),
                                 .value_starts = has_gaps ? f.starts : NULL,
                                 .pivot_rows = triangles == 2 ? f.pivot_rows : NULL};
    for (int64_t node = 0; node < s->count; node++)
        fill_triangles(random, &f, node);
    return f;
}

static void factor_free(struct made_factor *f)
{
    free(f->starts);
    free(f->permutation);
    free(f->pivot_rows);
    free(f->factor.values);
}

/* x = T x or T^T x, or the same with conj(T), for L with its rows exchanged or for U^T. */
static void multiply_by(const struct made_factor *f, int triangle, bool transposes, bool conjugates,
                        double complex *x)
{
    const struct structure *s = f->structure;
    double complex *y = calloc((size_t)f->order + 1, sizeof *y);
    require(y, "out of memory");
    for (int64_t node = 0; node < s->count; node++) {
        const int64_t *rows = s->rows + s->start[node];
        const int64_t height = s->start[node + 1] - s->start[node];
        const int64_t width = s->first[node + 1] - s->first[node];
        for (int64_t j = 0; j < width; j++)
            for (int64_t i = j; i < height; i++) {
                double complex entry =
                    get_entry(f->type, f->factor.values,
                              f->starts[node] + (j * f->triangles + triangle) * height + i);
                bool is_exchanged = f->triangles == 2 && triangle == 0 && i < width;
                int64_t row = is_exchanged ? f->pivot_rows[rows[i]] : rows[i];
                y[transposes ? rows[j] : row] +=
                    (conjugates ? conj(entry) : entry) * x[transposes ? row : rows[j]];
            }
    }
    memcpy(x, y, (size_t)f->order * sizeof *x);
    free(y);
}

static void assert_column_solves(const struct made_factor *f, const accsplit_system *system,
                                 const void *b, int64_t column)
{
    double complex *x = nans((size_t)f->order, sizeof *x);
    for (int64_t i = 0; i < f->order; i++)
        x[i] = get_entry(f->type, system->x,
                         column * system->ldx + (system->permutation ? f->permutation[i] : i));
    const bool is_lu = f->triangles == 2;
    const bool swaps = is_lu && system->transpose != ACCSPLIT_NO_TRANSPOSE;
    const bool conjugates =
        system->transpose == (is_lu ? ACCSPLIT_CONJUGATE_TRANSPOSE : ACCSPLIT_TRANSPOSE);
    if (system->substitution != ACCSPLIT_FORWARD_ONLY)
        multiply_by(f, is_lu && !swaps, true, is_lu == conjugates, x);
    if (system->substitution != ACCSPLIT_BACK_ONLY)
        multiply_by(f, swaps, false, conjugates, x);
    for (int64_t i = 0; i < f->order; i++) {
        int64_t at = column * system->ldb + (system->permutation ? f->permutation[i] : i);
        require(cabs(x[i] - get_entry(f->type, b, at)) <
                    100 * (type_is_single(f->type) ? FLT_EPSILON : DBL_EPSILON),
                "row %ld of column %ld is wrong, for type %c with %d triangles", (long)i,
                (long)column, f->type, f->triangles);
    }
    free(x);
}

static accsplit_plan *plan_for(char type, int triangles, const struct structure *s, int threads)
{
    accsplit_plan *plan;
    accsplit_plan_options options = {.policy = ACCSPLIT_PLAN_CPU, .threads = threads};
    accsplit_structure arrays = s->arrays;
    arrays.unsymmetric = triangles == 2;
    assert_ok(accsplit_plan_make(models[type_index(type)], &arrays, &options, &plan, &error));
    return plan;
}

static accsplit_exec *exec_for(char type, int threads)
{
    accsplit_exec *exec;
    assert_ok(accsplit_exec_open(
        &(accsplit_exec_settings){.type = type, .threads = threads, .device = "none"}, &exec,
        &error));
    return exec;
}

static accsplit_system random_system(uint64_t *random, const struct made_factor *f)
{
    static const int counts[] = {1, 1, 1, 1, 2, 7, 16, 32, 33, 70};
    accsplit_system system = {.columns = counts[random_below(random, COUNT(counts))]};
    system.ldb = f->order + random_below(random, 3);
    system.ldx = f->order + random_below(random, 3);
    system.transpose = (accsplit_transpose)random_below(random, 3);
    system.substitution = (accsplit_substitution)(random_below(random, 5) % 3);
    system.permutation = random_below(random, 3) ? f->permutation : NULL;
    void *b = nans((size_t)(system.columns * system.ldb), type_bytes(f->type));
    for (int64_t at = 0; at < system.columns * system.ldb; at++)
        if (at % system.ldb < f->order)
            set_entry(f->type, b, at, random_entry(random));
    system.b = b;
    system.x = nans((size_t)(system.columns * system.ldx), type_bytes(f->type));
    return system;
}

/* The calling thread alone, in place, gives the same bits, and leaves the gaps as they were. */
static void assert_same_in_place(const accsplit_plan *plan, const struct made_factor *f,
                                 accsplit_system system, enum vector_set vectors)
{
    const size_t entry = type_bytes(f->type);
    char *again = nans((size_t)(system.columns * system.ldx), entry);
    for (int64_t j = 0; j < system.columns; j++)
        memcpy(again + (size_t)(j * system.ldx) * entry,
               (const char *)system.b + (size_t)(j * system.ldb) * entry, (size_t)f->order * entry);
    const void *first = system.x;
    system.b = system.x = again;
    system.ldb = system.ldx;
    assert_ok(solver_run(NULL, plan, &f->factor, &system, vectors, &error));
    assert_memory_equal(first, again, (size_t)(system.columns * system.ldx) * entry);
    free(again);
}

/* What the last solves had. */
static int shared_supernodes, lower_strips, threaded_solves;

static void solve_one(uint64_t seed, struct structure structure)
{
    static const int teams[] = {2, 1, 3, 2, 8};
    uint64_t random = random_mix(seed);
    const char type = ALL_TYPES[seed % 4];
    const int triangles = 1 + (int)(seed / 4 % 2);
    const enum vector_set vectors = (enum vector_set)(seed / 8 % (widest_vector_set() + 1));
    const int threads = teams[seed % COUNT(teams)];
    struct made_factor f = factor_new(&random, type, triangles, &structure, seed % 3 == 0);
    accsplit_plan *plan = plan_for(type, triangles, &structure, threads);
    accsplit_exec *exec = exec_for(type, threads);
    for (int turn = 0; turn < 3; turn++) {
        accsplit_system system = random_system(&random, &f);
        assert_ok(solver_run(exec, plan, &f.factor, &system, vectors, &error));
        for (int64_t column = system.columns - 1; column >= 0; column -= 1 + column / 2)
            assert_column_solves(&f, &system, system.b, column);
        assert_same_in_place(plan, &f, system, vectors);
        threaded_solves += solve_schedule_threads(&plan->solves, system.columns, exec->threads) > 1;
        free((void *)system.b);
        free(system.x);
    }
    for (int i = 0; i < plan->solves.part_count; i++) {
        shared_supernodes += plan->solves.parts[i].diagonal_strips > 2;
        lower_strips += plan->solves.parts[i].lower_strips > 1;
    }
    accsplit_exec_close(exec);
    accsplit_plan_free(plan);
    factor_free(&f);
    structure_free(&structure);
}

TEST(forests_of_small_supernodes_are_solved)
{
    for (uint64_t seed = 0; seed < 72; seed++) {
        uint64_t random = seed + 1;
        solve_one(seed, seed % 9 == 8 ? chain_structure(300, 1 + (int)seed)
                                      : random_structure(&random, 1 + (int)seed, 14));
    }
}

TEST(large_supernodes_are_shared_among_threads)
{
    threaded_solves = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        uint64_t random = seed + 1;
        solve_one(seed, seed % 7 == 1 ? grid_structure(15, 15, 8, 12)
                                      : random_structure(&random, 3, 450));
    }
    assert_true(shared_supernodes > 10 && lower_strips > 5 && threaded_solves > 30);
}

TEST(the_price_follows_the_factor_the_columns_and_the_threads)
{
    struct structure small = grid_structure(12, 12, 12, 16);
    struct structure large = grid_structure(24, 24, 24, 16);
    struct structure chain = chain_structure(5000, 5000);
    accsplit_plan *plans[] = {plan_for('d', 1, &small, 1), plan_for('d', 1, &large, 1),
                              plan_for('d', 1, &large, 4), plan_for('d', 1, &chain, 4)};
    double one = accsplit_plan_solve_seconds(plans[1], 1);
    assert_between(one / accsplit_plan_solve_seconds(plans[0], 1), 8, 32);
    assert_between(one / accsplit_plan_solve_seconds(plans[2], 1), 2.5, 4);
    assert_between(accsplit_plan_solve_seconds(plans[1], 32) / one, 1.1, 32.1);
    assert_near(accsplit_plan_solve_seconds(plans[1], 320),
                10 * accsplit_plan_solve_seconds(plans[1], 32), 1e-6);
    assert_near(solve_seconds_about(models[1], 1, plans[1]->solves.load.entries, 24 * 24 * 24, 1),
                one, 0.3);
    assert_true(accsplit_plan_solve_seconds(plans[2], 0) == 0);
    assert_int_equal(solve_schedule_threads(&plans[3]->solves, 1, 4), 1);
    for (int i = 0; i < COUNT(plans); i++)
        accsplit_plan_free(plans[i]);
    structure_free(&small);
    structure_free(&large);
    structure_free(&chain);
}

TEST(a_wrong_system_is_refused_and_x_is_kept)
{
    uint64_t random = 5;
    struct structure structure = chain_structure(3, 3);
    struct made_factor f = factor_new(&random, 'd', 2, &structure, true);
    accsplit_plan *plan = plan_for('d', 2, &structure, 1);
    double x[8] = {1, 2, 3, 4, 5, 6, 7, 8};
#define REFUSED(words, ...)                                                                        \
    assert_fails(accsplit_plan_solve(NULL, plan, &f.factor,                                        \
                                     &(accsplit_system){2, .x = x, __VA_ARGS__}, &error),          \
                 ACCSPLIT_INVALID, words)
    REFUSED("needs B", .b = NULL);
    REFUSED("at least the order, 3", .b = x, .ldb = 2);
    REFUSED("another leading dimension", .b = x, .ldb = 4);
    REFUSED("unknown", .b = x, .transpose = 3);
    REFUSED("4 or 8 bytes", .b = x, .index_bytes = 2);
    REFUSED("entry 2 of the permutation is 1", .b = x, .permutation = (int32_t[]){1, 0, 1});
    REFUSED("entry 1 of the permutation is 3", .b = x, .permutation = (int64_t[]){1, 3, 2},
            .index_bytes = 8);
    f.starts[1] = -1;
    REFUSED("supernode 1 starts before", .b = x);
    f.pivot_rows[2] = 0;
    REFUSED("column 2 has pivot row 0", .b = x);
    f.factor.pivot_rows = NULL;
    REFUSED("needs its pivot rows", .b = x);
    for (int i = 0; i < COUNT(x); i++)
        assert_true(x[i] == i + 1);
    assert_ok(accsplit_plan_solve(NULL, plan, &f.factor, &(accsplit_system){0}, &error));
    accsplit_plan_free(plan);
    factor_free(&f);
    structure_free(&structure);
}

/* A slow host makes even these small factors worth sharing out. */
static int fit_models(void **state)
{
    (void)state;
    struct simulation costs = fast_link;
    costs.core_gflops = 0.5;
    for (int i = 0; i < COUNT(models); i++) {
        struct samples samples = {0};
        add_exact_samples(&samples, &costs, ALL_TYPES[i], 30);
        assert_ok(model_fit(&samples, ALL_TYPES[i], false, &models[i], &error));
        samples_free(&samples);
    }
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forests_of_small_supernodes_are_solved),
        cmocka_unit_test(large_supernodes_are_shared_among_threads),
        cmocka_unit_test(the_price_follows_the_factor_the_columns_and_the_threads),
        cmocka_unit_test(a_wrong_system_is_refused_and_x_is_kept),
    };
    int failed = cmocka_run_group_tests(tests, fit_models, NULL);
    for (int i = 0; i < COUNT(models); i++)
        accsplit_close(models[i]);
    return failed;
}
