/* Describes batches, and lists for each tile of their targets the sources that touch it. */
#include "device/batch_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "device/device.h"
#include "model/tiling.h"

_Static_assert((int)BATCH_TILE == (int)TILE_MASK_BITS &&
                   sizeof(struct batch_tile) <= BATCH_TILE_BYTES &&
                   sizeof(struct batch_part) <= BATCH_TILE_BYTES,
               "as the planner counts them");

/* The rows that a source has in one row of tiles. Its columns are its first rows, so this also
 * says which it has in the column of tiles with the same number. */
struct band {
    int32_t source, number, row;
    uint32_t mask;
    bool is_hermitian;
};

struct listed_call {
    struct panel_batch_call call;
    size_t first[BATCH_CALLS]; /* of its items in each array */
};

struct matrices {
    const void *of[3]; /* A, B and C */
};

static const size_t item_bytes[BATCH_ARRAYS] = {[BATCH_TARGETS] = sizeof(struct batch_target),
                                                [BATCH_SOURCES] = sizeof(struct factor_source),
                                                [BATCH_OPERANDS] = sizeof(void *),
                                                [BATCH_TILES] = sizeof(struct batch_tile),
                                                [BATCH_PARTS] = sizeof(struct batch_part),
                                                [BATCH_PRODUCTS] = sizeof(struct grouped_product),
                                                [BATCH_CALLS] = sizeof(struct listed_call),
                                                [BATCH_PLACES] = sizeof(int32_t),
                                                [BATCH_BANDS] = sizeof(struct band),
                                                [BATCH_COUNTS] = sizeof(int32_t),
                                                [BATCH_MATRICES] = sizeof(struct matrices)};

/* Returns the first of the new items, or NULL. */
static void *append(struct batch_list *list, enum batch_array which, size_t count)
{
    struct growing_array *array = &list->arrays[which];
    size_t needed = array->count + count;
    void *items = list->is_out_of_memory || needed >= INT32_MAX ? NULL
                  : needed < array->capacity                    ? array->items
                                             : array_reserve(array->items, &array->capacity,
                                                             needed + 1, item_bytes[which]);
    if (!items) {
        list->is_out_of_memory = true;
        return NULL;
    }
    array->items = items;
    array->count = needed;
    return (char *)items + (needed - count) * item_bytes[which];
}

static void *last_of(const struct batch_list *list, enum batch_array which)
{
    const struct growing_array *array = &list->arrays[which];
    return (char *)array->items + (array->count - 1) * item_bytes[which];
}

static struct panel_batch_call *open_call(const struct batch_list *list)
{
    return &((struct listed_call *)last_of(list, BATCH_CALLS))->call;
}

/* ---- Tiles ---- */

static void add_bands(struct batch_list *list, const struct factor_source *source,
                      const int32_t *rows)
{
    const int32_t *places = list->arrays[BATCH_PLACES].items;
    for (int i = 0; i < source->m;) {
        struct band band = {(int32_t)list->arrays[BATCH_SOURCES].count - 1,
                            places[rows[i]] / BATCH_TILE, i, 0, !source->upper};
        for (; i < source->m && places[rows[i]] / BATCH_TILE == band.number; i++)
            band.mask |= 1U << places[rows[i]] % BATCH_TILE;
        struct band *added = append(list, BATCH_BANDS, 1);
        if (!added)
            return;
        *added = band;
    }
}

static uint32_t column_mask(const struct band *band, int width)
{
    int left = width - band->number * BATCH_TILE;
    return left <= 0 ? 0 : left < BATCH_TILE ? band->mask & ((1U << left) - 1) : band->mask;
}

/* Raises each tile's number once for each of its parts. With `parts`, that is where each goes. */
static void visit_parts(const struct batch_list *list, const struct factor_panel *panel,
                        int32_t *numbers, struct batch_part *parts)
{
    const struct band *first = list->arrays[BATCH_BANDS].items;
    const struct band *all_end = first + list->arrays[BATCH_BANDS].count;
    int64_t down = ceil_div(panel->height, BATCH_TILE);
    for (const struct band *end = first; first < all_end; first = end) {
        while (end < all_end && end->source == first->source)
            end++;
        for (const struct band *column = first; column < end; column++) {
            uint32_t mask = column_mask(column, panel->width);
            for (const struct band *row = first->is_hermitian ? column : first; mask && row < end;
                 row++) {
                int32_t at = numbers[row->number + column->number * down]++;
                if (parts)
                    parts[at] =
                        (struct batch_part){row->source, row->row, column->row, row->mask, mask};
            }
        }
    }
}

/* A counting sort of the open target's parts by their tile, which keeps the sources' order. */
static void list_tiles(struct batch_list *list)
{
    if (list->is_out_of_memory || !list->arrays[BATCH_BANDS].count)
        return;
    struct panel_batch_call *call = open_call(list);
    const struct factor_panel *panel = last_of(list, BATCH_TARGETS);
    size_t down = (size_t)ceil_div(panel->height, BATCH_TILE);
    size_t tiles = down * (size_t)ceil_div(panel->width, BATCH_TILE);
    int32_t *numbers = append(list, BATCH_COUNTS, tiles);
    if (!numbers)
        return;
    memset(numbers, 0, tiles * sizeof *numbers);
    visit_parts(list, panel, numbers, NULL);
    for (size_t t = 0; t < tiles; t++) {
        if (!numbers[t])
            continue;
        int32_t first = (int32_t)list->arrays[BATCH_PARTS].count;
        struct batch_tile *tile = append(list, BATCH_TILES, 1);
        if (!append(list, BATCH_PARTS, (size_t)numbers[t]))
            return;
        *tile = (struct batch_tile){call->count - 1, (int32_t)(t % down) * BATCH_TILE,
                                    (int32_t)(t / down) * BATCH_TILE, first, first + numbers[t]};
        numbers[t] = first;
        call->tile_count++;
    }
    visit_parts(list, panel, numbers, list->arrays[BATCH_PARTS].items);
    list->arrays[BATCH_BANDS].count = list->arrays[BATCH_COUNTS].count = 0;
}

/* ---- Grouped products ---- */

static size_t product_bytes(char type, const struct factor_source *source)
{
    enum { ALIGNMENT = 256 };
    int64_t bytes = (int64_t)source->m * source->n * (int64_t)type_bytes(type);
    return (size_t)ceil_div(bytes, ALIGNMENT) * ALIGNMENT;
}

static const void *add_product(struct batch_list *list, const struct factor_source *source,
                               const void *a, const void *b)
{
    struct grouped_product *product = append(list, BATCH_PRODUCTS, 1);
    struct matrices *matrices = append(list, BATCH_MATRICES, 1);
    if (!matrices)
        return NULL;
    *product = (struct grouped_product){source->m, source->n, source->k, source->ld};
    *matrices = (struct matrices){{a, b, list->workspace}};
    size_t bytes = product_bytes(open_call(list)->type, source);
    list->workspace += bytes;
    list->workspace_bytes -= bytes;
    open_call(list)->product_count++;
    return matrices->of[2];
}

/* A grouped GEMM is for real types only. Each group costs the host some time, so a source that is
 * narrower than a tile is left out. */
static struct factor_source grouped_source(struct batch_list *list, struct factor_source source)
{
    char type = open_call(list)->type;
    if (type_is_complex(type) || source.n < BATCH_TILE ||
        (source.upper ? 2 : 1) * product_bytes(type, &source) > list->workspace_bytes)
        return source;
    struct factor_source made = {.rows = source.rows, .ld = source.m, .m = source.m, .n = source.n};
    made.values =
        add_product(list, &source, source.values, source.upper ? source.upper : source.values);
    if (source.upper)
        made.upper = add_product(list, &source, source.upper, source.values);
    return made;
}

static void list_operands(struct batch_list *list)
{
    const struct matrices *matrices = list->arrays[BATCH_MATRICES].items;
    size_t count = list->arrays[BATCH_MATRICES].count;
    const void **operands = append(list, BATCH_OPERANDS, 3 * count);
    for (size_t i = 0; operands && i < 3 * count; i++)
        operands[i] = matrices[i % count].of[i / count];
    list->arrays[BATCH_MATRICES].count = 0;
}

/* ---- Batches ---- */

void batch_begin(struct batch_list *list, char type, bool factors, void *workspace,
                 size_t workspace_bytes)
{
    struct listed_call *listed = append(list, BATCH_CALLS, 1);
    if (!listed)
        return;
    listed->call = (struct panel_batch_call){.type = type, .factors = factors};
    for (enum batch_array which = 0; which < BATCH_CALLS; which++)
        listed->first[which] = list->arrays[which].count;
    list->workspace = workspace;
    list->workspace_bytes = workspace ? workspace_bytes : 0;
}

void batch_add_target(struct batch_list *list, struct factor_panel panel, const int32_t *rows)
{
    list_tiles(list);
    struct batch_target *target = append(list, BATCH_TARGETS, 1);
    list->arrays[BATCH_PLACES].count = 0;
    int32_t *places =
        append(list, BATCH_PLACES, list->lists_tiles ? (size_t)rows[panel.height - 1] + 1 : 0);
    if (!places)
        return;
    for (int i = 0; list->lists_tiles && i < panel.height; i++)
        places[rows[i]] = i;
    int sources = (int)list->arrays[BATCH_SOURCES].count;
    *target = (struct batch_target){panel, sources, sources};
    struct panel_batch_call *call = open_call(list);
    call->count++;
    call->has_twins = panel.twin;
    call->most_width = max_int(call->most_width, panel.width);
    call->most_below = max_int(call->most_below, panel.height - panel.width);
}

void batch_add_source(struct batch_list *list, struct factor_source source, const int32_t *rows)
{
    struct factor_source *added = append(list, BATCH_SOURCES, 1);
    if (!added)
        return;
    *added = grouped_source(list, source);
    ((struct batch_target *)last_of(list, BATCH_TARGETS))->end_source++;
    if (list->lists_tiles)
        add_bands(list, &source, rows);
}

void batch_end(struct batch_list *list)
{
    list_tiles(list);
    list_operands(list);
}

static size_t array_bytes(const struct batch_list *list, enum batch_array which)
{
    return list->arrays[which].count * item_bytes[which];
}

size_t batch_list_bytes(const struct batch_list *list)
{
    size_t bytes = 0;
    for (enum batch_array which = 0; which < BATCH_SENT; which++)
        bytes += array_bytes(list, which);
    return bytes;
}

static void point_to(struct listed_call *listed, char *const arrays[BATCH_CALLS])
{
    const void *own[BATCH_CALLS];
    for (enum batch_array which = 0; which < BATCH_CALLS; which++)
        own[which] =
            arrays[which] ? arrays[which] + listed->first[which] * item_bytes[which] : NULL;
    listed->call.targets = own[BATCH_TARGETS];
    listed->call.tiles = own[BATCH_TILES];
    listed->call.products = own[BATCH_PRODUCTS];
    listed->call.operands = own[BATCH_OPERANDS];
    /* These two are numbered through all the batches. */
    listed->call.sources = (const void *)arrays[BATCH_SOURCES];
    listed->call.parts = (const void *)arrays[BATCH_PARTS];
}

void batch_list_send(struct batch_list *list, struct device *device, char *memory, bool is_pinned)
{
    char *arrays[BATCH_CALLS] = {[BATCH_PRODUCTS] = list->arrays[BATCH_PRODUCTS].items};
    for (enum batch_array which = 0; which < BATCH_SENT; which++) {
        struct copy_call copy =
            copy_of(memory, list->arrays[which].items, array_bytes(list, which));
        if (copy.bytes && is_pinned)
            memcpy(copy.to, copy.from, copy.bytes);
        else if (copy.bytes)
            device->ops->send(device, STREAM_WORK, &copy);
        arrays[which] = memory;
        memory += copy.bytes;
    }
    for (int i = 0; i < batch_count(list); i++)
        point_to((struct listed_call *)list->arrays[BATCH_CALLS].items + i, arrays);
    (void)device->ops->wait(device, NULL);
    for (enum batch_array which = 0; which < BATCH_ARRAYS; which++)
        if (which != BATCH_PRODUCTS && which != BATCH_CALLS) {
            free(list->arrays[which].items);
            list->arrays[which] = (struct growing_array){0};
        }
}

const struct panel_batch_call *batch_at(const struct batch_list *list, int index)
{
    return &((const struct listed_call *)list->arrays[BATCH_CALLS].items)[index].call;
}

void batch_list_free(struct batch_list *list)
{
    for (enum batch_array which = 0; which < BATCH_ARRAYS; which++)
        free(list->arrays[which].items);
    *list = (struct batch_list){0};
}
