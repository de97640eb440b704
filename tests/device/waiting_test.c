/* How a waiting thread gives way, by a made-up clock and scheduler. */
#include <time.h>

#include "device/host/threads.h"
#include "tests/support/support.h"

static long long now_ns, yield_ns;
static int yields, naps;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_sched_yield(void);
long __wrap_syscall(long number, ...);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){now_ns / 1000000000, now_ns % 1000000000};
    return 0;
}

int __wrap_sched_yield(void)
{
    yields++;
    now_ns += yield_ns;
    return 0;
}

long __wrap_syscall(long number, ...)
{
    (void)number;
    naps++;
    now_ns += 50000;
    return 0;
}

static void wait_a_second(long long each_yield_ns)
{
    yield_ns = each_yield_ns;
    yields = naps = 0;
    unsigned turns = 0;
    for (long long end = now_ns + 1000000000; now_ns < end; now_ns += 1000)
        spin_turn(&turns);
}

TEST(a_thread_with_a_cpu_to_itself_never_sleeps)
{
    wait_a_second(500);
    assert_true(yields > 1000);
    assert_int_equal(naps, 0);
}

TEST(beside_a_busy_process_it_loses_few_time_slices_and_then_recovers)
{
    wait_a_second(3000000);
    assert_true(yields * yield_ns < 100000000);
    assert_true(naps > 1000);
    wait_a_second(500);
    wait_a_second(500);
    assert_int_equal(naps, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_with_a_cpu_to_itself_never_sleeps),
        cmocka_unit_test(beside_a_busy_process_it_loses_few_time_slices_and_then_recovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
