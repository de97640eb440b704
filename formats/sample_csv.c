/* Samples and shapes as CSV. */
#include "formats/sample_csv.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/util.h"
#include "formats/csv_table.h"
#include "model/model.h"

enum column {
    M,
    N,
    K,
    BLOCK,
    BYTES,
    SHAPE_COLUMNS,
    KERNEL = SHAPE_COLUMNS,
    MODE,
    TYPE,
    THREADS,
    L_BLOCKS,
    U_BLOCKS,
    ACC_BLOCKS,
    ACC_COLS,
    VARIANT,
    SECONDS,
    SPREAD,
    REPEATS,
    TRAITS,
    COLUMNS
};

static const char *const names[COLUMNS] = {
    "m",        "n",       "k",       "block",    "bytes",    "kernel",
    "mode",     "type",    "threads", "l_blocks", "u_blocks", "acc_blocks",
    "acc_cols", "variant", "seconds", "spread",   "repeats",  "device_traits"};

/* Data frames write these for a cell that has no value. */
static bool is_empty(const char *cell)
{
    return !*cell || strcasecmp(cell, "NA") == 0 || strcasecmp(cell, "N/A") == 0 ||
           strcasecmp(cell, "NaN") == 0 || strcasecmp(cell, "NULL") == 0;
}

static accsplit_status read_int(const char *const *cells, enum column column, int *value,
                                accsplit_error *error)
{
    return is_empty(cells[column]) ? ACCSPLIT_OK
                                   : parse_int_size(cells[column], names[column], value, error);
}

static accsplit_status read_shape(const char *const *cells, accsplit_shape *shape,
                                  accsplit_error *error)
{
    TRY(read_int(cells, M, &shape->m, error));
    TRY(read_int(cells, N, &shape->n, error));
    TRY(read_int(cells, K, &shape->k, error));
    TRY(read_int(cells, BLOCK, &shape->block, error));
    return is_empty(cells[BYTES])
               ? ACCSPLIT_OK
               : parse_size(cells[BYTES], "bytes", MOST_BYTES, &shape->bytes, error);
}

/* Export gives every row its traits. An unknown name in such a row is then a later release's, and
 * elsewhere a slip. */
static bool is_exported(const char *const *cells)
{
    return !is_empty(cells[TRAITS]) && *cells[KERNEL];
}

static accsplit_status read_traits(const char *cell, struct samples *samples, accsplit_error *error)
{
    struct device_traits now;
    struct device_traits before = {0};
    if (is_empty(cell) || strcasecmp(cell, samples->traits.text) == 0)
        return ACCSPLIT_OK;
    TRY(device_traits_parse(cell, &now, error));
    device_traits_parse(samples->traits.text, &before, NULL);
    if (before.lanes && now.lanes &&
        (before.is_gpu != now.is_gpu || before.shares_memory != now.shares_memory))
        return FAIL(error, ACCSPLIT_INVALID,
                    "the device is '%s' here and '%s' earlier; import each as a profile of its own",
                    cell, samples->traits.text);
    if (now.lanes && !before.lanes) {
        TEXT_SET(samples->traits.text, "%s", cell);
        for (char *letter = samples->traits.text; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
    }
    return ACCSPLIT_OK;
}

static accsplit_status read_names(const char *const *cells, struct sample *sample,
                                  accsplit_error *error)
{
    if (!is_empty(cells[TYPE]))
        sample->type = (char)(cells[TYPE][1] ? '?' : tolower((unsigned char)*cells[TYPE]));
    if (!is_empty(cells[VARIANT]))
        TRY(variant_read(cells[VARIANT], sample->variant, error));
    if (is_exported(cells))
        return ACCSPLIT_OK;
    if (!sample->type)
        sample->type = 'd';
    if (!type_is_valid(sample->type))
        return FAIL(error, ACCSPLIT_INVALID, "unknown type '%s'; use s, d, c or z", cells[TYPE]);
    if (*cells[KERNEL] || !*cells[MODE])
        return kernel_find(cells[KERNEL], &sample->kernel, error);
    for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++) {
        sample->kernel = update_kernel(mode);
        if (strcasecmp(cells[MODE], mode_name(mode)) == 0)
            return ACCSPLIT_OK;
    }
    return FAIL(error, ACCSPLIT_INVALID, "unknown mode '%s'; use resident or roundtrip",
                cells[MODE]);
}

static accsplit_status add_sample(void *samples, const char *const *cells, accsplit_error *error)
{
    struct sample sample = {0};
    TRY(read_traits(cells[TRAITS], samples, error));
    TRY(read_names(cells, &sample, error));
    TRY(read_shape(cells, &sample.shape, error));
    TRY(read_int(cells, THREADS, &sample.threads, error));
    TRY(read_int(cells, L_BLOCKS, &sample.l_blocks, error));
    TRY(read_int(cells, U_BLOCKS, &sample.u_blocks, error));
    TRY(read_int(cells, ACC_BLOCKS, &sample.acc_blocks, error));
    TRY(read_int(cells, ACC_COLS, &sample.acc_cols, error));
    TRY(read_int(cells, REPEATS, &sample.repeats, error));
    if (!*cells[SECONDS])
        return FAIL(error, ACCSPLIT_INVALID, "'seconds' is empty; fill it in or remove the row");
    TRY(parse_real(cells[SECONDS], "seconds", &sample.seconds, error));
    if (!is_empty(cells[SPREAD]))
        TRY(parse_real(cells[SPREAD], "spread", &sample.spread, error));
    return is_exported(cells) ? samples_add_stored(samples, cells[KERNEL], &sample, error)
                              : samples_add(samples, &sample, error);
}

accsplit_status samples_parse(struct text_file *file, struct samples *samples,
                              accsplit_error *error)
{
    size_t before = samples->count + samples->later_count;
    struct csv_table table = {.columns = names,
                              .column_count = COLUMNS,
                              .needs = {1U << KERNEL | 1U << SECONDS, 1U << MODE | 1U << SECONDS},
                              .expected = "the columns 'kernel' and 'seconds'",
                              .row = add_sample,
                              .context = samples};
    TRY(csv_table_parse(file, &table, error));
    if (samples->count + samples->later_count == before)
        return FAIL(error, ACCSPLIT_INVALID, "%s has a header but no samples", file->name);
    return ACCSPLIT_OK;
}

accsplit_status samples_read(const char *path, struct samples *samples, accsplit_error *error)
{
    struct text_file file;
    accsplit_status status = text_file_open(&file, path, error);
    if (!status)
        status = samples_parse(&file, samples, error);
    text_file_close(&file);
    return status;
}

struct shape_reader {
    struct shapes *shapes;
    unsigned needed;
};

static accsplit_status add_shape(void *context, const char *const *cells, accsplit_error *error)
{
    struct shape_reader *r = context;
    for (int column = 0; column < SHAPE_COLUMNS; column++)
        if (r->needed >> column & 1 && is_empty(cells[column]))
            return FAIL(error, ACCSPLIT_INVALID, "'%s' is empty; fill it in or remove the row",
                        names[column]);
    accsplit_shape shape = {0};
    TRY(read_shape(cells, &shape, error));
    struct shapes *shapes = r->shapes;
    accsplit_shape *items =
        array_reserve(shapes->items, &shapes->capacity, shapes->count + 1, sizeof *items);
    if (!items)
        return FAIL_NO_MEMORY(error);
    shapes->items = items;
    items[shapes->count++] = shape;
    return ACCSPLIT_OK;
}

accsplit_status shapes_parse(struct text_file *file, unsigned cells, struct shapes *shapes,
                             accsplit_error *error)
{
    struct shape_reader r = {.shapes = shapes, .needed = 1U << BYTES};
    const char *expected = "the column 'bytes'";
    if (cells & HAS_MN) {
        r.needed = 1U << M | 1U << N | (cells & HAS_K ? 1U << K : 0);
        expected = cells & HAS_K ? "the columns 'm', 'n' and 'k'" : "the columns 'm' and 'n'";
    }
    struct csv_table table = {.columns = names,
                              .column_count = SHAPE_COLUMNS,
                              .needs = {r.needed},
                              .expected = expected,
                              .row = add_shape,
                              .context = &r};
    size_t before = shapes->count;
    TRY(csv_table_parse(file, &table, error));
    if (shapes->count == before)
        return FAIL(error, ACCSPLIT_INVALID, "%s has a header but no shapes", file->name);
    return ACCSPLIT_OK;
}
