/* Reading and writing a profile's fitted models. What is read is checked like any other input. */
#include "base/error.h"
#include "base/util.h"
#include "db/profile.h"
#include "partition/update/crossover.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tables are stored little-endian");

static int64_t part_checksum(const struct model_part *part)
{
    return (int64_t)(checksum(part->values, (size_t)part->count * sizeof(float)) >> 1);
}

static void insert_parts(struct db *db, int64_t id, const char *type, accsplit_model *model)
{
    struct model_part parts[MODEL_MOST_PARTS];
    int count = model_parts(model, parts);
    sqlite3_stmt *insert = db_query(db, "INSERT INTO fitted VALUES (?, ?, ?, ?, ?)", "");
    for (int i = 0; i < count && !db->error.status; i++) {
        db_check(db, sqlite3_bind_blob(insert, 5, parts[i].values,
                                       parts[i].count * (int)sizeof(float), SQLITE_STATIC));
        db_repeat(db, insert, "lttl", id, type, parts[i].name, part_checksum(&parts[i]));
    }
    sqlite3_finalize(insert);
}

void profile_insert_model(struct db *db, int64_t id, accsplit_model *model)
{
    const char type[] = {model->type, '\0'};
    insert_parts(db, id, type, model);
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        const struct kernel_model *fitted = &model->kernel[kernel];
        if (fitted->samples)
            db_run(db,
                   "INSERT INTO fitted_kernel VALUES (?, ?, ?, ?, ?, iif(?5, ?6, NULL), "
                   "iif(?5, ?7, NULL))",
                   "lttiIrr", id, type, kernel_name(kernel), fitted->samples, fitted->held_out,
                   fitted->median_error, fitted->p95_error);
    }
    for (int trial = 0; trial < TRIALS; trial++)
        for (int c = 0; c < SHAPE_CLASSES; c++)
            if (*model->choices.variant[trial][c])
                db_run(db, "INSERT INTO fitted_variant VALUES (?, ?, ?, ?, ?, ?)", "lttitt", id,
                       type, kernel_name(FIRST_TRIAL + trial), c,
                       class_name(FIRST_TRIAL + trial, c), model->choices.variant[trial][c]);
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++)
        for (int k = 1; k <= 512 && model->has_device && model->can_split[mode]; k *= 2)
            db_run(db, "INSERT INTO fitted_crossover VALUES (?, ?, ?, ?, ?)", "lttiI", id, type,
                   mode_name(mode), k, crossover_width(model, mode, k));
}

static void read_kernels(struct db *db, int64_t id, const char *type, accsplit_model *model)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT kernel, samples, held_out, median_error, p95_error "
                                 "FROM fitted_kernel WHERE profile_id = ? AND type = ?",
                                 "lt", id, type);
    while (db_row(db, row)) {
        enum kernel kernel = KERNELS;
        if (kernel_find(db_text(row, 0), &kernel, NULL) || kernel >= TABLE_KERNELS ||
            sqlite3_column_int(row, 1) < 1) {
            db_damaged(db, "a fitted kernel is unknown or has no samples");
            continue;
        }
        model->kernel[kernel].samples = sqlite3_column_int(row, 1);
        model->kernel[kernel].held_out = sqlite3_column_int(row, 2);
        model->kernel[kernel].median_error = sqlite3_column_double(row, 3);
        model->kernel[kernel].p95_error = sqlite3_column_double(row, 4);
    }
    model_note_kernels(model);
}

static bool read_part(sqlite3_stmt *row, struct model_part *part)
{
    const void *floats = sqlite3_column_blob(row, 2);
    int extra = sqlite3_column_bytes(row, 2) / (int)sizeof(float[TABLE_PLANE]) - TABLE_PLANES;
    if (part->extra_planes && extra >= 0 && extra <= MOST_EXTRA_PLANES) {
        *part->extra_planes = extra;
        part->count = TABLE_KNOTS + extra * TABLE_PLANE;
    }
    size_t bytes = (size_t)part->count * sizeof(float);
    if (!floats || (size_t)sqlite3_column_bytes(row, 2) != bytes)
        return false;
    memcpy(part->values, floats, bytes);
    return part_checksum(part) == sqlite3_column_int64(row, 1);
}

static void read_parts(struct db *db, int64_t id, const char *type, accsplit_model *model)
{
    struct model_part parts[MODEL_MOST_PARTS];
    model->is_tiled = db_run(
        db, "SELECT 1 FROM fitted WHERE profile_id = ? AND type = ? AND part = 'model.tiles'", "lt",
        id, type);
    int count = model_parts(model, parts);
    sqlite3_stmt *row =
        db_query(db, "SELECT part, checksum, floats FROM fitted WHERE profile_id = ? AND type = ?",
                 "lt", id, type);
    while (db_row(db, row)) {
        int i = 0;
        while (i < count && strcmp(parts[i].name, db_text(row, 0)) != 0)
            i++;
        if (i == count || !read_part(row, &parts[i]))
            db_damaged(db, "a fitted table is unknown or fails its checksum");
    }
    if (!model_is_valid(model))
        db_damaged(db, "a fitted table is missing or out of range");
}

static void read_variants(struct db *db, int64_t id, const char *type, accsplit_model *model)
{
    sqlite3_stmt *row = db_query(
        db, "SELECT trial, class, variant FROM fitted_variant WHERE profile_id = ? AND type = ?",
        "lt", id, type);
    while (db_row(db, row)) {
        enum kernel trial = KERNELS;
        unsigned c = (unsigned)sqlite3_column_int(row, 1);
        if (kernel_find(db_text(row, 0), &trial, NULL) || (int)trial < FIRST_TRIAL ||
            c >= SHAPE_CLASSES ||
            variant_read(db_text(row, 2), model->choices.variant[trial - FIRST_TRIAL][c], NULL))
            db_damaged(db, "a chosen variant has no proper name, kernel or class");
    }
}

accsplit_model *profile_read_model(struct db *db, const struct profile *profile, char type)
{
    if (db->error.status)
        return NULL;
    if (!strchr(profile->types, type)) {
        error_set(&db->error, ACCSPLIT_NO_KERNEL,
                  "profile '%s' in %s has no type %c, only '%s'; run 'accsplit calibrate --types "
                  "%c', or ask for a type that it has",
                  profile->name, db->path, type, profile->types, type);
        return NULL;
    }
    accsplit_model *model = model_new(type, profile->threads);
    if (!model) {
        db_check(db, SQLITE_NOMEM);
        return NULL;
    }
    const char type_text[] = {type, '\0'};
    read_kernels(db, profile->id, type_text, model);
    read_parts(db, profile->id, type_text, model);
    read_variants(db, profile->id, type_text, model);
    if (db->error.status) {
        accsplit_close(model);
        return NULL;
    }
    TEXT_SET(model->text[ACCSPLIT_FIELD_PROFILE], "%s", profile->name);
    TEXT_SET(model->text[ACCSPLIT_FIELD_FILE], "%s", db->path);
    TEXT_SET(model->text[ACCSPLIT_FIELD_DEVICE], "%s", profile->device);
    TEXT_SET(model->gpu, "%s", profile->gpu);
    model->ranks_per_device = profile->ranks_per_device;
    if (!model->has_device)
        TEXT_SET(model->text[ACCSPLIT_FIELD_NO_DEVICE], "%s",
                 *profile->no_device ? profile->no_device
                                     : "the profile has no acc_gemm samples of this type");
    return model;
}
