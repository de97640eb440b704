/* The benchmarks. Each prints rows of a Markdown table: figure, target, measured, verdict. */
#ifndef TOOLS_BENCH_BENCH_H
#define TOOLS_BENCH_BENCH_H

#include "calibrate/timing.h"
#include "formats/sample_csv.h"
#include "tools/cli/common.h"

void bench_row(const char *figure, const char *target, bool met, const char *measured, ...)
    __attribute__((format(printf, 4, 5)));

/* Times two things in turns. Gives each one's median time, and the median of second over first. */
accsplit_status bench_pair(const struct timed pair[2], double seconds[2], double *ratio,
                           accsplit_error *error);

/* Each takes the arguments after its name. Profiles come from the environment. */
typedef accsplit_status benchmark(char **arguments, accsplit_error *error);
benchmark bench_speed, bench_count, bench_opening, bench_accuracy, bench_recorded_splits,
    bench_kernels, bench_submit, bench_scatter;

/* The driver for whole commands, which prints plain numbers for scripts/benchmark-common.sh. */
benchmark bench_turns, bench_ratio;

/* A disturbance for scripts/benchmarks.sh. It never returns. */
benchmark bench_halve;

#endif
