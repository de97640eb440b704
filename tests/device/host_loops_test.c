/* The fused update and the narrow TRSM against plain sums, for every type and every set of vector
 * instructions that this CPU has. Arrays are no larger than they must be, for the sanitizer. */
#include <complex.h>
#include <float.h>

#include "device/host/fused_update.h"
#include "device/host/narrow_trsm.h"
#include "model/tiling.h"
#include "tests/support/entries.h"

static void *random_entries(uint64_t *random, char type, int64_t count)
{
    void *values = malloc((size_t)count * type_bytes(type));
    require(values, "out of memory");
    for (int64_t i = 0; i < count; i++)
        set_entry(type, values, i, random_entry(random));
    return values;
}

static void *copy_entries(char type, const void *values, int64_t count)
{
    void *copy = malloc((size_t)count * type_bytes(type));
    require(copy, "out of memory");
    return memcpy(copy, values, (size_t)count * type_bytes(type));
}

static void assert_entry(char type, double complex value, double complex expected, int terms)
{
    require(cabs(value - expected) <=
                4 * terms * (type_is_single(type) ? FLT_EPSILON : DBL_EPSILON),
            "an entry of type %c is %g off", type, cabs(value - expected));
}

/* Copies each entry that was to change into `before`, which must then be the target. */
static void assert_updated(const struct fused_update *update, void *before, int64_t entries)
{
    const struct gemm_call *call = update->product;
    const char type = call->type;
    for (int64_t j = 0; j < call->n; j++)
        for (int64_t i = call->lower && j > update->row ? j : update->row; i < update->end_row;
             i++) {
            int64_t at = update->positions[update->rows[i]] +
                         (int64_t)(update->rows[j] - update->first_column) * update->ld;
            double complex expected = get_entry(type, before, at);
            for (int64_t p = 0; p < call->k; p++) {
                double complex b = get_entry(type, call->b, j + p * call->ldb);
                expected -= get_entry(type, call->a, i + p * call->lda) *
                            (call->trans_b == 'C' ? conj(b) : b);
            }
            assert_entry(type, get_entry(type, update->target, at), expected, call->k);
            set_entry(type, before, at, get_entry(type, update->target, at));
        }
    assert_memory_equal(before, update->target, (size_t)entries * type_bytes(type));
}

static void update_one(uint64_t seed, int m, int n, int k)
{
    enum { FIRST = 3 };
    uint64_t random = random_mix(seed);
    const char type = ALL_TYPES[seed % 4];
    const bool lower = random_below(&random, 3);
    const double gaps = random_below(&random, 3) * random_unit(&random) / 3;
    int32_t *rows = calloc((size_t)m, sizeof *rows);
    int32_t *positions = calloc(2 * (size_t)m + FIRST + 1, sizeof *positions);
    require(rows && positions, "out of memory");
    for (int i = 0, row = FIRST; i < m; i++, row++) {
        rows[i] = row += random_unit(&random) < gaps;
        positions[row] = row - FIRST;
    }
    const int ld = positions[rows[m - 1]] + 1;
    const int64_t entries = (int64_t)ld * (positions[rows[n - 1]] + 1);
    void *a = random_entries(&random, type, (int64_t)m * k);
    void *b = random_entries(&random, type, (int64_t)n * k);
    struct gemm_call call = {.type = type,
                             .trans_b = lower && type_is_complex(type) ? 'C' : 'T',
                             .lower = lower,
                             .m = m,
                             .n = n,
                             .k = k,
                             .a = a,
                             .b = b,
                             .lda = m,
                             .ldb = n};
    const int row = m > n && seed % 5 == 0 ? n + random_below(&random, m - n) : 0;
    struct fused_update update = {
        &call, row,       m,
        rows,  positions, random_entries(&random, type, entries),
        FIRST, ld,        aligned_alloc(WIDEST_VECTOR_BYTES, FUSED_SCRATCH_BYTES)};
    void *before = copy_entries(type, update.target, entries);
    fused_update_run(&update, (enum vector_set)(seed / 4 % (widest_vector_set() + 1)));
    assert_updated(&update, before, entries);
    void *const all[] = {rows, positions, a, b, before, update.target, update.scratch};
    for (int i = 0; i < COUNT(all); i++)
        free(all[i]);
}

TEST(a_fused_update_subtracts_its_product_and_touches_nothing_else)
{
    uint64_t random = 1;
    for (uint64_t seed = 0; seed < 360; seed++) {
        int n = 1 + random_below(&random, 30);
        int m = n + random_below(&random, 90);
        update_one(seed, m, n, 1 + random_below(&random, 20));
    }
    for (uint64_t seed = 0; seed < 12; seed++) {
        update_one(seed, 790, 530, 1);
        update_one(seed, 800, 5, FUSED_DEPTH);
    }
}

static void solve_one(uint64_t seed, int m, int n)
{
    uint64_t random = random_mix(seed);
    const char type = ALL_TYPES[seed % 4];
    const int ld = n + m;
    const int64_t entries = (int64_t)ld * n;
    char *panel = random_entries(&random, type, entries);
    for (int64_t j = 0; j < n; j++) {
        double complex turn = type_is_complex(type) ? cexp(7 * I * random_unit(&random)) : 1;
        set_entry(type, panel, j * (ld + 1), 3 * turn);
    }
    void *before = copy_entries(type, panel, entries);
    struct narrow_trsm call = {
        type, random_below(&random, 2), m, n, ld, panel, panel + (size_t)n * type_bytes(type)};
    narrow_trsm_run(&call, (enum vector_set)(seed / 4 % (widest_vector_set() + 1)));
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < ld; i++) {
            double complex sum = i < n ? get_entry(type, panel, i + j * ld) : 0;
            for (int64_t p = 0; i >= n && p <= j; p++) {
                double complex l = get_entry(type, panel, j + p * ld);
                sum += get_entry(type, panel, i + p * ld) * (call.conjugates ? conj(l) : l);
            }
            assert_entry(type, sum, get_entry(type, before, i + j * ld), i < n ? 0 : n);
        }
    free(panel);
    free(before);
}

TEST(a_narrow_trsm_solves_its_rows_and_keeps_the_triangle)
{
    uint64_t random = 2;
    for (uint64_t seed = 0; seed < 360; seed++) {
        int m = 1 + random_below(&random, 150);
        solve_one(seed, m, 1 + random_below(&random, SOLVE_STRIP));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fused_update_subtracts_its_product_and_touches_nothing_else),
        cmocka_unit_test(a_narrow_trsm_solves_its_rows_and_keeps_the_triangle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
