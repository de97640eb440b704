/* The check of a factor finds faults that are planted in the BLAS, and passes every right factor.
 */
#include <fenv.h>
#include <stdatomic.h>

#include "device/system_blas.h"
#include "exec/executor.h"
#include "tests/exec/sparse.h"
#include "tests/support/support.h"

static struct system_blas host;
static accsplit_model *models[4];

/* ---- A BLAS that goes wrong in one call ---- */

enum routine { GEMM, SYRK, TRSM, POTRF, ROUTINES };

static struct fault {
    enum { WRONG_ENTRY, CONJUGATION, REFUSED_PIVOT } kind;
    enum routine routine;
    char type;
    double size;
    int number; /* of the call, from 1 */
    atomic_int seen;
    bool is_planted;
} fault;

static double part_at(const void *values, int64_t at)
{
    return type_is_single(fault.type) ? ((const float *)values)[at] : ((const double *)values)[at];
}

static void set_part(void *values, int64_t at, double value)
{
    fault.is_planted |= fabs(value - part_at(values, at)) > fault.size / 2;
    if (type_is_single(fault.type))
        ((float *)values)[at] = (float)value;
    else
        ((double *)values)[at] = value;
}

/* The last row lies on or below the diagonal. */
static void spoil(enum routine routine, void *c, int m, int n, int ld)
{
    int64_t parts = type_is_complex(fault.type) ? 2 : 1;
    if (routine != fault.routine || atomic_fetch_add(&fault.seen, 1) + 1 != fault.number)
        return;
    if (fault.kind == WRONG_ENTRY)
        set_part(c, parts * (m - 1), part_at(c, parts * (m - 1)) + fault.size);
    for (int64_t j = 0; fault.kind == CONJUGATION && j < n; j++)
        for (int64_t i = j + 1; i < m; i++)
            set_part(c, 2 * (i + j * ld) + 1, -part_at(c, 2 * (i + j * ld) + 1));
}

static void faulty_gemm(const char *trans_a, const char *trans_b, const int *m, const int *n,
                        const int *k, const void *alpha, const void *a, const int *lda,
                        const void *b, const int *ldb, const void *beta, void *c, const int *ldc,
                        size_t first_length, size_t second_length)
{
    host.blas.gemm[type_index(fault.type)](trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta,
                                           c, ldc, first_length, second_length);
    spoil(GEMM, c, *m, *n, *ldc);
}

static void faulty_syrk(const char *triangle, const char *trans, const int *n, const int *k,
                        const void *alpha, const void *a, const int *lda, const void *beta, void *c,
                        const int *ldc, size_t first_length, size_t second_length)
{
    host.blas.syrk[type_index(fault.type)](triangle, trans, n, k, alpha, a, lda, beta, c, ldc,
                                           first_length, second_length);
    spoil(SYRK, c, *n, *n, *ldc);
}

static void faulty_trsm(const char *side, const char *triangle, const char *trans,
                        const char *diagonal, const int *m, const int *n, const void *alpha,
                        const void *a, const int *lda, void *b, const int *ldb, size_t first_length,
                        size_t second_length, size_t third_length, size_t fourth_length)
{
    host.blas.trsm[type_index(fault.type)](side, triangle, trans, diagonal, m, n, alpha, a, lda, b,
                                           ldb, first_length, second_length, third_length,
                                           fourth_length);
    spoil(TRSM, b, *m, *n, *ldb);
}

static void faulty_potrf(const char *triangle, const int *n, void *a, const int *lda, int *info,
                         size_t length)
{
    host.blas.potrf[type_index(fault.type)](triangle, n, a, lda, info, length);
    spoil(POTRF, a, *n, *n, *lda);
    if (fault.kind == REFUSED_PIVOT && fault.seen == fault.number && !fault.is_planted) {
        set_part(a, (type_is_complex(fault.type) ? 2 : 1) * (int64_t)(*n - 1) * (*lda + 1), -1);
        *info = *n;
    }
}

static accsplit_exec *open_faulty(char type, int threads)
{
    typedef void routine(void);
    accsplit_exec *exec;
    fault = (struct fault){.type = type};
    assert_ok(accsplit_exec_open(
        &(accsplit_exec_settings){.model = models[type_index(type)],
                                  .device = "none",
                                  .threads = threads,
                                  .blas = {(routine *)faulty_gemm, (routine *)faulty_syrk,
                                           (routine *)faulty_trsm, (routine *)faulty_potrf}},
        &exec, &error));
    return exec;
}

/* ---- Factoring ---- */

/* From the matrix; or with none, from values that hold it. */
static accsplit_status factor(accsplit_exec *exec, const struct hermitian *a,
                              const accsplit_matrix *matrix, accsplit_factored *factored)
{
    accsplit_factor storage = {.values = hermitian_values(a), .matrix = matrix};
    accsplit_status status =
        accsplit_exec_factor(exec, &a->structure->arrays, &storage, factored, &error);
    free(storage.values);
    return status;
}

/* Tries the fault in calls from the first to the last, and returns how often it took hold. */
static int plant_throughout(struct fault planted, const struct structure *structure, int tries,
                            int64_t bad_column)
{
    uint64_t random = 11;
    struct hermitian a =
        hermitian_new(&random, structure, (struct sparse_recipe){.type = planted.type});
    if (bad_column >= 0)
        a.entries[bad_column].value = -1;
    accsplit_matrix matrix = hermitian_matrix(&random, &a, random_form(&random));
    accsplit_exec *exec = open_faulty(planted.type, 1);
    accsplit_factored factored;
    fault = planted;
    assert_ok(factor(exec, &a, &matrix, &factored));
    assert_int_equal(factored.bad_column, bad_column);
    /* After a bad pivot, only the first calls are sure to be for the columns before it. */
    int calls = bad_column < 0 ? fault.seen : min_int(fault.seen, tries);
    int found = 0;
    for (int i = 0; i < tries; i++) {
        fault = planted;
        fault.number = 1 + (calls - 1) * i / (tries - 1);
        bool has_matrix = i % 2 || planted.kind == REFUSED_PIVOT;
        accsplit_status status = factor(exec, &a, has_matrix ? &matrix : NULL, &factored);
        require(!fault.is_planted || status == ACCSPLIT_WRONG_FACTOR,
                "type %c, call %d of %d of routine %d passed with %g of %g", planted.type,
                fault.number, calls, planted.routine, factored.check_error,
                factored.check_tolerance);
        found += fault.is_planted;
    }
    accsplit_exec_close(exec);
    matrix_arrays_free(&matrix);
    hermitian_free(&a);
    return found;
}

TEST(one_wrong_entry_is_found_in_any_routine)
{
    struct structure grid = grid_structure(10, 10, 10, 32);
    for (const char *type = ALL_TYPES; *type; type++)
        for (enum routine routine = 0; routine < ROUTINES; routine++) {
            struct fault planted = {WRONG_ENTRY, routine, *type,
                                    .size = type_is_single(*type) ? 1 : 1e-7};
            assert_int_equal(plant_throughout(planted, &grid, 6, -1), 6);
        }
    structure_free(&grid);
}

TEST(a_conjugated_result_is_found)
{
    struct structure grid = grid_structure(10, 10, 10, 32);
    for (const char *type = "cz"; *type; type++)
        for (enum routine routine = 0; routine < ROUTINES; routine++) {
            struct fault planted = {CONJUGATION, routine, *type, .size = *type == 'c' ? 0.1 : 1e-7};
            assert_true(plant_throughout(planted, &grid, 8, -1) > 0);
        }
    structure_free(&grid);
}

TEST(a_bad_pivot_and_the_columns_before_it_are_checked)
{
    struct structure grid = grid_structure(10, 10, 10, 32);
    for (const char *type = "dz"; *type; type++) {
        struct fault refusal = {REFUSED_PIVOT, POTRF, *type, .size = 0.1};
        assert_true(plant_throughout(refusal, &grid, 4, -1) > 0);
        struct fault entry = {WRONG_ENTRY, TRSM, *type, .size = 1e-6};
        assert_int_equal(plant_throughout(entry, &grid, 3, 990), 3);
    }
    structure_free(&grid);
}

/* ---- No false alarm ---- */

static double share_of_tolerance(uint64_t seed, const struct structure *structure)
{
    static const int roundings[] = {FE_TONEAREST, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD,
                                    FE_TOWARDZERO};
    uint64_t random = random_mix(seed);
    char type = ALL_TYPES[seed % 4];
    /* From well conditioned, through singular to working precision, to indefinite. */
    static const double margins[] = {1, 1e-3, 1e-7, 1e-13, 1e-17, -1e-3, -0.5};
    struct sparse_recipe recipe = {type, margins[seed % COUNT(margins)], random_below(&random, 3),
                                   seed % 3               ? 0
                                   : type_is_single(type) ? 12
                                                          : 120};
    struct hermitian a = hermitian_new(&random, structure, recipe);
    accsplit_matrix matrix = hermitian_matrix(&random, &a, random_form(&random));
    accsplit_exec *exec = open_faulty(type, 1 + (int)(seed % 3));
    accsplit_factored factored;
    fesetround(roundings[seed % COUNT(roundings)]);
    accsplit_status status = factor(exec, &a, random_below(&random, 3) ? &matrix : NULL, &factored);
    fesetround(FE_TONEAREST);
    require(!status, "seed %d: %s", (int)seed, error.message);
    accsplit_exec_close(exec);
    matrix_arrays_free(&matrix);
    hermitian_free(&a);
    return factored.check_error / factored.check_tolerance;
}

TEST(ill_conditioned_badly_scaled_and_single_precision_factors_pass_with_room_to_spare)
{
    uint64_t random = 5;
    struct structure structures[] = {
        grid_structure(10, 10, 10, 32),    grid_structure(40, 40, 1, 8),
        random_structure(&random, 30, 20), chain_structure(900, 900),
        random_structure(&random, 1, 300), chain_structure(1, 1)};
    for (int i = 0; i < COUNT(structures); i++) {
        for (uint64_t seed = 0; seed < 42; seed++)
            assert_between(share_of_tolerance(seed + 42 * (uint64_t)i, &structures[i]), 0, 0.5);
        structure_free(&structures[i]);
    }
}

TEST(a_matrix_that_is_not_finite_is_said_to_be_unchecked)
{
    uint64_t random = 2;
    struct structure grid = grid_structure(6, 6, 6, 8);
    accsplit_exec *exec = open_faulty('d', 2);
    for (int i = 0; i < 12; i++) {
        struct hermitian a = hermitian_new(&random, &grid, (struct sparse_recipe){.type = 'd'});
        a.entries[random_below(&random, (int)(i < 6 ? a.order : a.count))].value =
            i % 2 ? NAN : INFINITY;
        accsplit_matrix matrix = hermitian_matrix(&random, &a, random_form(&random));
        accsplit_factored factored;
        assert_ok(factor(exec, &a, &matrix, &factored));
        assert_true(isnan(factored.check_error));
        matrix_arrays_free(&matrix);
        hermitian_free(&a);
    }
    accsplit_exec_close(exec);
    structure_free(&grid);
}

int main(void)
{
    system_blas_find(&host);
    slow_host_models("none", models);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wrong_entry_is_found_in_any_routine),
        cmocka_unit_test(a_conjugated_result_is_found),
        cmocka_unit_test(a_bad_pivot_and_the_columns_before_it_are_checked),
        cmocka_unit_test(
            ill_conditioned_badly_scaled_and_single_precision_factors_pass_with_room_to_spare),
        cmocka_unit_test(a_matrix_that_is_not_finite_is_said_to_be_unchecked),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    for (int i = 0; i < COUNT(models); i++)
        accsplit_close(models[i]);
    return failed;
}
