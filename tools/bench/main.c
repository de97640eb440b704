/* accsplit-bench: runs one benchmark. scripts/benchmarks.sh runs them all. */
#include <stdarg.h>

#include "evaluate/turns/turns.h"
#include "tools/bench/bench.h"

static const struct {
    const char *name, *arguments;
    int count; /* the least, if they end in dots */
    benchmark *run;
} benchmarks[] = {
    {"turns", "ROUNDS NAME=COMMAND...", 2, bench_turns},
    {"ratio", "RUNS NAME[,NAME] NUMBER NAME[,NAME] NUMBER", 5, bench_ratio},
    {"halve", "", 0, bench_halve},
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

enum { PAIR_ROUNDS = 31 };

struct pair_turns {
    const struct timed *pair;
    double seconds[2][PAIR_ROUNDS];
};

static accsplit_status time_one_of_pair(void *context, int way, int round, accsplit_error *error)
{
    struct pair_turns *turns = context;
    const struct timing_limits limits = {
        .batch_seconds = 5e-4, .most_seconds = 3e-3, .least_repeats = 3};
    struct timing timing;
    TRY(timing_run(&turns->pair[way], &limits, &timing, error));
    turns->seconds[way][round] = timing.seconds;
    return ACCSPLIT_OK;
}

accsplit_status bench_pair(const struct timed pair[2], double seconds[2], double *ratio,
                           accsplit_error *error)
{
    struct pair_turns turns = {.pair = pair};
    TRY(turns_take(2, PAIR_ROUNDS, time_one_of_pair, &turns, error));
    for (int i = 0; i < 2; i++)
        seconds[i] = turns_median(turns.seconds[i], PAIR_ROUNDS).median;
    *ratio = turns_ratio(turns.seconds[1], turns.seconds[0], PAIR_ROUNDS).median;
    return ACCSPLIT_OK;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < COUNT(benchmarks) && argc > 1; i++) {
        int more = argc - 2 - benchmarks[i].count;
        if (strcmp(argv[1], benchmarks[i].name) != 0 || more < 0 ||
            (more && !strstr(benchmarks[i].arguments, "...")))
            continue;
        accsplit_error error;
        if (benchmarks[i].run(argv + 2, &error) == ACCSPLIT_OK)
            return EXIT_DONE;
        print_notice("%s", error.message);
        return EXIT_FAILED;
    }
    for (int i = 0; i < COUNT(benchmarks); i++)
        fprintf(stderr, "%s accsplit-bench %s %s\n", i ? "  or: " : "Usage:", benchmarks[i].name,
                benchmarks[i].arguments);
    return EXIT_USAGE;
}
