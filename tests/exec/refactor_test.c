/* Repeated factorizations on the CUDA double: from the matrix's entries, and through graphs. */
#include "device/system_blas.h"
#include "exec/plan/runner.h"
#include "tests/device/cuda/double.h"
#include "tests/exec/sparse.h"
#include "tests/support/plan_machines.h"
#include "tests/support/support.h"

static struct system_blas host;
static struct device *device;
static accsplit_model *models[4];

struct repeated {
    uint64_t random;
    struct structure structure;
    struct hermitian a;
    size_t bytes; /* of the factor */
    accsplit_exec *exec;
    accsplit_plan *plans[2]; /* for the accelerator, and for the host */
    accsplit_cholesky *runs[2];
};

static void repeated_open(struct repeated *it, char type, accsplit_plan_options options,
                          int variant)
{
    it->structure = grid_structure(7, 7, variant ? 14 : 7, 6);
    it->a = hermitian_new(&it->random, &it->structure, (struct sparse_recipe){.type = type});
    it->bytes = (size_t)it->a.factor_entries * type_bytes(type);
    accsplit_exec_settings settings = {
        .type = type, .threads = 2, .device_bytes = options.device_bytes};
    assert_ok(executor_open(&settings, &host.blas, device, NULL, &it->exec, &error));
    it->exec->variants.batch = (unsigned char)variant;
    for (int i = 0; i < 2; i++, options.policy = ACCSPLIT_PLAN_CPU) {
        assert_ok(accsplit_plan_make(models[type_index(type)], &it->structure.arrays, &options,
                                     &it->plans[i], &error));
        assert_ok(accsplit_cholesky_open(it->exec, it->plans[i], &it->runs[i], &error));
    }
}

static void repeated_close(struct repeated *it)
{
    for (int i = 0; i < 2; i++) {
        accsplit_cholesky_close(it->runs[i]);
        accsplit_plan_free(it->plans[i]);
    }
    accsplit_exec_close(it->exec);
    hermitian_free(&it->a);
    structure_free(&it->structure);
}

/* Holds the factor to the host's, zeros included, and returns a checksum of its bits. The counts
 * are then this factorization's. */
static uint64_t factor_again(struct repeated *it, const accsplit_matrix *matrix)
{
    const char type = it->a.type;
    char *values[2];
    cuda_double.counts = (struct double_counts){0};
    for (int i = 0; i < 2; i++) {
        accsplit_factored factored;
        values[i] = hermitian_values(&it->a);
        if (matrix)
            memset(values[i], -1, it->bytes);
        assert_ok(accsplit_cholesky_factor(
            it->runs[i], &(accsplit_factor){.values = values[i], .matrix = matrix}, &factored,
            &error));
        assert_int_equal(factored.bad_column, -1);
        assert_true(i ? factored.acc_busy_seconds == 0 : factored.acc_busy_seconds > 0);
        assert_true(factored.acc_busy_seconds <= factored.seconds);
    }
    for (int64_t at = 0; at < it->a.factor_entries * (type_is_complex(type) ? 2 : 1); at++)
        require(fabs(real_at(type, values[0], at) - real_at(type, values[1], at)) <=
                    (type_is_single(type) ? 1e-4 : 1e-12),
                "number %ld is wrong", (long)at);
    uint64_t bits = checksum(values[0], it->bytes);
    free(values[0]);
    free(values[1]);
    return bits;
}

static accsplit_matrix any_matrix(struct repeated *it)
{
    return hermitian_matrix(&it->random, &it->a, random_form(&it->random));
}

static const accsplit_plan_options on_device = {.policy = ACCSPLIT_PLAN_ACC};

TEST(only_the_entries_go_over_and_graphs_repeat_the_bits_with_few_calls)
{
    for (int turn = 0; turn < 4; turn++) {
        struct repeated it = {.random = (uint64_t)turn};
        repeated_open(&it, ALL_TYPES[turn], on_device, BATCH_BY_TILES);
        accsplit_matrix matrix = any_matrix(&it);
        uint64_t bits = factor_again(&it, &matrix);
        long first_calls = cuda_double.counts.enqueued;
        assert_int_equal(cuda_double.counts.graphs, 0);
        assert_true(cuda_double.counts.link_bytes <=
                    it.bytes + (size_t)it.a.count * (type_bytes(it.a.type) + sizeof(int64_t)));
        for (int again = 0; again < 2; again++) {
            assert_true(factor_again(&it, &matrix) == bits);
            assert_int_equal(cuda_double.counts.enqueued, 1 + cuda_double.counts.graphs);
            assert_true(3 * cuda_double.counts.enqueued < first_calls);
        }
        matrix.shift = 2;
        assert_true(factor_again(&it, &matrix) != bits);
        matrix_arrays_free(&matrix);
        repeated_close(&it);
    }
}

TEST(graphs_follow_the_matrix_to_another_pattern_and_to_the_callers_own_values)
{
    for (int turn = 0; turn < 3; turn++) {
        struct repeated it = {.random = (uint64_t)turn};
        unsigned char sides[400];
        for (int s = 0; s < COUNT(sides); s++)
            sides[s] = (unsigned char)random_below(&it.random, 2);
        accsplit_plan_options options = {.sides = sides,
                                         .policy =
                                             turn == 1 ? ACCSPLIT_PLAN_FORCED : ACCSPLIT_PLAN_ACC,
                                         .device_bytes = turn == 2 ? 100000 : 0};
        repeated_open(&it, 'd', options, BATCH_BY_TILES);
        for (int round = 0; round < 3; round++) {
            it.a.count -= 7;
            accsplit_matrix matrix = any_matrix(&it);
            factor_again(&it, round ? NULL : &matrix);
            factor_again(&it, &matrix);
            assert_true(cuda_double.counts.graphs > 0);
            matrix_arrays_free(&matrix);
        }
        repeated_close(&it);
    }
}

TEST(a_column_without_a_diagonal_entry_gets_the_shift)
{
    struct repeated it = {0};
    repeated_open(&it, 'z', on_device, BATCH_BY_TILES);
    struct hermitian off_diagonal = it.a;
    off_diagonal.entries += it.a.order;
    off_diagonal.count -= it.a.order;
    accsplit_matrix matrix =
        hermitian_matrix(&it.random, &off_diagonal, (struct sparse_form){.index_bytes = 4});
    matrix.shift = 1000;
    factor_again(&it, &matrix);
    matrix_arrays_free(&matrix);
    repeated_close(&it);
}

TEST(batches_that_do_not_fit_on_the_device_are_read_from_pinned_memory)
{
    struct repeated it = {0};
    repeated_open(&it, 'd', on_device, BATCH_BY_TILES);
    accsplit_matrix matrix = any_matrix(&it);
    uint64_t bits = factor_again(&it, &matrix);
    size_t bytes = heap_rounded(it.runs[0]->device.memory.bytes);
    accsplit_cholesky_close(it.runs[0]);
    it.exec->device_heap.limit = bytes;
    assert_ok(accsplit_cholesky_open(it.exec, it.plans[0], &it.runs[0], &error));
    assert_ptr_equal(it.runs[0]->device.descriptors.heap, &it.exec->pinned_heap);
    assert_true(factor_again(&it, &matrix) == bits);
    matrix_arrays_free(&matrix);
    repeated_close(&it);
}

/* An entry's place weighs the most beside the smallest type. */
TEST(the_callers_own_values_go_over_as_a_list_if_they_are_sparse)
{
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        struct repeated it = {0};
        repeated_open(&it, is_sparse ? 'z' : 's', on_device, BATCH_BY_TILES);
        for (int again = 0; again < 3; again++, it.a.count -= again == 2) {
            factor_again(&it, NULL);
            assert_int_equal(cuda_double.counts.link_bytes <= it.bytes + it.bytes / 4, is_sparse);
        }
        repeated_close(&it);
    }
}

TEST(a_bad_pivot_spoils_no_graph)
{
    struct repeated it = {0};
    repeated_open(&it, 'd', on_device, BATCH_BY_TILES);
    accsplit_matrix good = any_matrix(&it);
    accsplit_matrix bad = good;
    bad.shift = -1e6;
    void *values = hermitian_values(&it.a);
    for (int round = 0; round < 3; round++) {
        accsplit_factored factored;
        assert_ok(accsplit_cholesky_factor(
            it.runs[0], &(accsplit_factor){.values = values, .matrix = &bad}, &factored, &error));
        assert_int_equal(factored.bad_column, 0);
        factor_again(&it, &good);
    }
    assert_true(cuda_double.counts.graphs > 0);
    free(values);
    matrix_arrays_free(&good);
    repeated_close(&it);
}

/* A fast GPU batches sources that are large enough for a grouped GEMM. */
TEST(what_cannot_be_captured_is_queued_call_by_call)
{
    accsplit_close(models[type_index('d')]);
    models[type_index('d')] = plan_machine_model(&plan_machines[LIKE_H200], true);
    for (int variant = 0; device->batch_variants[variant]; variant++) {
        struct repeated it = {0};
        repeated_open(&it, 'd', on_device, variant);
        accsplit_matrix matrix = any_matrix(&it);
        cuda_double.uncapturable = variant ? NULL : "Launch";
        uint64_t bits = factor_again(&it, &matrix);
        for (int again = 0; again < 2; again++) {
            assert_true(factor_again(&it, &matrix) == bits);
            assert_in_range(cuda_double.counts.graphs, 1, cuda_double.counts.enqueued - 2);
        }
        cuda_double.uncapturable = NULL;
        matrix_arrays_free(&matrix);
        repeated_close(&it);
    }
}

/* The second factorization makes every kind of call. Some of them may fail without harm. */
TEST(a_call_that_fails_gives_a_status_or_the_right_factor_and_nothing_leaks)
{
    struct device *kept = device;
    int statuses = 0;
    for (long call = 1, reached = 1; reached; call += 1 + call / 8) {
        int live = cuda_double.live_objects;
        struct repeated it = {0};
        assert_ok(accsplit_cuda_open(0, &device, &error));
        repeated_open(&it, 's', on_device, BATCH_BY_TILES);
        accsplit_matrix matrix = any_matrix(&it);
        accsplit_factor factor = {.values = hermitian_values(&it.a), .matrix = &matrix};
        accsplit_factored factored;
        cuda_double.sampling = 1;
        (void)accsplit_cholesky_factor(it.runs[0], &factor, &factored, NULL);
        cuda_double.sampling = 0;
        cuda_double.failing_call = cuda_double.calls + call;
        accsplit_status status = accsplit_cholesky_factor(it.runs[0], &factor, &factored, &error);
        reached = cuda_double.calls >= cuda_double.failing_call;
        cuda_double.failing_call = 0;
        require(status == ACCSPLIT_DEVICE || (!status && factored.bad_column < 0), "%s: %s",
                cuda_double.failed, error.message);
        statuses += status == ACCSPLIT_DEVICE;
        free(factor.values);
        matrix_arrays_free(&matrix);
        repeated_close(&it);
        device->ops->close(device);
        assert_int_equal(cuda_double.live_objects, live);
    }
    assert_true(statuses > 0);
    device = kept;
}

int main(void)
{
    system_blas_find(&host);
    if (accsplit_cuda_open(0, &device, &error))
        return 1;
    slow_host_models("cuda:0", models);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_entries_go_over_and_graphs_repeat_the_bits_with_few_calls),
        cmocka_unit_test(graphs_follow_the_matrix_to_another_pattern_and_to_the_callers_own_values),
        cmocka_unit_test(a_column_without_a_diagonal_entry_gets_the_shift),
        cmocka_unit_test(batches_that_do_not_fit_on_the_device_are_read_from_pinned_memory),
        cmocka_unit_test(the_callers_own_values_go_over_as_a_list_if_they_are_sparse),
        cmocka_unit_test(a_bad_pivot_spoils_no_graph),
        cmocka_unit_test(what_cannot_be_captured_is_queued_call_by_call),
        cmocka_unit_test(a_call_that_fails_gives_a_status_or_the_right_factor_and_nothing_leaks),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    for (int i = 0; i < COUNT(models); i++)
        accsplit_close(models[i]);
    device->ops->close(device);
    return failed;
}
