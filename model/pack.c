/* A model as bytes: a header, its facts, its texts, its parts, and a checksum of them all. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "model/model.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "models are packed little-endian");

#define MAGIC "accsplit"

enum { PACK_VERSION = 1 };

struct header {
    char magic[sizeof MAGIC - 1];
    uint32_t version;
    uint32_t layout; /* changes by itself when a release adds a kernel or resizes a table */
    uint64_t bytes;
};

/* Counts bytes, and moves them too where it has somewhere to write or read. */
struct cursor {
    char *to;
    const char *from;
    size_t at, end;
    bool overrun;
};

static void move(struct cursor *c, void *value, size_t bytes)
{
    c->overrun |= c->from && bytes > c->end - c->at;
    if (c->overrun)
        return;
    if (c->to)
        memcpy(c->to + c->at, value, bytes);
    else if (c->from)
        memcpy(value, c->from + c->at, bytes);
    c->at += bytes;
}

#define MOVE(cursor, value) move(cursor, &(value), sizeof(value))

static uint32_t layout(void)
{
    const uint64_t sizes[] = {sizeof(accsplit_model)};
    uint64_t sum = checksum(sizes, sizeof sizes);
    for (enum kernel kernel = 0; kernel < KERNELS; kernel++)
        sum = 31 * sum + checksum(kernel_name(kernel), strlen(kernel_name(kernel)));
    return (uint32_t)sum;
}

/* What decides which parts a model has. */
static void move_facts(struct cursor *c, accsplit_model *model)
{
    MOVE(c, model->type);
    unsigned char is_tiled = model->is_tiled;
    MOVE(c, is_tiled);
    if (c->from)
        model->is_tiled = is_tiled;
    MOVE(c, model->threads);
    MOVE(c, model->ranks_per_device);
    MOVE(c, model->gpu);
    MOVE(c, model->choices);
    for (struct kernel_model *k = model->kernel; k < model->kernel + TABLE_KERNELS; k++) {
        MOVE(c, k->samples);
        MOVE(c, k->extra_planes);
        MOVE(c, k->held_out);
        MOVE(c, k->median_error);
        MOVE(c, k->p95_error);
    }
    for (int field = 0; field < COUNT(model->text); field++) {
        uint16_t length = (uint16_t)strlen(model->text[field]);
        MOVE(c, length);
        c->overrun |= length >= MODEL_TEXT;
        move(c, model->text[field], length);
    }
}

static void move_parts(struct cursor *c, accsplit_model *model)
{
    struct model_part parts[MODEL_MOST_PARTS];
    int count = model_parts(model, parts);
    for (int i = 0; i < count; i++)
        move(c, parts[i].values, (size_t)parts[i].count * sizeof(float));
}

/* Returns the size; with NULL it only counts. */
static size_t write_model(const accsplit_model *model, char *to, size_t bytes)
{
    struct header header = {.version = PACK_VERSION, .layout = layout(), .bytes = bytes};
    struct cursor c = {.to = to};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    MOVE(&c, header);
    /* A cursor with nothing to read from never changes the model. */
    move_facts(&c, (accsplit_model *)model);
    move_parts(&c, (accsplit_model *)model);
    uint64_t sum = to ? checksum(to, c.at) : 0;
    MOVE(&c, sum);
    return c.at;
}

size_t accsplit_pack(const accsplit_model *model, void *bytes, size_t capacity)
{
    size_t needed = model ? write_model(model, NULL, 0) : 0;
    if (model && bytes && needed <= capacity)
        write_model(model, bytes, needed);
    return needed;
}

static accsplit_status damaged(accsplit_error *error, const char *what)
{
    return FAIL(error, ACCSPLIT_DAMAGED,
                "the packed model is damaged (%s); pass exactly what accsplit_pack wrote", what);
}

static accsplit_status check_frame(const char *bytes, size_t count, accsplit_error *error)
{
    struct header header;
    uint64_t sum;
    if (count < sizeof header + sizeof sum)
        return damaged(error, "it is too short");
    memcpy(&header, bytes, sizeof header);
    memcpy(&sum, bytes + count - sizeof sum, sizeof sum);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return damaged(error, "it does not start like one");
    if (header.version != PACK_VERSION || header.layout != layout())
        return FAIL(error, ACCSPLIT_DAMAGED,
                    "the model was packed by another version of accsplit (format %u.%08x, not "
                    "%d.%08x); use the same version on both sides",
                    header.version, header.layout, PACK_VERSION, layout());
    if (header.bytes != count)
        return damaged(error, "its length has changed");
    if (checksum(bytes, count - sizeof sum) != sum)
        return damaged(error, "it fails its checksum");
    return ACCSPLIT_OK;
}

static bool facts_are_valid(const accsplit_model *model)
{
    bool valid = type_is_valid(model->type) && model->threads > 0 && model->threads <= MOST_THREADS;
    valid &= !model->gpu[sizeof model->gpu - 1];
    for (int trial = 0; trial < TRIALS; trial++)
        for (int c = 0; c < SHAPE_CLASSES; c++)
            valid &= !model->choices.variant[trial][c][VARIANT_TEXT - 1];
    for (const struct kernel_model *k = model->kernel; k < model->kernel + TABLE_KERNELS; k++)
        valid &=
            k->samples >= 0 && k->held_out >= 0 && (unsigned)k->extra_planes <= MOST_EXTRA_PLANES;
    return valid;
}

static bool read_model(struct cursor *c, accsplit_model *model)
{
    move_facts(c, model);
    if (c->overrun || !facts_are_valid(model))
        return false;
    model->element_bytes = type_bytes(model->type);
    model_note_kernels(model);
    move_parts(c, model);
    return !c->overrun && c->at == c->end && model_is_valid(model);
}

accsplit_status accsplit_unpack(const void *bytes, size_t count, accsplit_model **model,
                                accsplit_error *error)
{
    if (model)
        *model = NULL;
    if (!model || !bytes)
        return FAIL(error, ACCSPLIT_INVALID, "accsplit_unpack needs bytes and a place for a model");
    TRY(check_frame(bytes, count, error));
    accsplit_model *unpacked = model_new('d', 1);
    if (!unpacked)
        return FAIL_NO_MEMORY(error);
    struct cursor c = {.from = bytes, .at = sizeof(struct header), .end = count - sizeof(uint64_t)};
    if (!read_model(&c, unpacked)) {
        accsplit_close(unpacked);
        return damaged(error, "a value is missing or out of range");
    }
    *model = unpacked;
    return ACCSPLIT_OK;
}
