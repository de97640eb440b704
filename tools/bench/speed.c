/* The speed of estimates and splits through the drop-in library, beside upstream's method. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "tools/bench/baseline.h"
#include "tools/bench/bench.h"

enum { SHAPES = 256, MOST_TIMED_BLOCKS = 10000, K = 128 };

struct workload {
    bool is_baseline;
    int blocks; /* 0 for estimates */
    int k;
    mdwin_t tables;
    accsplit_shape shapes[SHAPES];
    Ublock_info_t u[MOST_TIMED_BLOCKS];
    Remain_info_t l[MOST_TIMED_BLOCKS];
    volatile double sink;
};

static const struct speed_case {
    const char *name, *figure;
    int blocks, widest, k;
    double least_ratio;
} cases[] = {{"estimate", "one `estimate_cpu_time` call", 0, 0, 0, 3},
             {"tiny", "an update too small to offload", 2, 7, 2, 0},
             {"split2", "tuned split, 2 × 2 blocks", 2, 256, K, 0},
             {"split16", "tuned split, 16 × 16 blocks", 16, 256, K, 10},
             {"split256", "tuned split, 256 × 256 blocks", 256, 96, K, 50},
             {"split1000", "", 1000, 3, K, 0},
             {"split10000", "", MOST_TIMED_BLOCKS, 3, K, 0}};

static struct workload *workload_of(const struct speed_case *c, bool is_baseline)
{
    struct workload *w = calloc(1, sizeof *w);
    if (!w)
        return NULL;
    uint64_t random = 1;
    w->is_baseline = is_baseline;
    w->blocks = c->blocks;
    w->k = c->k;
    baseline_fill(&w->tables);
    for (int i = 0; i < SHAPES; i++)
        w->shapes[i] = (accsplit_shape){.m = random_size(&random, 2, 10000),
                                        .n = random_size(&random, 2, 10000),
                                        .k = random_size(&random, 1, 256)};
    for (int i = 0, rows = 0, cols = 0; i < c->blocks; i++) {
        w->l[i].FullRow = rows += random_size(&random, 1 + c->widest / 8, c->widest);
        w->u[i].full_u_cols = cols += random_size(&random, 1 + c->widest / 8, c->widest);
    }
    return w;
}

static void call(struct workload *w, int calls)
{
    double sum = 0;
    int blocks = w->blocks;
    int m = blocks ? w->l[blocks - 1].FullRow : 0;
    const accsplit_shape *s = w->shapes;
    if (blocks && w->is_baseline)
        for (int i = 0; i < calls; i++)
            sum += baseline_split(&w->tables, w->u, blocks, w->l, blocks, w->k);
    else if (blocks)
        for (int i = 0; i < calls; i++)
            sum += tuned_partition(blocks, w->u, w->l, blocks, 0, m, w->k);
    else if (w->is_baseline)
        for (unsigned i = 0; i < (unsigned)calls; i++)
            sum += baseline_estimate(&w->tables, s[i % SHAPES].m, s[i % SHAPES].n, s[i % SHAPES].k);
    else
        for (unsigned i = 0; i < (unsigned)calls; i++)
            sum += estimate_cpu_time(s[i % SHAPES].m, s[i % SHAPES].n, s[i % SHAPES].k);
    w->sink = sum;
}

static accsplit_status run_workload(void *workload, int calls, double *seconds,
                                    accsplit_error *error)
{
    (void)error;
    double start = clock_seconds();
    call(workload, calls);
    *seconds = clock_seconds() - start;
    return ACCSPLIT_OK;
}

/* Without a profile that offloads, the drop-in would answer at once, and the figures mean nothing.
 */
static accsplit_status load(accsplit_error *error)
{
    mdwin_t tables;
    setenv("SUPERLU_MAX_BUFFER_SIZE", "2147483647", 1);
    LookUpTableInit(0);
    if (accsplit_superlu_tables(&tables) != 0 || !tables.communication_overlap)
        return FAIL(error, ACCSPLIT_NO_PROFILE,
                    "this benchmark needs a profile with an accelerator");
    return ACCSPLIT_OK;
}

static accsplit_status compare(const struct speed_case *first, const struct speed_case *second,
                               double seconds[2], double *ratio, accsplit_error *error)
{
    struct timed pair[] = {{.run = run_workload, .context = workload_of(first, false)},
                           {.run = run_workload, .context = workload_of(second, first == second)}};
    accsplit_status status = pair[0].context && pair[1].context
                                 ? bench_pair(pair, seconds, ratio, error)
                                 : FAIL_NO_MEMORY(error);
    free(pair[0].context);
    free(pair[1].context);
    return status;
}

accsplit_status bench_speed(char **arguments, accsplit_error *error)
{
    (void)arguments;
    double seconds[2];
    double ratio;
    TRY(load(error));
    for (const struct speed_case *c = cases; c < cases + COUNT(cases); c++) {
        if (c->least_ratio == 0)
            continue;
        char target[64];
        TEXT_SET(target, "%g × the baseline's speed", c->least_ratio);
        TRY(compare(c, c, seconds, &ratio, error));
        bench_row(c->figure, target, ratio >= c->least_ratio, "%.1f × (%.0f ns against %.0f)",
                  ratio, 1e9 * seconds[0], 1e9 * seconds[1]);
    }
    TRY(compare(&cases[COUNT(cases) - 2], &cases[COUNT(cases) - 1], seconds, &ratio, error));
    bench_row("tuned split, 10,000 blocks a side against 1,000", "linear: at most 12 × the time",
              ratio <= 12, "%.1f × (%.0f µs)", ratio, 1e6 * seconds[1]);
    return ACCSPLIT_OK;
}

/* For callgrind: the difference between two runs with different counts is the cost of the calls. */
accsplit_status bench_count(char **arguments, accsplit_error *error)
{
    int calls = 0;
    TRY(parse_int_size(arguments[2], "CALLS", &calls, error));
    TRY(load(error));
    for (const struct speed_case *c = cases; c < cases + COUNT(cases); c++) {
        if (strcmp(c->name, arguments[0]) != 0)
            continue;
        struct workload *w = workload_of(c, strcmp(arguments[1], "baseline") == 0);
        if (!w)
            return FAIL_NO_MEMORY(error);
        call(w, calls);
        free(w);
        return ACCSPLIT_OK;
    }
    return FAIL(error, ACCSPLIT_INVALID, "unknown case '%s'", arguments[0]);
}
