/* The timing routine, on scripted times. */
#include "calibrate/timing.h"
#include "tests/support/support.h"

struct script {
    const double *times; /* of one call, for each run; the last goes on for ever */
    int count, runs, most_calls;
    double clock, overhead; /* what each call takes besides its time */
    char ranges[64];
};

static accsplit_status run(void *context, int calls, double *seconds, accsplit_error *failure)
{
    (void)failure;
    struct script *s = context;
    *seconds = calls * s->times[min_int(s->runs++, s->count - 1)];
    s->clock += *seconds + calls * s->overhead;
    s->most_calls = max_int(s->most_calls, calls);
    return ACCSPLIT_OK;
}

static void range(void *context, const char *name)
{
    struct script *s = context;
    TEXT_ADD(s->ranges, "%s%s", name ? "(" : ")", name ? name : "");
}

static double now(void *context)
{
    return ((struct script *)context)->clock;
}

static struct timing time_script(struct script *script, double most_seconds, bool loads_lazily)
{
    struct timing timing;
    assert_ok(timing_run(&(struct timed){run, range, now, script, "job", loads_lazily},
                         &(struct timing_limits){1e-4, most_seconds, 5}, &timing, &error));
    return timing;
}

TEST(a_steady_job_stops_once_it_settles)
{
    struct script script = {.times = (double[]){1e-3, 2e-4}, .count = 2};
    struct timing timing = time_script(&script, 1, false);
    assert_true(timing.seconds == 2e-4 && timing.spread == 0 && timing.repeats == 5);
    assert_string_equal(script.ranges, "(job(warm-up)(timed))");
}

TEST(a_noisy_job_goes_on_until_its_time_is_up_and_a_burst_does_not_end_it)
{
    struct script script = {.times = (double[]){1e-3, 9e-2, 1e-3, 2e-3, 3e-3, 4e-3, 5e-3, 6e-3},
                            .count = 8};
    struct timing timing = time_script(&script, 6.5e-3, false);
    assert_int_equal(timing.repeats, 7);
    assert_near(timing.seconds, 4e-3, 1e-9);
    assert_near(timing.spread, 0.5, 1e-9);
}

TEST(a_short_job_is_timed_in_batches)
{
    struct script script = {.times = (double[]){5e-6, 1e-7}, .count = 2};
    assert_near(time_script(&script, 1, false).seconds, 1e-7, 1e-9);
    assert_between(script.most_calls, 999, 1000);
}

TEST(a_job_that_takes_far_longer_than_it_reports_is_not_batched)
{
    struct script script = {.times = (double[]){1e-7}, .count = 1, .overhead = 1e-3};
    assert_near(time_script(&script, 1, false).seconds, 1e-7, 1e-9);
    assert_int_equal(script.most_calls, 1);
}

TEST(loading_a_gpu_kernel_is_never_taken_for_its_time)
{
    struct script script = {.times = (double[]){0.07, 1.9e-4}, .count = 2};
    assert_near(time_script(&script, 1e-3, true).seconds, 1.9e-4, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_job_stops_once_it_settles),
        cmocka_unit_test(a_noisy_job_goes_on_until_its_time_is_up_and_a_burst_does_not_end_it),
        cmocka_unit_test(a_short_job_is_timed_in_batches),
        cmocka_unit_test(a_job_that_takes_far_longer_than_it_reports_is_not_batched),
        cmocka_unit_test(loading_a_gpu_kernel_is_never_taken_for_its_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
