/* The check of a factor finds faults that are planted in the CUDA double. */
#include "device/system_blas.h"
#include "exec/executor.h"
#include "model/model.h"
#include "tests/device/cuda/double.h"
#include "tests/exec/sparse.h"
#include "tests/support/support.h"

/* The first takes a call of cuBLAS for each small update, and the second batches them. */
static accsplit_model *models[4], *fast_models[4];

/* By a new executor, since a graph would repeat the calls of its first run. */
static accsplit_status factor_with(struct double_fault fault, const accsplit_plan *plan,
                                   const accsplit_factor *factor)
{
    accsplit_exec *exec;
    accsplit_cholesky *run;
    accsplit_factored factored;
    assert_ok(accsplit_exec_open(
        &(accsplit_exec_settings){.type = fault.type, .device = "cuda:0", .threads = 1}, &exec,
        &error));
    assert_ok(accsplit_cholesky_open(exec, plan, &run, &error));
    cuda_double.fault = fault;
    accsplit_status status = accsplit_cholesky_factor(run, factor, &factored, &error);
    assert_true(status || factored.bad_column < 0);
    accsplit_cholesky_close(run);
    accsplit_exec_close(exec);
    return status;
}

/* On and below the diagonal. */
static double largest_difference(const struct hermitian *a, const double *one, const double *other)
{
    const struct structure *s = a->structure;
    int64_t parts = type_is_complex(a->type) ? 2 : 1;
    double largest = 0;
    for (int64_t node = 0, at = 0; node < s->count; node++)
        for (int64_t j = 0; j < s->first[node + 1] - s->first[node]; j++)
            for (int64_t i = 0; i < parts * (s->start[node + 1] - s->start[node]); i++, at++)
                largest = i < parts * j ? largest : larger(largest, fabs(one[at] - other[at]));
    return largest;
}

/* A fault may fall on an entry that nothing reads. Every other must be found, and some are. */
static void plant_in(const accsplit_model *model, enum double_fault_kind kind,
                     const char *const *calls)
{
    const char type = model->type;
    uint64_t random = 4;
    struct structure grid = grid_structure(9, 9, 7, 24);
    struct hermitian a = hermitian_new(&random, &grid, (struct sparse_recipe){.type = type});
    accsplit_matrix matrix = hermitian_matrix(&random, &a, random_form(&random));
    accsplit_plan *plan;
    assert_ok(accsplit_plan_make(
        model, &grid.arrays, &(accsplit_plan_options){.policy = ACCSPLIT_PLAN_ACC, .threads = 1},
        &plan, &error));
    accsplit_factor right = {.values = hermitian_values(&a), .matrix = &matrix};
    accsplit_factor tried = {.values = hermitian_values(&a), .matrix = &matrix};
    for (; *calls; calls++) {
        struct double_fault fault = {.kind = kind, .type = type, .size = 1e-6, .call = *calls};
        assert_ok(factor_with(fault, plan, &right));
        long seen = cuda_double.fault.seen;
        int found = 0;
        for (int trial = 0; trial < 8 && found < 2; trial++) {
            fault.number =
                1 + (trial % 2 ? seen - 1 : random_below(&random, max_int((int)seen, 1)));
            accsplit_status status = factor_with(fault, plan, &tried);
            found += status == ACCSPLIT_WRONG_FACTOR;
            require(status || largest_difference(&a, right.values, tried.values) < 1e-9,
                    "a fault in call %ld of %s passed", fault.number, *calls);
        }
        require(found > 0, "no fault was found in the %ld calls of %s", seen, *calls);
    }
    free(right.values);
    free(tried.values);
    accsplit_plan_free(plan);
    matrix_arrays_free(&matrix);
    hermitian_free(&a);
    structure_free(&grid);
}

TEST(one_wrong_entry_on_the_accelerator_is_found)
{
    plant_in(models[type_index('d')], FAULT_ENTRY, (const char *[]){"syrk", "trsm", "potrf", NULL});
    plant_in(fast_models[type_index('d')], FAULT_ENTRY,
             (const char *[]){"batch_tiles", "batch_factor", NULL});
}

TEST(a_conjugation_on_the_accelerator_is_found)
{
    plant_in(models[type_index('z')], FAULT_CONJUGATE,
             (const char *[]){"herk", "trsm", "potrf", NULL});
    plant_in(fast_models[type_index('z')], FAULT_CONJUGATE,
             (const char *[]){"batch_tiles", "batch_factor", NULL});
}

int main(void)
{
    system_blas_find(&(struct system_blas){0});
    slow_host_models("cuda:0", models);
    models_of(&fast_link, "cuda:0", fast_models);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wrong_entry_on_the_accelerator_is_found),
        cmocka_unit_test(a_conjugation_on_the_accelerator_is_found),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    for (int i = 0; i < COUNT(models); i++) {
        accsplit_close(models[i]);
        accsplit_close(fast_models[i]);
    }
    return failed;
}
