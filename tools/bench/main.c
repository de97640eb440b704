/* accsplit-bench: runs one benchmark. scripts/benchmarks.sh runs them all. */
#include <stdarg.h>

#include "tools/bench/bench.h"

static const struct {
    const char *name, *arguments;
    int count;
    benchmark *run;
} benchmarks[] = {
    {"speed", "", 0, bench_speed},
    {"count", "CASE ours|baseline CALLS", 3, bench_count},
    {"opening", "SAMPLES.csv SCRATCH.db", 2, bench_opening},
    {"accuracy", "KERNEL TRAIN.csv TEST.csv", 3, bench_accuracy},
    {"recorded-splits", "TRAIN.csv SPLITS.csv TRACE_FOLDER", 3, bench_recorded_splits},
    {"kernels", "DEVICE", 1, bench_kernels},
    {"submit", "", 0, bench_submit},
    {"scatter", "NAME ANALYSIS", 2, bench_scatter}};

void bench_row(const char *figure, const char *target, bool met, const char *measured, ...)
{
    printf("| %s | %s | ", figure, target);
    va_list arguments;
    va_start(arguments, measured);
    vprintf(measured, arguments);
    va_end(arguments);
    printf(" | %s |\n", met ? "met" : "**missed**");
}

accsplit_status bench_pair(const struct timed pair[2], double seconds[2], double *ratio,
                           accsplit_error *error)
{
    enum { TURNS = 31 };
    const struct timing_limits limits = {
        .batch_seconds = 5e-4, .most_seconds = 3e-3, .least_repeats = 3};
    double times[2][TURNS];
    double ratios[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < 2; i++) {
            struct timing timing;
            int which = (i + turn) % 2;
            TRY(timing_run(&pair[which], &limits, &timing, error));
            times[which][turn] = timing.seconds;
        }
        ratios[turn] = times[1][turn] / times[0][turn];
    }
    for (int i = 0; i < 2; i++)
        seconds[i] = quantile(times[i], TURNS, 0.5);
    *ratio = quantile(ratios, TURNS, 0.5);
    return ACCSPLIT_OK;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < COUNT(benchmarks) && argc > 1; i++) {
        if (strcmp(argv[1], benchmarks[i].name) != 0 || argc != benchmarks[i].count + 2)
            continue;
        accsplit_error error;
        if (benchmarks[i].run(argv + 2, &error) == ACCSPLIT_OK)
            return EXIT_DONE;
        print_message("%s", error.message);
        return EXIT_FAILED;
    }
    for (int i = 0; i < COUNT(benchmarks); i++)
        fprintf(stderr, "%s accsplit-bench %s %s\n", i ? "  or: " : "Usage:", benchmarks[i].name,
                benchmarks[i].arguments);
    return EXIT_USAGE;
}
