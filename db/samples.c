/* Reading and writing a profile's samples. */
#include "base/error.h"
#include "base/util.h"
#include "db/profile.h"

#define COLUMNS                                                                                    \
    "kernel, type, threads, m, n, k, block, bytes, l_blocks, u_blocks, acc_blocks, acc_cols, "     \
    "variant, seconds, spread, repeats"

/* A row of `fitted` that no model reads. Profiles without it are taken as they are. */
#define CHECKSUM_ROW "type = '' AND part = 'samples'"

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

void profile_insert_samples(struct db *db, int64_t id, const struct samples *samples)
{
    /* A split's zeros and a measured spread of zero are values; other zeros are empty cells. */
    sqlite3_stmt *insert = db_query(db,
                                    "INSERT INTO sample (profile_id, seq, " COLUMNS
                                    ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, "
                                    "?, ?, ?, ?, iif(?12, ?13, NULL), iif(?12, ?14, NULL), ?, ?, "
                                    "iif(?17 OR ?18 > 1, ?17, NULL), ?)",
                                    "");
    for (size_t i = 0; i < samples->count && !db->error.status; i++) {
        const struct sample *s = &samples->items[i];
        db_repeat(db, insert, "lltTIIIIILIIiiTrrI", id, (int64_t)i, kernel_name(s->kernel),
                  (char[]){s->type, '\0'}, s->threads, s->shape.m, s->shape.n, s->shape.k,
                  s->shape.block, s->shape.bytes, s->l_blocks, s->u_blocks, s->acc_blocks,
                  s->acc_cols, s->variant, s->seconds, s->spread, s->repeats);
    }
    sqlite3_finalize(insert);
    db_run(db, "INSERT INTO fitted VALUES (?, '', 'samples', ?, x'')", "ll", id,
           samples_checksum(db, id));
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
    TRY(kernel_find(db_text(row, 0), &sample.kernel, error));
    TRY(variant_read(db_text(row, 12), sample.variant, error));
    return samples_add(samples, &sample, error);
}

void profile_read_samples(struct db *db, int64_t id, struct samples *samples)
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
