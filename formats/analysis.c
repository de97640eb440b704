/* Writes and reads an analysis: the struct, and then each array whose pointer is not NULL. */
#include "formats/analysis.h"

#include <stdlib.h>

#include "base/error.h"

struct stream {
    FILE *file;
    bool reads, failed;
};

/* Returns the array. While reading, `items` is the writer's pointer, which only says whether there
 * is one. */
static void *transfer(struct stream *stream, void *items, int64_t count)
{
    enum { ITEM_BYTES = 8 };
    if (!items || stream->failed)
        return NULL;
    if (stream->reads)
        items = calloc((size_t)count + 1, ITEM_BYTES);
    stream->failed =
        !items ||
        (size_t)count != (stream->reads ? fread(items, ITEM_BYTES, (size_t)count, stream->file)
                                        : fwrite(items, ITEM_BYTES, (size_t)count, stream->file));
    return items;
}

static void transfer_columns(struct stream *stream, struct columns *columns, bool is_complex)
{
    columns->starts = transfer(stream, columns->starts, columns->count + 1);
    int64_t entries = columns->starts ? columns->starts[columns->count] : 0;
    columns->rows = transfer(stream, columns->rows, entries);
    columns->values = transfer(stream, columns->values, entries * (1 + is_complex));
}

static void transfer_arrays(struct stream *stream, struct analysis *a)
{
    transfer_columns(stream, &a->lu, a->is_complex);
    transfer_columns(stream, &a->whole, a->is_complex);
    a->permutation = transfer(stream, a->permutation, a->order);
    a->first_cols = transfer(stream, a->first_cols, a->supernodes.count + 1);
    transfer_columns(stream, &a->supernodes, a->is_complex);
    transfer_columns(stream, &a->lower, a->is_complex);
}

accsplit_status analysis_write(const char *path, const struct analysis *analysis,
                               accsplit_error *error)
{
    struct analysis copy = *analysis;
    struct stream stream = {.file = fopen(path, "we")};
    stream.failed = !stream.file || fwrite(&copy, sizeof copy, 1, stream.file) != 1;
    transfer_arrays(&stream, &copy);
    if ((stream.file && fclose(stream.file) != 0) || stream.failed)
        return FAIL(error, ACCSPLIT_IO, "cannot write %s: %m; set TMPDIR to another folder", path);
    return ACCSPLIT_OK;
}

accsplit_status analysis_read(const char *path, struct analysis *analysis, accsplit_error *error)
{
    *analysis = (struct analysis){0};
    struct stream stream = {.file = fopen(path, "re"), .reads = true};
    stream.failed = !stream.file || fread(analysis, sizeof *analysis, 1, stream.file) != 1;
    transfer_arrays(&stream, analysis);
    if (stream.file)
        fclose(stream.file);
    return stream.failed ? FAIL(error, ACCSPLIT_IO, "cannot read the analysis in %s: %m", path)
                         : ACCSPLIT_OK;
}

void columns_free(struct columns *columns)
{
    free(columns->starts);
    free(columns->rows);
    free(columns->values);
}

void analysis_free(struct analysis *analysis)
{
    columns_free(&analysis->lu);
    columns_free(&analysis->whole);
    free(analysis->permutation);
    free(analysis->first_cols);
    columns_free(&analysis->supernodes);
    columns_free(&analysis->lower);
    *analysis = (struct analysis){0};
}
