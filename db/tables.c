/* Reading and writing a profile's fitted models. What is read is checked like any other input. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "db/profile.h"
#include "db/schema.h"
#include "partition/update/crossover.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tables are stored little-endian");

static int64_t part_checksum(const void *floats, size_t bytes)
{
    return (int64_t)(checksum(floats, bytes) >> 1);
}

/* The first releases call a file damaged if a type has a kernel or a part that is not among these.
 * Any other is stored under the type with a + after it, where they do not look. */
static const char first_words[] =
    " cpu_gemm cpu_block_gemm cpu_scatter cpu_wake acc_gemm acc_scatter h2d d2h h2d_pageable"
    " d2h_pageable acc_launch acc_sync acc_context acc_handle acc_pin cpu_gemm_nt cpu_block_gemm_nt"
    " acc_gemm_nt cpu_syrk cpu_block_syrk acc_syrk cpu_copy shadow_fetch acc_first_call"
    " cpu_block_potrf acc_potrf cpu_block_trsm acc_trsm cpu_block_zero cpu_block_copy"
    " cpu_panel_update acc_panel_update cpu_small_tree cpu_large_tree acc_small_tree acc_large_tree"
    " cpu_scatter_trial acc_scatter_trial resident_streams_trial roundtrip_streams_trial"
    " model resident roundtrip table range sampled band ripple pair host scatter acc overlap"
    " triangle timed async start team_rule staging tiles ";

#define OF_TYPE "profile_id = ?1 AND type IN (?2, ?2 || '+')"

struct stored_type {
    char text[3];
};

/* `name` is a kernel's, or a part's such as "cpu_gemm.table". */
static struct stored_type type_to_store(char type, const char *name)
{
    struct stored_type stored = {{type}};
    for (const char *word = name; *word; word += *word == '.') {
        char spaced[sizeof(struct model_part) + 2];
        int length = (int)strcspn(word, ".");
        TEXT_SET(spaced, " %.*s ", length, word);
        if (!strstr(first_words, spaced))
            stored.text[1] = '+';
        word += length;
    }
    return stored;
}

static void insert_parts(struct db *db, int64_t id, accsplit_model *model)
{
    struct model_part parts[MODEL_MOST_PARTS];
    int count = model_parts(model, parts);
    sqlite3_stmt *insert = db_query(db, "INSERT INTO fitted VALUES (?, ?, ?, ?, ?)", "");
    for (int i = 0; i < count && !db->error.status; i++) {
        size_t bytes = (size_t)parts[i].count * sizeof(float);
        db_check(db, sqlite3_bind_blob(insert, 5, parts[i].values, (int)bytes, SQLITE_STATIC));
        db_repeat(db, insert, "lttl", id, type_to_store(model->type, parts[i].name).text,
                  parts[i].name, part_checksum(parts[i].values, bytes));
    }
    sqlite3_finalize(insert);
}

void profile_insert_model(struct db *db, int64_t id, accsplit_model *model)
{
    const char type[] = {model->type, '\0'};
    insert_parts(db, id, model);
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        const struct kernel_model *fitted = &model->kernel[kernel];
        if (fitted->samples)
            db_run(db,
                   "INSERT INTO fitted_kernel VALUES (?, ?, ?, ?, ?, iif(?5, ?6, NULL), "
                   "iif(?5, ?7, NULL))",
                   "lttiIrr", id, type_to_store(model->type, kernel_name(kernel)).text,
                   kernel_name(kernel), fitted->samples, fitted->held_out, fitted->median_error,
                   fitted->p95_error);
    }
    for (int trial = 0; trial < TRIALS; trial++)
        for (int c = 0; c < SHAPE_CLASSES; c++)
            if (*model->choices.variant[trial][c])
                db_run(db, "INSERT INTO fitted_variant VALUES (?, ?, ?, ?, ?, ?)", "lttitt", id,
                       type_to_store(model->type, kernel_name(FIRST_TRIAL + trial)).text,
                       kernel_name(FIRST_TRIAL + trial), c, class_name(FIRST_TRIAL + trial, c),
                       model->choices.variant[trial][c]);
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++)
        for (int k = 1; k <= 512 && model->has_device && model->can_split[mode]; k *= 2)
            db_run(db, "INSERT INTO fitted_crossover VALUES (?, ?, ?, ?, ?)", "lttiI", id, type,
                   mode_name(mode), k, crossover_width(model, mode, k));
}

static void read_kernels(struct db *db, int64_t id, const char *type, accsplit_model *model)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT kernel, samples, held_out, median_error, p95_error "
                                 "FROM fitted_kernel WHERE " OF_TYPE,
                                 "lt", id, type);
    while (db_row(db, row)) {
        enum kernel kernel = KERNELS;
        if (kernel_find(db_text(row, 0), &kernel, NULL) || kernel >= TABLE_KERNELS)
            continue;
        if (sqlite3_column_int(row, 1) < 1)
            db_damaged(db, "a fitted kernel has no samples");
        model->kernel[kernel].samples = sqlite3_column_int(row, 1);
        model->kernel[kernel].held_out = sqlite3_column_int(row, 2);
        model->kernel[kernel].median_error = sqlite3_column_double(row, 3);
        model->kernel[kernel].p95_error = sqlite3_column_double(row, 4);
    }
    model_note_kernels(model);
}

static bool read_part(const void *floats, size_t bytes, struct model_part *part)
{
    int extra = (int)(bytes / sizeof(float[TABLE_PLANE])) - TABLE_PLANES;
    if (part->extra_planes && extra >= 0 && extra <= MOST_EXTRA_PLANES) {
        *part->extra_planes = extra;
        part->count = TABLE_KNOTS + extra * TABLE_PLANE;
    }
    if (!floats || bytes != (size_t)part->count * sizeof(float))
        return false;
    memcpy(part->values, floats, bytes);
    return true;
}

/* A known kernel's table that is not looked for has lost its row in fitted_kernel. */
static bool is_orphan(const char *part)
{
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        size_t length = strlen(kernel_name(kernel));
        if (strncmp(part, kernel_name(kernel), length) == 0 && strcmp(part + length, ".table") == 0)
            return true;
    }
    return false;
}

/* Returns how many it skipped, as a later release's. */
static int read_parts(struct db *db, int64_t id, const char *type, accsplit_model *model)
{
    struct model_part *parts = calloc(MODEL_MOST_PARTS, sizeof *parts);
    if (!parts)
        return db_check(db, SQLITE_NOMEM);
    model->is_tiled = db_run(
        db, "SELECT 1 FROM fitted WHERE profile_id = ? AND type = ? AND part = 'model.tiles'", "lt",
        id, type);
    int count = model_parts(model, parts);
    int skipped = 0;
    sqlite3_stmt *row =
        db_query(db, "SELECT part, checksum, floats FROM fitted WHERE " OF_TYPE, "lt", id, type);
    while (db_row(db, row)) {
        const char *name = db_text(row, 0);
        const void *floats = sqlite3_column_blob(row, 2);
        size_t bytes = (size_t)sqlite3_column_bytes(row, 2);
        int i = 0;
        while (i < count && strcmp(parts[i].name, name) != 0)
            i++;
        skipped += i == count;
        if (i == count ? is_orphan(name)
                       : !read_part(floats, bytes, &parts[i]) ||
                             part_checksum(floats, bytes) != sqlite3_column_int64(row, 1))
            db_damaged(db, "a fitted table lacks its kernel or fails its checksum");
    }
    free(parts);
    if (!model_is_valid(model))
        db_damaged(db, "a fitted table is missing or out of range");
    return skipped;
}

static void read_variants(struct db *db, int64_t id, const char *type, accsplit_model *model)
{
    sqlite3_stmt *row = db_query(
        db, "SELECT trial, class, variant FROM fitted_variant WHERE " OF_TYPE, "lt", id, type);
    while (db_row(db, row)) {
        enum kernel trial = KERNELS;
        unsigned c = (unsigned)sqlite3_column_int(row, 1);
        if (kernel_find(db_text(row, 0), &trial, NULL) || (int)trial < FIRST_TRIAL ||
            c >= SHAPE_CLASSES)
            continue;
        if (variant_read(db_text(row, 2), model->choices.variant[trial - FIRST_TRIAL][c], NULL))
            db_damaged(db, "a chosen variant has no proper name");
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
    model_note_traits(model, device_traits_text(profile->traits).text);
    TEXT_SET(model->gpu, "%s", profile->gpu);
    model->ranks_per_device = profile->ranks_per_device;
    if (!model->has_device)
        TEXT_SET(model->text[ACCSPLIT_FIELD_NO_DEVICE], "%s",
                 *profile->no_device ? profile->no_device
                                     : "the profile has no acc_gemm samples of this type");
    return model;
}

bool profile_has_later_parts(struct db *db, int64_t id)
{
    bool found =
        schema_has_later_rows(db, id) ||
        db_run(db, "SELECT 1 FROM profile WHERE id = ? AND types GLOB '*[^" ALL_TYPES "]*'", "l",
               id) ||
        db_run(db,
               "SELECT 1 FROM fitted WHERE profile_id = ? AND type = '' AND "
               "part NOT IN ('samples', 'traits')",
               "l", id);
    for (const char *letter = ALL_TYPES; *letter && !found; letter++) {
        const char type[] = {*letter, '\0'};
        if (!db_run(db, "SELECT 1 FROM fitted WHERE profile_id = ? AND type = ?", "lt", id, type))
            continue;
        accsplit_model *model = model_new(*letter, 1);
        if (!model)
            return db_check(db, SQLITE_NOMEM);
        read_kernels(db, id, type, model);
        found = read_parts(db, id, type, model);
        accsplit_close(model);
    }
    return found;
}
