/* What every back end must do. The argument names the device: pool:N or cuda:N. */
#include <complex.h>

#include "calibrate/workload/workload.h"
#include "device/system_blas.h"
#include "tests/support/support.h"

enum { SKIPPED = 77, ROOM = 4 << 20 };

static struct system_blas blas;
static struct device *device;

static void *on_device(const void *from, size_t bytes)
{
    void *memory = device->ops->allocate(device, MEMORY_DEVICE, bytes);
    require(memory, "no room on the device");
    struct copy_call copy = copy_of(memory, from, bytes);
    device->ops->send(device, 0, &copy);
    return memory;
}

static void fetch(void *to, void *memory, size_t bytes)
{
    struct copy_call copy = copy_of(to, memory, bytes);
    device->ops->receive(device, 0, &copy);
    assert_ok(device->ops->wait(device, &error));
    device->ops->release(device, MEMORY_DEVICE, memory);
}

TEST(copies_follow_their_pitches)
{
    char source[] = "abc-def-ghi-";
    char result[] = "...............";
    char *remote = on_device("123456789", 9);
    device->ops->send(device, 0, &(struct copy_call){remote, source, 3, 3, 3, 4});
    device->ops->receive(device, 0, &(struct copy_call){result, remote + 1, 2, 3, 5, 3});
    fetch(source, remote, 9);
    assert_string_equal(result, "bc...ef...hi...");
    assert_string_equal(source, "abcdefghihi-");
}

enum { LD = 9, CELLS = LD * LD };

static double complex operand(const double complex *matrix, char trans, int i, int j)
{
    double complex value = trans == 'N' ? matrix[i + LD * j] : matrix[j + LD * i];
    return trans == 'C' ? conj(value) : value;
}

TEST(gemm_matches_a_triple_loop_for_every_transpose)
{
    double complex a[CELLS];
    double complex b[CELLS];
    double complex c[CELLS];
    for (int i = 0; i < CELLS; i++) {
        a[i] = (i % 7 + (i % 3 - 1) * I);
        b[i] = (2 - i % 5 + (i % 4) * I);
    }
    for (int form = 0; form < 9; form++) {
        struct gemm_call call =
            gemm_product('z', 4 + form % 2 * 3, 5, 6, on_device(a, sizeof a), LD,
                         on_device(b, sizeof b), LD, on_device(a, sizeof a), LD);
        call.trans_a = "NTC"[form % 3];
        call.trans_b = "NTC"[form / 3];
        call.alpha[1] = 2;
        call.beta[0] = -3;
        device->ops->gemm(device, 0, &call);
        fetch(c, call.c, sizeof c);
        for (int cell = 0; cell < CELLS; cell++) {
            double complex sum = 0;
            for (int p = 0; p < call.k; p++)
                sum +=
                    operand(a, call.trans_a, cell % LD, p) * operand(b, call.trans_b, p, cell / LD);
            bool inside = cell % LD < call.m && cell / LD < call.n;
            assert_true(c[cell] == (inside ? (1 + (2) * I) * sum - 3 * a[cell] : a[cell]));
        }
        device->ops->release(device, MEMORY_DEVICE, (void *)call.a);
        device->ops->release(device, MEMORY_DEVICE, (void *)call.b);
    }
}

TEST(the_clock_times_queued_work)
{
    double y[] = {5, 7, 9};
    double *remote_y = on_device(y, sizeof y);
    double *remote_x = on_device((double[]){1, 2, 3}, sizeof y);
    double seconds = 0;
    assert_ok(device->ops->wait(device, &error));
    device->ops->range(device, "test");
    device->ops->clock_start(device);
    for (int i = 0; i < 1000; i++)
        device->ops->subtract(device, remote_y, remote_x, 3);
    device->ops->launch_empty(device);
    assert_ok(device->ops->clock_stop(device, &seconds, &error));
    device->ops->range(device, NULL);
    assert_true(seconds > 0);
    fetch(y, remote_y, sizeof y);
    device->ops->release(device, MEMORY_DEVICE, remote_x);
    assert_true(y[0] == -995 && y[1] == -1993 && y[2] == -2991);
}

TEST(no_room_is_not_a_failure)
{
    assert_null(device->ops->allocate(device, MEMORY_DEVICE, (size_t)1 << 50));
    device->ops->launch_empty(device);
    assert_ok(device->ops->wait(device, &error));
}

static struct machine *small_workload(const struct blas *host)
{
    struct buffer_sizes sizes = {0};
    struct machine *machine;
    for (int i = 0; i < SIDES * BUFFERS; i++)
        sizes.bytes[i / BUFFERS][i % BUFFERS] = ROOM;
    sizes.bytes[DEVICE][BUFFER_DEST] *= 16;
    assert_ok(workload_open(host, 2, device, &sizes, &machine, &error));
    return machine;
}

/* Full and triangular, every type, mode, end, split, scatter variant and number of streams comes
 * up. */
TEST(whole_updates_match_an_all_host_reference)
{
    const int32_t rows[] = {3, 3, 40, 41, 141};
    const int32_t tall[] = {1, 530};
    const int32_t cols[] = {1, 8, 8, 45, 47};
    struct machine *machine = small_workload(&blas.blas);
    int turn = 0;
    for (const char *type = ALL_TYPES; *type; type++) {
        assert_ok(machine->ops->use_type(machine, *type, &error));
        for (int i = 0; i < 48; i++, turn++) {
            accsplit_update update = {
                {turn % 7 ? rows : tall, turn % 7 ? 5 : 2, 0}, {cols, 5, 0}, 1 + turn % 11};
            bool triangular = i >= 24;
            const int32_t longer[] = {1, 8, 8, 45, 47, 90, 700};
            if (triangular)
                update.l = (accsplit_blocks){longer, 5 + turn % 3, 0};
            int blocks = i / 4 % 6;
            struct job job = job_of_update(
                *type, &update, i % 2,
                &(struct decision){{.acc_blocks = blocks, .host_threads = 1 + turn / 5 % 2},
                                   i / 2 % 2,
                                   triangular});
            for (enum kernel trial = CPU_SCATTER_TRIAL; trial < KERNELS; trial++) {
                const char *const *names = machine_variants(machine, trial);
                int place =
                    (kernel_has(trial, HAS_K) ? turn : turn / 2) % max_int(variant_count(names), 1);
                for (int c = 0; c < SHAPE_CLASSES; c++)
                    TEXT_SET(machine->choices.variant[trial - FIRST_TRIAL][c], "%s", names[place]);
            }
            assert_true(machine->ops->fits(machine, &job));
            assert_ok(machine->ops->check(machine, &job, &error));
        }
    }
    workload_close(machine);
}

static void skip_scatter(struct device *self, int stream, const struct destination *to,
                         const void *product, int ld)
{
    (void)self, (void)stream, (void)to, (void)product, (void)ld;
}

static void skip_gemm(struct device *self, int stream, const struct gemm_call *call)
{
    (void)self, (void)stream, (void)call;
}

TEST(a_kernel_that_gives_wrong_results_is_caught_before_it_is_timed)
{
    const struct device_ops *real = device->ops;
    for (int broken = 0; broken < 2; broken++) {
        struct device_ops ops = *real;
        ops.scatter_into = broken ? skip_scatter : ops.scatter_into;
        ops.update = NULL;
        ops.gemm = broken ? ops.gemm : skip_gemm;
        device->ops = &ops;
        struct machine *machine = small_workload(&blas.blas);
        accsplit_status status = machine->ops->use_type(machine, 'd', &error);
        workload_close(machine);
        device->ops = real;
        assert_int_equal(status, ACCSPLIT_DEVICE);
        assert_non_null(strstr(error.message, broken ? "acc_scatter_trial gave a wrong"
                                                     : "acc_gemm gave a wrong"));
    }
}

int main(int argc, char **argv)
{
    struct device_name name;
    if (argc != 2 || device_name_parse(argv[1], &name, NULL))
        return 2;
    system_blas_find(&blas);
    if (device_open(name, &blas.blas, NULL, &device, &error)) {
        printf("no %s: %s\n", argv[1], error.message);
        return device_traits_of(name).is_gpu && !environment("ACCSPLIT_TEST_NEEDS_GPU") ? SKIPPED
                                                                                        : 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_follow_their_pitches),
        cmocka_unit_test(gemm_matches_a_triple_loop_for_every_transpose),
        cmocka_unit_test(the_clock_times_queued_work),
        cmocka_unit_test(no_room_is_not_a_failure),
        cmocka_unit_test(whole_updates_match_an_all_host_reference),
        cmocka_unit_test(a_kernel_that_gives_wrong_results_is_caught_before_it_is_timed),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device->ops->close(device);
    return failed;
}
