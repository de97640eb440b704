/* Describes batches on the host, once, for a device that runs them many times. */
#ifndef DEVICE_BATCH_LIST_H
#define DEVICE_BATCH_LIST_H

#include "device/panel_ops.h"

/* Who multiplies: the kernel that works on the tiles, or for the larger sources a grouped GEMM. */
enum batch_variant { BATCH_BY_TILES, BATCH_GROUPED };

struct growing_array {
    void *items;
    size_t count, capacity;
};

/* Those before BATCH_SENT go to the device, in this order. */
enum batch_array {
    BATCH_TARGETS,
    BATCH_SOURCES,
    BATCH_OPERANDS,
    BATCH_TILES,
    BATCH_PARTS,
    BATCH_SENT,
    BATCH_PRODUCTS = BATCH_SENT,
    BATCH_CALLS,
    BATCH_PLACES, /* of each matrix row in the open target */
    BATCH_BANDS,  /* of the open target's sources */
    BATCH_COUNTS, /* of parts, for each of its tiles */
    BATCH_MATRICES,
    BATCH_ARRAYS
};

/* It is ready once `lists_tiles` is set and the rest is zero. After it has run out of memory,
 * things are added to no effect. */
struct batch_list {
    bool lists_tiles, is_out_of_memory;
    struct growing_array arrays[BATCH_ARRAYS];
    char *workspace; /* what the open batch has left of it */
    size_t workspace_bytes;
};

/* Opens a batch. With a workspace on the device, it is of the grouped variant. */
void batch_begin(struct batch_list *list, char type, bool factors, void *workspace,
                 size_t workspace_bytes);
/* Each source goes to the last target. `rows` is the host's copy of its rows. */
void batch_add_target(struct batch_list *list, struct factor_panel panel, const int32_t *rows);
void batch_add_source(struct batch_list *list, struct factor_source source, const int32_t *rows);
void batch_end(struct batch_list *list);

static inline int batch_count(const struct batch_list *list)
{
    return (int)list->arrays[BATCH_CALLS].count;
}

/* Of what the device has to read. */
size_t batch_list_bytes(const struct batch_list *list);

/* Puts that in `memory`, which is the device's or pinned, and waits for it. Nothing can be added
 * afterwards. */
void batch_list_send(struct batch_list *list, struct device *device, char *memory, bool is_pinned);

/* Valid from then on. */
const struct panel_batch_call *batch_at(const struct batch_list *list, int index);

void batch_list_free(struct batch_list *list);

#endif
