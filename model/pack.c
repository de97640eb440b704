/* A model as bytes: a header, named records, and a checksum of them all. A reader skips the records
 * that it does not know, so a later release may add kernels and parts. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "model/model.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "models are packed little-endian");

#define MAGIC "accsplit"

enum { PACK_VERSION = 2, RECORD_NAME = 44 };

struct pack_header {
    char magic[sizeof MAGIC - 1];
    uint64_t version; /* it changes only when a record changes its meaning */
    uint64_t bytes;
};

/* Its value follows it. */
struct record_head {
    char name[RECORD_NAME];
    uint32_t bytes;
};

/* Counts bytes, and moves them too where it has somewhere to write or read. */
struct pack_cursor {
    char *to;
    const char *from;
    size_t at, end; /* while reading, they bound the records */
    bool is_wrong;
};

static void write_bytes(struct pack_cursor *c, const void *value, size_t bytes)
{
    if (c->to)
        memcpy(c->to + c->at, value, bytes);
    c->at += bytes;
}

/* NULL if there is none. */
static const char *find_record(struct pack_cursor *c, const char *name, size_t *bytes)
{
    struct record_head head;
    for (size_t at = c->at; at < c->end; at += sizeof head + head.bytes) {
        c->is_wrong |= c->end - at < sizeof head;
        if (c->is_wrong)
            break;
        memcpy(&head, c->from + at, sizeof head);
        c->is_wrong |= head.bytes > c->end - at - sizeof head;
        *bytes = head.bytes;
        if (!c->is_wrong && strncmp(head.name, name, sizeof head.name) == 0)
            return c->from + at + sizeof head;
    }
    return NULL;
}

/* What has no record stays as model_new set it. */
static void move_record(struct pack_cursor *c, const char *name, void *value, size_t bytes)
{
    if (!c->from) {
        struct record_head head = {.bytes = (uint32_t)bytes};
        TEXT_SET(head.name, "%s", name);
        write_bytes(c, &head, sizeof head);
        write_bytes(c, value, bytes);
        return;
    }
    size_t found = 0;
    const char *record = find_record(c, name, &found);
    c->is_wrong |= record && found != bytes;
    if (record && found == bytes)
        memcpy(value, record, bytes);
}

#define MOVE(cursor, name, value) move_record(cursor, name, &(value), sizeof(value))

static void move_text(struct pack_cursor *c, const char *name, char *text, size_t size)
{
    size_t length = strlen(text);
    if (c->from && !find_record(c, name, &length))
        return;
    c->is_wrong |= length >= size;
    if (length < size)
        move_record(c, name, text, length);
}

static void move_kernel(struct pack_cursor *c, enum kernel kernel, struct kernel_model *k)
{
    double facts[] = {k->samples, k->extra_planes, k->held_out, k->median_error, k->p95_error};
    if (c->from || k->samples)
        MOVE(c, kernel_name(kernel), facts);
    c->is_wrong |= !(facts[0] >= 0 && facts[0] <= INT32_MAX && facts[1] >= 0 &&
                     facts[1] <= MOST_EXTRA_PLANES && facts[2] >= 0 && facts[2] <= INT32_MAX);
    if (!c->from || c->is_wrong)
        return;
    k->samples = (int)facts[0];
    k->extra_planes = (int)facts[1];
    k->held_out = (int)facts[2];
    k->median_error = facts[3];
    k->p95_error = facts[4];
}

/* What decides which parts a model has, and its texts. */
static void move_facts(struct pack_cursor *c, accsplit_model *model)
{
    char name[RECORD_NAME];
    unsigned char is_tiled = model->is_tiled;
    struct traits_text traits =
        c->from ? (struct traits_text){""} : device_traits_text(model->traits);
    MOVE(c, "type", model->type);
    MOVE(c, "tiled", is_tiled);
    MOVE(c, "threads", model->threads);
    MOVE(c, "ranks_per_device", model->ranks_per_device);
    move_text(c, "gpu", model->gpu, sizeof model->gpu);
    move_text(c, "traits", traits.text, sizeof traits.text);
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++)
        move_kernel(c, kernel, &model->kernel[kernel]);
    for (int trial = 0; trial < TRIALS; trial++) {
        for (int class = 0; class < SHAPE_CLASSES; class ++) {
            TEXT_SET(name, "%s.%d", kernel_name(FIRST_TRIAL + trial), class);
            move_text(c, name, model->choices.variant[trial][class], VARIANT_TEXT);
        }
    }
    for (int field = 0; field < COUNT(model->text); field++) {
        TEXT_SET(name, "text.%d", field);
        move_text(c, name, model->text[field], MODEL_TEXT);
    }
    if (c->from) {
        model->is_tiled = is_tiled;
        model->element_bytes = type_bytes(model->type);
        model_note_kernels(model);
        model_note_traits(model, traits.text);
    }
}

static void move_parts(struct pack_cursor *c, accsplit_model *model)
{
    struct model_part parts[MODEL_MOST_PARTS];
    int count = model_parts(model, parts);
    for (int i = 0; i < count; i++)
        move_record(c, parts[i].name, parts[i].values, (size_t)parts[i].count * sizeof(float));
}

/* Returns the size; with NULL it only counts. */
static size_t write_model(const accsplit_model *model, char *to, size_t bytes)
{
    struct pack_header header = {.version = PACK_VERSION, .bytes = bytes};
    struct pack_cursor c = {.to = to};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    write_bytes(&c, &header, sizeof header);
    /* A cursor with nothing to read from never changes the model. */
    move_facts(&c, (accsplit_model *)model);
    move_parts(&c, (accsplit_model *)model);
    uint64_t sum = to ? checksum(to, c.at) : 0;
    write_bytes(&c, &sum, sizeof sum);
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
    struct pack_header header;
    uint64_t sum;
    if (count < sizeof header + sizeof sum)
        return damaged(error, "it is too short");
    memcpy(&header, bytes, sizeof header);
    memcpy(&sum, bytes + count - sizeof sum, sizeof sum);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return damaged(error, "it does not start like one");
    if (header.version != PACK_VERSION)
        return FAIL(error, ACCSPLIT_DAMAGED,
                    "the model was packed by another version of accsplit (format %u, not %d); use "
                    "the same version on both sides",
                    (unsigned)header.version, PACK_VERSION);
    if (header.bytes != count)
        return damaged(error, "its length has changed");
    if (checksum(bytes, count - sizeof sum) != sum)
        return damaged(error, "it fails its checksum");
    return ACCSPLIT_OK;
}

static bool read_model(struct pack_cursor *c, accsplit_model *model)
{
    move_facts(c, model);
    if (c->is_wrong || !type_is_valid(model->type) || model->threads < 1 ||
        model->threads > MOST_THREADS)
        return false;
    move_parts(c, model);
    return !c->is_wrong && model_is_valid(model);
}

accsplit_status accsplit_unpack(const void *bytes, size_t count, accsplit_model **model,
                                accsplit_error *error)
{
    if (model)
        *model = NULL;
    if (!model || !bytes)
        return FAIL(error, ACCSPLIT_INVALID, "accsplit_unpack needs bytes and a place for a model");
    TRY(check_frame(bytes, count, error));
    accsplit_model *unpacked = model_new('\0', 0);
    if (!unpacked)
        return FAIL_NO_MEMORY(error);
    struct pack_cursor c = {
        .from = bytes, .at = sizeof(struct pack_header), .end = count - sizeof(uint64_t)};
    if (!read_model(&c, unpacked)) {
        accsplit_close(unpacked);
        return damaged(error, "a value is missing or out of range");
    }
    *model = unpacked;
    return ACCSPLIT_OK;
}
