/* Registering panels: checking their indices, and packing those for look-up. */
#include "exec/update/panels.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "exec/heap.h"
#include "model/sample.h"

#define REFUSE(panel, error, format, ...)                                                          \
    FAIL(error, ACCSPLIT_INVALID, "the %c panel at %d " format,                                    \
         (panel)->kind == ACCSPLIT_PANEL_L ? 'L' : 'U', (panel)->first, __VA_ARGS__)

static accsplit_status check_shape(const accsplit_panel *panel, accsplit_error *error)
{
    if (panel->kind != ACCSPLIT_PANEL_L && panel->kind != ACCSPLIT_PANEL_U)
        return FAIL(error, ACCSPLIT_INVALID, "%d is no kind of panel", (int)panel->kind);
    bool is_l = panel->kind == ACCSPLIT_PANEL_L;
    if (panel->first < 0 || panel->width < 1 || panel->width > INT32_MAX - 1 - panel->first ||
        panel->count < 0)
        return REFUSE(panel, error, "cannot be %d wide with %d indices", panel->width,
                      panel->count);
    if (panel->count && (!panel->indices || !panel->values))
        return REFUSE(panel, error, "has no %s", panel->indices ? "values" : "indices");
    if (panel->first_rows && (is_l || panel->ld))
        return REFUSE(panel, error, "cannot be a skyline, which %s",
                      is_l ? "is for U" : "has no leading dimension");
    if (panel->ld && panel->ld < (is_l ? panel->count : panel->width))
        return REFUSE(panel, error, "has columns longer than its leading dimension, %d", panel->ld);
    return ACCSPLIT_OK;
}

static accsplit_status check_indices(const accsplit_panel *panel, bool *ascends,
                                     accsplit_error *error)
{
    int end = panel->first + panel->width;
    int least = panel->kind == ACCSPLIT_PANEL_L ? panel->first : end;
    *ascends = true;
    for (int i = 0; i < panel->count; i++) {
        int32_t index = panel->indices[i];
        if (index < least || index == INT32_MAX)
            return REFUSE(panel, error, "cannot hold index %d, as its indices start from %d", index,
                          least);
        if (panel->first_rows &&
            (panel->first_rows[i] < panel->first || panel->first_rows[i] > end))
            return REFUSE(panel, error, "has column %d starting at row %d, which it does not own",
                          index, panel->first_rows[i]);
        *ascends = *ascends && (i == 0 || index > panel->indices[i - 1]);
    }
    return ACCSPLIT_OK;
}

static accsplit_status check_owners(const struct panels *panels, const accsplit_panel *panel,
                                    accsplit_error *error)
{
    accsplit_panel_kind other_kind =
        panel->kind == ACCSPLIT_PANEL_L ? ACCSPLIT_PANEL_U : ACCSPLIT_PANEL_L;
    for (int i = panel->first; i < panel->first + panel->width; i++) {
        const struct panel_view *same = panels_owner(panels, panel->kind, i);
        const struct panel_view *other = panels_owner(panels, other_kind, i);
        if (same)
            return REFUSE(panel, error, "overlaps the one at %d", same->first);
        if (other && (other->first != panel->first || other->width != panel->width))
            return REFUSE(panel, error, "is not the same supernode as the %c panel at %d",
                          other_kind == ACCSPLIT_PANEL_L ? 'L' : 'U', other->first);
    }
    return ACCSPLIT_OK;
}

static void set_owner(struct panels *panels, const struct registered_panel *panel,
                      struct panel_view *owner)
{
    for (int i = 0; i < panel->view.width; i++)
        panels->owner[panel->kind][panel->view.first + i] = owner;
}

/* Only the owners' entries are written, so the pages between them are never touched. */
static bool reserve_owners(struct panels *panels, size_t indices)
{
    if (indices <= panels->indices)
        return true;
    indices += indices / 2;
    struct panel_view **both = calloc(2 * indices, sizeof(void *));
    if (!both)
        return false;
    free(panels->owner[0]);
    panels->owner[0] = both;
    panels->owner[1] = both + indices;
    panels->indices = indices;
    for (struct registered_panel *panel = panels->list; panel; panel = panel->next)
        set_owner(panels, panel, &panel->view);
    return true;
}

static int compare_keys(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Each index in the high half and its place in the low one, sorted. */
static int64_t *sort_indices(const accsplit_panel *panel)
{
    int64_t *sorted = malloc((size_t)panel->count * sizeof *sorted);
    for (int i = 0; sorted && i < panel->count; i++)
        sorted[i] = (int64_t)panel->indices[i] << 32 | i;
    if (sorted)
        qsort(sorted, (size_t)panel->count, sizeof *sorted, compare_keys);
    return sorted;
}

static int32_t index_of_rank(const accsplit_panel *panel, const int64_t *sorted, int rank)
{
    return sorted ? (int32_t)(sorted[rank] >> 32) : panel->indices[rank];
}

static void fill_chunks(const accsplit_panel *panel, const int64_t *sorted,
                        struct index_chunk *chunk)
{
    *chunk = (struct index_chunk){.key = -1};
    for (int rank = 0; rank < panel->count; rank++) {
        int32_t index = index_of_rank(panel, sorted, rank);
        if (chunk->key != index >> CHUNK_SHIFT) {
            chunk += rank > 0;
            *chunk = (struct index_chunk){.key = index >> CHUNK_SHIFT, .rank = rank};
        }
        chunk->mask |= (uint64_t)1 << (index & 63);
    }
}

/* Returns where the two arrays end. */
static void *fill_skyline(const accsplit_panel *from, struct registered_panel *panel,
                          int64_t *offsets)
{
    int32_t *first_rows = (int32_t *)(offsets + from->count);
    panel->columns = 1;
    panel->height = 0;
    for (int i = 0; i < from->count; i++) {
        offsets[i] = (int64_t)panel->height;
        first_rows[i] = from->first_rows[i];
        panel->height += (size_t)(from->first + from->width - first_rows[i]);
    }
    panel->view.offsets = offsets;
    panel->view.first_rows = first_rows;
    return first_rows + from->count;
}

static accsplit_status build(const accsplit_panel *from, const int64_t *sorted,
                             struct registered_panel **built, accsplit_error *error)
{
    int chunks = 1;
    for (int rank = 1; rank < from->count; rank++) {
        int32_t index = index_of_rank(from, sorted, rank);
        int32_t before = index_of_rank(from, sorted, rank - 1);
        if (index == before)
            return REFUSE(from, error, "holds index %d twice", index);
        chunks += index >> CHUNK_SHIFT != before >> CHUNK_SHIFT;
    }
    size_t each =
        (sorted ? sizeof(int32_t) : 0) + (from->first_rows ? sizeof(int64_t) + sizeof(int32_t) : 0);
    size_t bytes = (size_t)chunks * sizeof(struct index_chunk) + (size_t)from->count * each;
    struct registered_panel *panel = *built = malloc(sizeof *panel + bytes);
    if (!panel)
        return FAIL_NO_MEMORY(error);
    bool is_l = from->kind == ACCSPLIT_PANEL_L;
    int height = is_l ? from->count : from->width;
    *panel = (struct registered_panel){.view = {.values = from->values,
                                                .chunks = panel->index,
                                                .first = from->first,
                                                .width = from->width,
                                                .ld = from->ld ? from->ld : height,
                                                .chunk_count = chunks},
                                       .kind = from->kind,
                                       .height = (size_t)height,
                                       .columns = (size_t)(is_l ? from->width : from->count),
                                       .index_bytes = bytes};
    fill_chunks(from, sorted, panel->index);
    void *rest = panel->index + chunks;
    int32_t *places = from->first_rows ? fill_skyline(from, panel, rest) : rest;
    for (int rank = 0; sorted && rank < from->count; rank++)
        places[rank] = (int32_t)(sorted[rank] & INT32_MAX);
    panel->view.places = sorted ? places : NULL;
    return ACCSPLIT_OK;
}

accsplit_status panels_add(struct panels *panels, const accsplit_panel *from, accsplit_error *error)
{
    bool ascends = true;
    TRY(check_shape(from, error));
    TRY(check_indices(from, &ascends, error));
    TRY(check_owners(panels, from, error));
    if (!reserve_owners(panels, (size_t)from->first + (size_t)from->width))
        return FAIL_NO_MEMORY(error);
    int64_t *sorted = ascends ? NULL : sort_indices(from);
    struct registered_panel *panel = NULL;
    accsplit_status status =
        ascends || sorted ? build(from, sorted, &panel, error) : FAIL_NO_MEMORY(error);
    free(sorted);
    TRY(status);
    panel->next = panels->list;
    panels->list = panel;
    set_owner(panels, panel, &panel->view);
    return ACCSPLIT_OK;
}

void panels_clear(struct panels *panels)
{
    while (panels->list) {
        struct registered_panel *panel = panels->list;
        panels->list = panel->next;
        set_owner(panels, panel, NULL);
        free(panel);
    }
}

void panels_free(struct panels *panels)
{
    panels_clear(panels);
    free(panels->owner[0]);
}

size_t shadow_header_bytes(const struct registered_panel *panel)
{
    return heap_rounded(sizeof panel->view + panel->index_bytes);
}

size_t shadow_value_bytes(const struct registered_panel *panel, char type)
{
    return panel->height * panel->columns * type_bytes(type);
}

size_t shadow_bytes(const struct registered_panel *panel, char type)
{
    return shadow_header_bytes(panel) + shadow_value_bytes(panel, type);
}

static const void *in_shadow(const struct registered_panel *panel, const void *array)
{
    if (!array)
        return NULL;
    return panel->shadow + sizeof panel->view + ((const char *)array - (const char *)panel->index);
}

void shadow_write_header(const struct registered_panel *panel, char *header)
{
    struct panel_view view = panel->view;
    view.values = panel->shadow + shadow_header_bytes(panel);
    view.ld = view.offsets ? 0 : (int32_t)panel->height;
    view.missed = 0;
    view.chunks = in_shadow(panel, view.chunks);
    view.places = in_shadow(panel, view.places);
    view.first_rows = in_shadow(panel, view.first_rows);
    view.offsets = in_shadow(panel, view.offsets);
    memcpy(header, &view, sizeof view);
    memcpy(header + sizeof view, panel->index, panel->index_bytes);
}

accsplit_status panel_missed(const struct registered_panel *panel, accsplit_error *error)
{
    bool is_l = panel->kind == ACCSPLIT_PANEL_L;
    return FAIL(error, ACCSPLIT_INVALID,
                "an update has an entry in a %s that the %c panel at %d does not hold",
                is_l ? "row" : "column", is_l ? 'L' : 'U', panel->view.first);
}
