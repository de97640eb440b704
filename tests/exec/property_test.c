/* The executor against a triple loop, on the device that is named: random structures, splits,
 * memory limits, variants and orders of fetching. */
#include "device/host/scatter.h"
#include "device/system_blas.h"
#include "exec/executor.h"
#include "tests/exec/problem.h"

enum { SKIPPED = 77 };

static struct system_blas host;
static struct device *device; /* NULL for "none" */
static uint64_t offloaded, overflowed;

static accsplit_exec *random_executor(uint64_t *random, char type, size_t limit)
{
    accsplit_exec *exec = NULL;
    accsplit_exec_settings settings = {
        .type = type, .threads = 1 + random_below(random, 3), .device_bytes = limit};
    assert_ok(executor_open(&settings, &host.blas, device, NULL, &exec, &error));
    for (int i = 0; i < SHAPE_CLASSES; i++) {
        exec->variants.host[i] = (unsigned char)random_below(random, HOST_VARIANTS);
        exec->variants.pieces[i] = (unsigned char)random_below(random, 3);
        if (device)
            exec->variants.acc[i] =
                (unsigned char)random_below(random, variant_count(device->scatter_variants));
    }
    return exec;
}

static void submit_at_random(uint64_t *random, struct problem *problem, int update,
                             accsplit_exec *exec)
{
    accsplit_task *task = &problem->updates[update].task;
    task->mode = (accsplit_mode)random_below(random, 2);
    task->from_leading = random_below(random, 2);
    task->next_l_blocks = random_below(random, 2);
    task->next_u_blocks = random_below(random, 2);
    accsplit_split asked = {
        .acc_blocks = random_below(random, task->update.u.count - task->next_u_blocks + 1),
        .host_threads = random_below(random, 4)};
    accsplit_split made;
    task->split = &asked;
    assert_ok(problem_submit(problem, update, exec, &made));
    task->split = NULL;
    assert_between(made.acc_blocks, 0, device ? asked.acc_blocks : 0);
}

static void run_one(uint64_t seed, int widest)
{
    uint64_t random = random_mix(seed);
    char type = ALL_TYPES[seed % 4];
    accsplit_form form = seed / 4 % 2 ? ACCSPLIT_FORM_LU : (accsplit_form)(1 + seed / 8 % 3);
    struct problem *problem = problem_new(&random, type, form, widest, seed % 3 == 0);
    size_t whole = (size_t)problem->order * (size_t)problem->order * type_bytes(type);
    size_t limit =
        random_below(&random, 3) ? 0 : 1 + (size_t)(random_unit(&random) * 2 * (double)whole);
    accsplit_exec *exec = random_executor(&random, type, limit);
    problem_register(problem, exec);
    for (int update = 0; update < problem->update_count; update++) {
        submit_at_random(&random, problem, update, exec);
        for (int fetches = random_below(&random, 3); fetches > 0; fetches--) {
            accsplit_panel_kind kind = (accsplit_panel_kind)random_below(&random, 2);
            int s = random_below(&random, problem->supernodes);
            assert_ok(accsplit_exec_fetch(exec, kind, problem->first[s + 1] - 1, &error));
            problem_check_panel(problem, kind, s);
        }
    }
    assert_ok(accsplit_exec_finish(exec, &error));
    problem_check(problem);
    accsplit_exec_totals totals;
    accsplit_exec_report(exec, &totals);
    assert_true(limit == 0 || totals.peak_device_bytes <= limit);
    assert_true(limit != 0 || totals.overflowed == 0);
    offloaded += totals.offloaded;
    overflowed += totals.overflowed;
    accsplit_exec_close(exec);
    problem_free(problem);
}

TEST(small_blocks_match_a_triple_loop)
{
    for (uint64_t seed = 0; seed < 144; seed++)
        run_one(seed, seed % 5 ? 9 : 24);
    assert_true(!device || (offloaded > 100 && overflowed > 10));
}

TEST(updates_of_several_tiles_match_a_triple_loop)
{
    static const uint64_t seeds[] = {1, 5, 9, 12, 18, 21, 24, 35};
    for (int i = 0; i < COUNT(seeds); i++)
        run_one(seeds[i], 330);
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
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_blocks_match_a_triple_loop),
        cmocka_unit_test(updates_of_several_tiles_match_a_triple_loop),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (device)
        device->ops->close(device);
    return failed;
}
