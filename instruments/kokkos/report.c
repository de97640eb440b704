/* Prints and stores a finished run. */
#include "instruments/kokkos/report.h"

#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "base/rank.h"
#include "db/locate.h"
#include "formats/message.h"
#include "instruments/kokkos/summary.h"

/* A copy that takes this many times its calibrated time is marked. */
static const double slow_ratio = 2;

static void print_heading(enum kind section)
{
    printf("\n%-9s %10s %12s %6s ", "kind", "count", "seconds", "share");
    if (section == KIND_REGION)
        printf("%15s %12s ", "outside_kernels", "uncovered");
    if (section == KIND_DIRECTION)
        printf("%14s %9s %12s %12s ", "bytes", "GB/s", "calibrated", "ratio");
    puts(" label");
}

static void print_copy_cells(const struct kokkos_row *row)
{
    printf("%14lld %9.3f ", (long long)row->bytes,
           row->seconds > 0 ? 1e-9 * (double)row->bytes / row->seconds : 0);
    double ratio = row->seconds / row->calibrated_seconds;
    if (isfinite(ratio))
        printf("%12.6g %7.2f %4s ", row->calibrated_seconds, ratio,
               ratio >= slow_ratio ? "slow" : "");
    else
        printf("%12s %7s %4s ", "-", "-", "");
}

static void print_row(void *context, enum kind kind, const struct kokkos_row *row)
{
    enum kind *last_section = context;
    enum kind section = (enum kind)clamp(kind, KIND_SCAN, KIND_DIRECTION);
    if (section != *last_section)
        print_heading(section);
    *last_section = section;
    printf("%-9s %10lld %12.6g %5.1f%% ", row->kind, (long long)row->count, row->seconds,
           100 * row->share);
    if (section == KIND_REGION)
        printf("%15.6g %12.6g ", row->outside_kernels_seconds, row->uncovered_seconds);
    if (section == KIND_DIRECTION)
        print_copy_cells(row);
    printf(" %*s", kind == KIND_COPY ? 2 : 2 * max_int(row->depth - 1, 0), "");
    put_plain(stdout, row->label);
    putchar('\n');
}

static void print_notes(const struct summary *s)
{
    const struct tracker *t = s->tracker;
    if (t->left_open || t->unmatched || t->untracked)
        printf("\nRanges: %lld left open and closed here, %lld ends without a beginning, %lld "
               "nested too deep to time\n",
               (long long)t->left_open, (long long)t->unmatched, (long long)t->untracked);
    if (s->model && !s->no_profile.status) {
        char note[3 * MODEL_TEXT];
        const char *mismatch = accsplit_describe(s->model, ACCSPLIT_FIELD_MISMATCH);
        TEXT_SET(note, "Calibrated times are from profile '%s' (%s)%s%s",
                 accsplit_describe(s->model, ACCSPLIT_FIELD_PROFILE),
                 accsplit_describe(s->model, ACCSPLIT_FIELD_DEVICE), *mismatch ? ", but " : "",
                 mismatch);
        putchar('\n');
        put_plain(stdout, note);
        putchar('\n');
    }
}

static void print(const struct summary *s)
{
    enum kind section = KINDS;
    flockfile(stdout);
    printf("\naccsplit ktimer: %.6g seconds, %.6g in kernels\n", s->tracker->wall_seconds,
           s->kernel_seconds);
    summary_walk(s, print_row, &section);
    print_notes(s);
    fflush(stdout);
    funlockfile(stdout);
}

struct storing {
    struct results results;
    struct kokkos_process process;
};

static void store_row(void *context, enum kind kind, const struct kokkos_row *row)
{
    (void)kind;
    struct storing *storing = context;
    results_add_kokkos(&storing->results, &storing->process, row);
}

/* Each rank of a job has a file of its own, so that none waits for another's lock. */
static accsplit_status store(const struct summary *s, const char *file, int rank,
                             accsplit_error *error)
{
    struct node node;
    char name[NODE_TEXT + 32];
    char path[PATH_MAX];
    node_identify(node_root(), &node);
    TEXT_SET(name, "%s.rank%d", node.host, rank);
    TRY(rank < 0 ? locate_file(file, path, NULL, error) : locate_own_file(file, name, path, error));
    struct storing storing = {
        .process = {.node = node.host,
                    .program = program_invocation_short_name,
                    .job = environment("SLURM_JOB_ID"),
                    .profile = accsplit_describe(s->model, ACCSPLIT_FIELD_PROFILE),
                    .rank = max_int(rank, 0),
                    .wall_seconds = s->tracker->wall_seconds}};
    results_begin_kokkos(&storing.results, path, print_waiting);
    summary_walk(s, store_row, &storing);
    return results_commit(&storing.results, error);
}

void report(const struct tracker *tracker)
{
    const char *file = environment("ACCSPLIT_KTIMER_DB");
    const int rank = rank_from_launcher();
    if (rank > 0 && !file)
        return;
    struct summary summary;
    accsplit_error error = {0};
    if (!summary_open(&summary, tracker)) {
        print_notice("ktimer: out of memory, so there is no report");
        return;
    }
    if (file)
        store(&summary, file, rank, &error);
    if (rank <= 0)
        print(&summary);
    if (error.status)
        print_notice("ktimer: the results are not stored in ACCSPLIT_KTIMER_DB: %s", error.message);
    else if (rank <= 0 && summary.no_profile.status)
        print_notice("ktimer: copies have no calibrated times: %s", summary.no_profile.message);
    summary_close(&summary);
}
