/* Reading and writing a profile's samples, and the traits of the device that they timed. */
#include "base/error.h"
#include "base/local_device.h"
#include "base/util.h"
#include "db/profile.h"

#define COLUMNS                                                                                    \
    "kernel, type, threads, m, n, k, block, bytes, l_blocks, u_blocks, acc_blocks, acc_cols, "     \
    "variant, seconds, spread, repeats"

/* A row of `fitted` that no model reads. Profiles without it are taken as they are. */
#define CHECKSUM_ROW "type = '' AND part = 'samples'"
/* Another, whose bytes are the traits' text. */
#define TRAITS_ROW "type = '' AND part = 'traits'"

static sqlite3_stmt *select_samples(struct db *db, int64_t id)
{
    return db_query(db, "SELECT " COLUMNS " FROM sample WHERE profile_id = ? ORDER BY seq", "l",
                    id);
}

/* It goes by the stored cells, so that it holds whatever the layout of a sample in memory. */
static int64_t samples_checksum(struct db *db, int64_t id)
{
    uint64_t sum = 0;
    for (sqlite3_stmt *row = select_samples(db, id); db_row(db, row);)
        for (int column = 0; column < sqlite3_column_count(row); column++) {
            const char *text =
                sqlite3_column_type(row, column) == SQLITE_TEXT ? db_text(row, column) : "";
            double number = *text ? 0 : sqlite3_column_double(row, column);
            const uint64_t words[] = {sum, checksum(text, strlen(text)),
                                      checksum(&number, sizeof number)};
            sum = checksum(words, sizeof words);
        }
    return (int64_t)(sum >> 1);
}

static int64_t traits_checksum(const char *text)
{
    return (int64_t)(checksum(text, strlen(text)) >> 1);
}

void profile_insert_samples(struct db *db, int64_t id, const struct samples *samples)
{
    /* A split's zeros and a measured spread of zero are values; other zeros are empty cells. */
    sqlite3_stmt *insert = db_query(db,
                                    "INSERT INTO sample (profile_id, seq, " COLUMNS
                                    ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, "
                                    "?, ?, ?, ?, iif(?12, ?13, NULL), iif(?12, ?14, NULL), ?, ?, "
                                    "iif(?17 OR ?18 > 1, ?17, NULL), ?)",
                                    "");
    struct sample_walk walk = {.samples = samples};
    for (int64_t seq = 0; sample_walk_next(&walk) && !db->error.status; seq++) {
        const struct sample *s = walk.cells;
        db_repeat(db, insert, "lltTIIIIILIIiiTrrI", id, seq, walk.kernel, (char[]){s->type, '\0'},
                  s->threads, s->shape.m, s->shape.n, s->shape.k, s->shape.block, s->shape.bytes,
                  s->l_blocks, s->u_blocks, s->acc_blocks, s->acc_cols, s->variant, s->seconds,
                  s->spread, s->repeats);
    }
    sqlite3_finalize(insert);
    db_run(db, "INSERT INTO fitted VALUES (?, '', 'samples', ?, x'')", "ll", id,
           samples_checksum(db, id));
    if (*samples->traits.text)
        db_run(db, "INSERT INTO fitted VALUES (?, '', 'traits', ?, CAST(? AS BLOB))", "llt", id,
               traits_checksum(samples->traits.text), samples->traits.text);
}

static accsplit_status read_sample(sqlite3_stmt *row, struct samples *samples,
                                   accsplit_error *error)
{
    struct sample sample = {.type = *db_text(row, 1),
                            .threads = sqlite3_column_int(row, 2),
                            .shape = {.m = sqlite3_column_int(row, 3),
                                      .n = sqlite3_column_int(row, 4),
                                      .k = sqlite3_column_int(row, 5),
                                      .block = sqlite3_column_int(row, 6),
                                      .bytes = sqlite3_column_int64(row, 7)},
                            .l_blocks = sqlite3_column_int(row, 8),
                            .u_blocks = sqlite3_column_int(row, 9),
                            .acc_blocks = sqlite3_column_int(row, 10),
                            .acc_cols = sqlite3_column_int(row, 11),
                            .seconds = sqlite3_column_double(row, 13),
                            .spread = sqlite3_column_double(row, 14),
                            .repeats = sqlite3_column_int(row, 15)};
    TRY(variant_read(db_text(row, 12), sample.variant, error));
    return samples_add_stored(samples, db_text(row, 0), &sample, error);
}

static void read_sample_rows(struct db *db, int64_t id, struct samples *samples)
{
    sqlite3_stmt *row = select_samples(db, id);
    while (db_row(db, row)) {
        accsplit_error error;
        accsplit_status status = read_sample(row, samples, &error);
        if (status == ACCSPLIT_NO_MEMORY)
            db_check(db, SQLITE_NOMEM);
        else if (status)
            db_damaged(db, error.message);
    }
    if (db_run(db, "SELECT checksum != ?2 FROM fitted WHERE profile_id = ?1 AND " CHECKSUM_ROW,
               "ll", id, samples_checksum(db, id)))
        db_damaged(db, "the samples of a profile fail their checksum");
}

void profile_read_samples(struct db *db, int64_t id, struct samples *samples)
{
    read_sample_rows(db, id, samples);
    samples->traits = profile_read_traits(db, id);
}

static double best_rate(const struct samples *samples, enum kernel kernel)
{
    double best = 0;
    for (const struct sample *s = samples->items; s < samples->items + samples->count; s++)
        if (s->kernel == kernel)
            best =
                larger(best, gemm_flops(s->type, s->shape.m, s->shape.n, s->shape.k) / s->seconds);
    return best;
}

/* Only a calibration has all the other kernels, and it times pinning on every GPU. A pool's worker
 * is as fast as one of the host's threads, which gives their number. */
static struct device_traits traits_of_samples(const struct samples *samples)
{
    bool has[KERNELS] = {false};
    for (size_t i = 0; i < samples->count; i++)
        has[samples->items[i].kernel] = true;
    struct device_traits traits = device_traits_of(device_name_of_gpu(0));
    if (!has[ACC_GEMM] && !has[ACC_SCATTER])
        return (struct device_traits){0};
    if (!has[ACC_PIN] && has[ACC_CONTEXT] && has[ACC_LAUNCH] && has[ACC_SYNC] &&
        has[H2D_PAGEABLE] && has[CPU_WAKE] && has[CPU_BLOCK_GEMM]) {
        double workers = best_rate(samples, ACC_GEMM) / best_rate(samples, CPU_BLOCK_GEMM);
        traits = (struct device_traits){.takes_cpus = true,
                                        .shares_memory = true,
                                        .lanes = (int)clamp(round(workers), 1, 1024)};
    }
    return traits;
}

struct traits_text traits_derive(const char *device, const char *gpu, const struct samples *samples)
{
    struct device_name name;
    if (device_name_parse(device, &name, NULL))
        return device_traits_text(traits_of_samples(samples));
    struct device_traits traits = device_traits_of(name);
    if (traits.is_gpu && gpu_model_lanes(gpu))
        traits.lanes = gpu_model_lanes(gpu);
    return device_traits_text(traits);
}

static struct traits_text derive_stored_traits(struct db *db, int64_t id)
{
    struct traits_text traits = {""};
    sqlite3_stmt *row = db_query(
        db,
        "SELECT device, gpu, (SELECT max(kernel IN ('acc_gemm', 'acc_scatter')) + max(kernel = "
        "'acc_context') FROM fitted_kernel WHERE profile_id = id) FROM profile WHERE id = ?",
        "l", id);
    enum { HOST_ONLY, ACCELERATOR, MAY_BE_POOL };
    while (db_row(db, row)) {
        /* Reading the samples takes far longer than loading a model, so it is a last resort. */
        struct samples samples = {0};
        bool is_import = strcmp(db_text(row, 0), IMPORTED) == 0;
        int found = sqlite3_column_int(row, 2);
        if (is_import && found == MAY_BE_POOL)
            read_sample_rows(db, id, &samples);
        traits = is_import && found == ACCELERATOR
                     ? device_traits_text(device_traits_of(device_name_of_gpu(0)))
                     : traits_derive(db_text(row, 0), db_text(row, 1), &samples);
        samples_free(&samples);
    }
    return traits;
}

struct traits_text profile_read_traits(struct db *db, int64_t id)
{
    struct traits_text traits = {""};
    struct device_traits parsed;
    sqlite3_stmt *row = db_query(
        db, "SELECT floats, checksum FROM fitted WHERE profile_id = ? AND " TRAITS_ROW, "l", id);
    while (db_row(db, row)) {
        TEXT_SET(traits.text, "%s", db_text(row, 0));
        if (traits_checksum(traits.text) != sqlite3_column_int64(row, 1) ||
            device_traits_parse(traits.text, &parsed, NULL))
            db_damaged(db, "the traits of a profile fail their checksum");
    }
    return *traits.text ? traits : derive_stored_traits(db, id);
}
