/* Groups a file's nodes by fingerprint, and finds those that are slower than their class. */
#include "db/census.h"

#include <stdlib.h>

#include "base/util.h"

/* Sizes that even a short calibration covers, and large enough to show a rate. */
static const struct {
    enum kernel kernel;
    accsplit_shape shape;
} probes[] = {{CPU_GEMM, {.m = 256, .n = 256, .k = 64}},
              {CPU_BLOCK_GEMM, {.m = 70, .n = 70, .k = 40}},
              {CPU_SCATTER, {.m = 70, .n = 70}},
              {ACC_GEMM, {.m = 512, .n = 512, .k = 64}},
              {ACC_SCATTER, {.m = 512, .n = 512}},
              {H2D, {.bytes = 1 << 21}},
              {D2H, {.bytes = 1 << 21}}};

/* A GPU's index and its link are left out, so that a GPU on half its lanes is still held against
 * its healthy twins. */
#define CLASS                                                                                      \
    "hardware_key, iif(device GLOB 'cuda*', 'cuda', device), gpu, threads, ranks_per_device, "     \
    "blas, driver, types"

/* The geometric mean at the probe, at half its size and at twice its size. */
static double probe_seconds(const accsplit_model *model, enum kernel kernel, accsplit_shape shape)
{
    double product = 1;
    for (int halves = 1; halves <= 4; halves *= 2) {
        accsplit_shape scaled = {.m = shape.m * halves / 2,
                                 .n = shape.n * halves / 2,
                                 .k = shape.k * halves / 2,
                                 .bytes = shape.bytes * halves * halves / 4};
        product *=
            kernel_smooth_seconds(&model->kernel[kernel], kernel, kernel_point(kernel, &scaled));
    }
    return cbrt(product);
}

static void time_member(struct db *db, struct member *member)
{
    struct profile profile;
    profile_read(db, member->id, &profile);
    if (!*profile.types)
        return;
    accsplit_model *model =
        profile_read_model(db, &profile, strchr(profile.types, 'd') ? 'd' : *profile.types);
    for (int i = 0; model && i < COUNT(probes); i++)
        if (model_has(model, probes[i].kernel))
            member->seconds[probes[i].kernel] =
                probe_seconds(model, probes[i].kernel, probes[i].shape);
    accsplit_close(model);
}

static void judge_class(struct member *members, size_t count, double *scratch)
{
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        size_t timed = 0;
        for (size_t i = 0; i < count; i++)
            if (members[i].seconds[kernel] > 0)
                scratch[timed++] = members[i].seconds[kernel];
        /* Of two, the faster is the yardstick. */
        double typical = quantile(scratch, timed, timed == 2 ? 0 : 0.5);
        for (struct member *m = members; timed && m < members + count; m++) {
            if (m->seconds[kernel] / typical > m->slowdown) {
                m->slowdown = m->seconds[kernel] / typical;
                m->kernel = kernel;
            }
        }
    }
}

static void list_members(struct db *db, struct census *census)
{
    /* Beside max(), SQLite takes the other columns from the row that has the maximum. */
    sqlite3_stmt *row = db_query(db,
                                 "SELECT id, dense_rank() OVER (ORDER BY " CLASS ") AS class, "
                                 "max(created) FROM profile GROUP BY " CLASS
                                 ", coalesce(node, name), gpu_uuid ORDER BY class, node, name",
                                 "");
    while (db_row(db, row)) {
        struct member *members =
            array_reserve(census->members, &census->capacity, census->count + 1, sizeof *members);
        if (!members) {
            db_check(db, SQLITE_NOMEM);
            continue;
        }
        census->members = members;
        members[census->count] = (struct member){.id = sqlite3_column_int64(row, 0),
                                                 .class_number = sqlite3_column_int(row, 1)};
        time_member(db, &members[census->count++]);
    }
}

void census_take(struct db *db, struct census *census)
{
    *census = (struct census){0};
    list_members(db, census);
    double *scratch = calloc(census->count + 1, sizeof *scratch);
    if (!scratch) {
        db_check(db, SQLITE_NOMEM);
        return;
    }
    struct member *members = census->members;
    for (size_t first = 0, end = 0; first < census->count; first = end) {
        while (end < census->count && members[end].class_number == members[first].class_number)
            end++;
        judge_class(members + first, end - first, scratch);
    }
    free(scratch);
}
