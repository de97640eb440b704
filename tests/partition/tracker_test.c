/* The tracker on simulated machines, where a side becomes slow and recovers. A trace may be named
 * as the argument, in place of the example. */
#include "formats/trace.h"
#include "tests/support/support.h"

enum { MACHINES = 3, SETTLING = 3000, JUDGED = 4000 };

static accsplit_model *models[MACHINES];
static const char *trace_path;

static int fit_models(void **state)
{
    (void)state;
    struct simulation costs[MACHINES] = {fast_gpu_on_slow_link, weak_gpu_beside_many_cores,
                                         fast_link};
    for (int i = 0; i < MACHINES; i++)
        models[i] = calibrated_model(&costs[i], 2, NULL);
    return 0;
}

static int free_models(void **state)
{
    (void)state;
    for (int i = 0; i < MACHINES; i++)
        accsplit_close(models[i]);
    return 0;
}

/* A solver that goes through its updates again and again. */
struct solver {
    const accsplit_model *model;
    const accsplit_update *updates;
    size_t count, next;
    accsplit_tracker tracker;
    uint64_t random;
};

/* Returns the time taken over the best possible, where `truth` has the machine's real scales. */
static double run(struct solver *s, const accsplit_options *truth, size_t count)
{
    struct regret regret = {0};
    for (size_t i = 0; i < count; i++) {
        const accsplit_update *update = &s->updates[s->next++ % s->count];
        accsplit_options options = {.mode = truth->mode};
        accsplit_split chosen;
        accsplit_split real;
        accsplit_split best;
        accsplit_tracker_apply(&s->tracker, &options);
        assert_ok(accsplit_split_tuned(s->model, update, &options, &chosen));
        assert_ok(accsplit_split_at(s->model, update, truth, chosen.acc_blocks, &real));
        assert_ok(accsplit_split_tuned(s->model, update, truth, &best));
        assert_ok(accsplit_tracker_report(
            &s->tracker, &chosen, real.cpu_seconds * (0.95 + 0.1 * random_unit(&s->random)),
            real.acc_seconds * (0.95 + 0.1 * random_unit(&s->random))));
        regret.chosen += real.seconds;
        regret.best += best.seconds;
    }
    return regret_of(&regret);
}

static void assert_follows(const accsplit_update *updates, size_t count)
{
    const double slowdowns[] = {2, 10, 50};
    size_t judged = (JUDGED + count - 1) / count * count;
    for (int i = 0; i < MACHINES * 4 * COUNT(slowdowns); i++) {
        struct solver solver = {
            .model = models[i / 4 % MACHINES], .updates = updates, .count = count};
        const accsplit_options healthy = {.mode = i % 2};
        accsplit_options slowed = healthy;
        *(i / 2 % 2 ? &slowed.acc_scale : &slowed.cpu_scale) = slowdowns[i / 4 / MACHINES];
        run(&solver, &healthy, (size_t)random_mix((uint64_t)i) % count);
        for (int phase = 0; phase < 2; phase++) {
            run(&solver, phase ? &healthy : &slowed, SETTLING);
            double regret = run(&solver, phase ? &healthy : &slowed, judged);
            require(regret < 0.05, "case %d loses %.3f %s scales of %g and %g", i, regret,
                    phase ? "after" : "at", slowed.cpu_scale, slowed.acc_scale);
        }
    }
}

TEST(updates_of_one_size_stay_near_the_best)
{
    for (int32_t block = 16; block <= 1024; block *= 4) {
        const int32_t ends[] = {block, 2 * block, 3 * block, 4 * block};
        assert_follows(&(accsplit_update){{ends, 4, 0}, {ends, 4, 0}, 64}, 1);
    }
}

TEST(a_real_trace_stays_near_the_best)
{
    char example[PATH_MAX];
    struct trace trace;
    TEXT_SET(example, "%s/examples/data/bcsstk33.trace", getenv("SOURCE"));
    assert_ok(trace_read(trace_path ? trace_path : example, &trace, &error));
    assert_follows(trace.updates, trace.count);
    trace_free(&trace);
}

TEST(slow_launches_are_not_taken_for_a_slow_host)
{
    const int32_t ends[] = {2000, 4000};
    const accsplit_update update = {{ends, 2, 0}, {ends, 2, 0}, 256};
    accsplit_tracker tracker = {0};
    for (int i = 0; i < 1000; i++) {
        accsplit_options options = {0};
        accsplit_split split;
        accsplit_tracker_apply(&tracker, &options);
        assert_ok(i % 2 ? accsplit_split_tuned(models[2], &update, &options, &split)
                        : accsplit_split_fixed(models[2], &update, &options, 0, &split));
        assert_int_equal(split.acc_blocks, 2);
        assert_ok(
            accsplit_tracker_report(&tracker, &split, 3 * split.cpu_seconds, split.acc_seconds));
    }
    assert_false(accsplit_tracker_drift(&tracker, NULL, NULL));
}

TEST(one_burst_moves_a_scale_little_and_late_reports_do_not_overshoot)
{
    const accsplit_split split = {.acc_blocks = 1, .acc_seconds = 1e-3};
    accsplit_tracker tracker = {0};
    double scale;
    assert_ok(accsplit_tracker_report(&tracker, &split, 0, 0.1));
    assert_false(accsplit_tracker_drift(&tracker, NULL, NULL));
    for (int late = 0; late < 20; late++)
        assert_ok(accsplit_tracker_report_with(&tracker, NULL, &split, 0, 4e-3));
    assert_true(accsplit_tracker_drift(&tracker, NULL, &scale));
    assert_near(scale, 4, 0.01);
}

int main(int argc, char **argv)
{
    trace_path = argc > 1 ? argv[1] : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_of_one_size_stay_near_the_best),
        cmocka_unit_test(a_real_trace_stays_near_the_best),
        cmocka_unit_test(slow_launches_are_not_taken_for_a_slow_host),
        cmocka_unit_test(one_burst_moves_a_scale_little_and_late_reports_do_not_overshoot),
    };
    return cmocka_run_group_tests(tests, fit_models, free_models);
}
