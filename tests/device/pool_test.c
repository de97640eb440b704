/* A pool's threads, as guests in a program. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device/device.h"
#include "tests/support/support.h"

enum { WORKERS = 3, PATIENCE_SECONDS = 60 };

static const struct blas no_blas;
static bool refuses_threads;

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *),
                   void *arg)
{
    __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
    return refuses_threads ? EAGAIN : next(thread, attr, routine, arg);
}

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    require(tasks, "no /proc");
    for (struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static struct device *open_pool(void)
{
    struct device *device;
    assert_ok(pool_open(WORKERS, NULL, &no_blas, &device, &error));
    return device;
}

/* Each worker takes a speck from a 1 of its own. */
static void queue_specks(struct device *device, double ones[WORKERS])
{
    static const double specks[WORKERS] = {1e-30, 1e-30, 1e-30};
    for (int i = 0; i < WORKERS; i++)
        ones[i] = 1;
    device->ops->subtract(device, ones, specks, WORKERS);
}

static void check_rounding(struct device *device)
{
    double results[3][WORKERS];
    for (int call = 0; call < 3; call++) {
        fesetround(call == 1 ? FE_DOWNWARD : FE_TONEAREST);
        queue_specks(device, results[call]);
    }
    assert_ok(device->ops->wait(device, &error));
    for (int call = 0; call < 3; call++)
        for (int i = 0; i < WORKERS; i++)
            assert_int_equal(results[call][i] < 1, call == 1);
}

TEST(each_call_is_rounded_as_its_caller_rounded_when_queueing_it)
{
    struct device *device = open_pool();
    check_rounding(device);
    device->ops->close(device);
}

TEST(idle_workers_end_and_the_work_is_done_whether_or_not_they_start_again)
{
    struct device *device = open_pool();
    int busy = count_threads();
    for (int naps = 0; count_threads() > busy - WORKERS; naps++) {
        require(naps < 20 * PATIENCE_SECONDS, "the workers stay");
        usleep(50000);
    }
    refuses_threads = true;
    for (int turn = 0; turn < 100; turn++)
        check_rounding(device);
    refuses_threads = false;
    assert_int_equal(count_threads(), busy - WORKERS);
    check_rounding(device);
    assert_int_equal(count_threads(), busy);
    device->ops->close(device);
}

static struct device *left_open;

static void close_at_exit(void)
{
    left_open->ops->close(left_open);
    _exit(0);
}

TEST(a_program_whose_main_thread_leaves_ends)
{
    pid_t child = fork();
    if (!child) {
        left_open = open_pool();
        atexit(close_at_exit);
        pthread_exit(NULL);
    }
    int status = -1;
    for (int naps = 0; !waitpid(child, &status, WNOHANG); naps++) {
        if (naps == 20 * PATIENCE_SECONDS)
            kill(child, SIGKILL);
        usleep(50000);
    }
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_is_rounded_as_its_caller_rounded_when_queueing_it),
        cmocka_unit_test(idle_workers_end_and_the_work_is_done_whether_or_not_they_start_again),
        cmocka_unit_test(a_program_whose_main_thread_leaves_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
