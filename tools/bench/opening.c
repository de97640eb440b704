/* The time and memory that opening a profile takes, beside 1,000 others in its file. */
#include <malloc.h>

#include "base/clock.h"
#include "db/edit.h"
#include "db/publish.h"
#include "tools/bench/bench.h"

enum { OTHERS = 1000, OPENS = 101 };

/* All have this node's hardware key, as on a cluster, so each must be looked at. The others get
 * the same tables but no samples, which opening never reads. */
static accsplit_status fill(const char *path, const struct samples *samples, accsplit_error *error)
{
    struct node node;
    struct publication publication = {.profile.device = "cuda:0", .samples = samples};
    node_identify(node_root(), &node);
    TEXT_SET(publication.profile.hardware_key, "%s", node.key);
    TRY(profile_publish(path, &publication, error));
    struct edit edit;
    edit_begin(&edit, path, NULL);
    for (int i = 0; i < OTHERS; i++) {
        struct profile other = publication.profile;
        TEXT_SET(other.name, "node%d", i);
        profile_insert(&edit.db, &other);
        db_run(&edit.db,
               "INSERT INTO fitted SELECT ?, type, part, checksum, floats FROM fitted "
               "WHERE profile_id = ?",
               "ll", other.id, publication.profile.id);
        db_run(&edit.db,
               "INSERT INTO fitted_kernel SELECT ?, type, kernel, samples, held_out, "
               "median_error, p95_error FROM fitted_kernel WHERE profile_id = ?",
               "ll", other.id, publication.profile.id);
    }
    return edit_commit(&edit, error);
}

static double heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

accsplit_status bench_opening(char **arguments, accsplit_error *error)
{
    struct samples samples = {0};
    accsplit_status status = samples_read(arguments[0], &samples, error);
    if (!status)
        status = fill(arguments[1], &samples, error);
    samples_free(&samples);
    TRY(status);
    double times[OPENS];
    double bytes = 0;
    for (int i = 0; i < OPENS; i++) {
        accsplit_model *model;
        malloc_trim(0); /* so that each open pays for its pages, as the first does */
        double before = heap_bytes();
        double start = clock_seconds();
        TRY(accsplit_open(&(accsplit_selection){.db = arguments[1]}, &model, error));
        times[i] = clock_seconds() - start;
        bytes = larger(bytes, heap_bytes() - before);
        accsplit_close(model);
    }
    double seconds = quantile(times, OPENS, 0.5);
    bench_row("opening a profile beside 1,000 others", "under 2 ms", seconds < 2e-3, "%.2f ms",
              1e3 * seconds);
    bench_row("memory of an open model", "under 1 MB", bytes < 1e6, "%.2f MB", 1e-6 * bytes);
    return ACCSPLIT_OK;
}
