/* Orders a finished run's entries, turns them into rows, and prices its copies with the profile. */
#include "instruments/kokkos/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

static bool is_one_of(const char *space, size_t length, const char *const *names)
{
    for (; *names; names++)
        if (strlen(*names) == length && strncmp(space, *names, length) == 0)
            return true;
    return false;
}

/* The calibrated kernel for a direction, or KERNELS if it is not between host and device. Managed
 * memory is neither: its pages may be on either side. */
static enum kernel transfer_of(const char *direction, const accsplit_model *model)
{
    static const char *const pageable[] = {"Host", "HBW", NULL};
    static const char *const pinned[] = {"CudaHostPinned", "HIPHostPinned", "SYCLHostUSM", NULL};
    static const char *const devices[] = {
        "Cuda", "HIP", "SYCLDeviceUSM", "OpenMPTargetSpace", "OpenACCSpace", NULL};
    const char *arrow = strstr(direction, ARROW);
    if (!arrow)
        return KERNELS;
    const char *spaces[] = {direction, arrow + strlen(ARROW)};
    const size_t lengths[] = {(size_t)(arrow - direction), strlen(spaces[1])};
    for (int host = 0; host < 2; host++) {
        if (!is_one_of(spaces[!host], lengths[!host], devices))
            continue;
        bool is_pageable = is_one_of(spaces[host], lengths[host], pageable);
        enum kernel staged = host ? D2H_PAGEABLE : H2D_PAGEABLE;
        if (is_pageable && model && model_has(model, staged))
            return staged;
        if (is_pageable || is_one_of(spaces[host], lengths[host], pinned))
            return host ? D2H : H2D;
    }
    return KERNELS;
}

/* Transfers cost the same in every type's model, so any that the profile has will do. */
static void load_model(struct summary *s)
{
    for (const char *type = "dscz"; *type; type++)
        if (accsplit_open(&(accsplit_selection){.type = *type}, &s->model, &s->no_profile) !=
            ACCSPLIT_NO_KERNEL)
            break;
    static const enum kernel transfers[] = {H2D, D2H};
    if (s->model) {
        s->no_profile = (accsplit_error){0};
        model_require(s->model, transfers, COUNT(transfers), &s->no_profile);
    }
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int in_report_order(const void *left, const void *right)
{
    const struct entry *a = *(const struct entry *const *)left;
    const struct entry *b = *(const struct entry *const *)right;
    if (a->parent != b->parent)
        return compare(a->parent, b->parent);
    int section = max_int(a->kind, KIND_SCAN) - max_int(b->kind, KIND_SCAN);
    return section ? section : compare(b->ticks, a->ticks);
}

static double seconds_of(const struct summary *s, int64_t ticks)
{
    return larger((double)ticks, 0) * s->tracker->tick_seconds;
}

bool summary_open(struct summary *s, const struct tracker *tracker)
{
    const struct ledger *ledger = &tracker->ledger;
    *s = (struct summary){.tracker = tracker,
                          .entries = calloc((size_t)ledger->count, sizeof(const struct entry *))};
    if (!s->entries)
        return false;
    bool crosses = false;
    for (const struct entry *entry = NULL; (entry = ledger_next(ledger, entry));) {
        if (entry->count)
            s->entries[s->count++] = entry;
        if (entry->kind <= KIND_SCAN)
            s->kernel_seconds += seconds_of(s, entry->ticks);
        crosses |= entry->kind == KIND_DIRECTION && transfer_of(entry->label, NULL) != KERNELS;
    }
    qsort(s->entries, s->count, sizeof(const struct entry *), in_report_order);
    if (crosses)
        load_model(s);
    return true;
}

void summary_close(struct summary *summary)
{
    accsplit_close(summary->model);
    free(summary->entries);
}

/* The entries under one parent. */
struct family {
    const struct entry *parent;
    size_t next, end;
    size_t path_length; /* of the parent's path */
};

static size_t first_under(const struct summary *s, uint32_t place)
{
    size_t low = 0;
    for (size_t high = s->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (s->entries[middle]->parent < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct family family_of(const struct summary *s, const struct entry *parent,
                               size_t path_length)
{
    uint32_t place = ledger_place(&s->tracker->ledger, parent);
    return (struct family){parent, first_under(s, place), first_under(s, place + 1), path_length};
}

static double calibrated(const struct summary *s, enum kernel kernel, const struct entry *copy)
{
    accsplit_estimate estimate;
    if (accsplit_estimate_kernel(s->model, kernel_name(kernel),
                                 &(accsplit_shape){.bytes = (int64_t)copy->each}, &estimate, NULL))
        return NAN;
    return estimate.seconds * (double)copy->count;
}

static void describe_copies(const struct summary *s, const struct entry *entry,
                            const struct entry *direction, struct kokkos_row *row)
{
    row->direction = direction->label;
    row->bytes = (int64_t)entry->bytes;
    enum kernel kernel = transfer_of(direction->label, s->model);
    if (!s->model || kernel == KERNELS)
        return;
    struct family copies = family_of(s, entry, 0);
    double seconds = entry->kind == KIND_COPY ? calibrated(s, kernel, entry) : 0;
    int64_t priced = entry->kind == KIND_COPY ? entry->count : 0;
    for (size_t i = copies.next; i < copies.end; i++) {
        seconds += calibrated(s, kernel, s->entries[i]);
        priced += s->entries[i]->count;
    }
    if (priced == entry->count && !isnan(seconds)) {
        row->calibrated_seconds = seconds;
        row->calibrated_kernel = kernel_name(kernel);
    }
}

static struct kokkos_row row_of(const struct summary *s, const struct entry *entry,
                                const struct entry *parent)
{
    static const char *const kinds[KINDS] = {"for",    "reduce",    "scan",
                                             "region", "direction", "copy"};
    struct kokkos_row row = {.kind = kinds[entry->kind],
                             .count = entry->count,
                             .seconds = seconds_of(s, entry->ticks),
                             .outside_kernels_seconds = NAN,
                             .uncovered_seconds = NAN,
                             .calibrated_seconds = NAN};
    double whole = entry->kind <= KIND_SCAN ? s->kernel_seconds : s->tracker->wall_seconds;
    row.share = whole > 0 ? row.seconds / whole : 0;
    if (entry->kind == KIND_REGION) {
        row.outside_kernels_seconds = seconds_of(s, entry->ticks - entry->covered[BY_KERNELS]);
        row.uncovered_seconds = seconds_of(s, entry->ticks - entry->covered[BY_ANY_WORK]);
    } else if (entry->kind > KIND_REGION) {
        describe_copies(s, entry, parent ? parent : entry, &row);
    }
    return row;
}

void summary_walk(const struct summary *s, row_callback *callback, void *context)
{
    /* One more level for regions under the other labels, and one for the last's empty family. */
    struct family stack[MOST_DEPTH + 2] = {family_of(s, NULL, 0)};
    char label[LABEL_BYTES + 32];
    char path[2 * LABEL_BYTES] = "";
    for (int depth = 0; depth >= 0;) {
        struct family *family = &stack[depth];
        if (family->next == family->end) {
            depth--;
            continue;
        }
        const struct entry *entry = s->entries[family->next++];
        struct kokkos_row row = row_of(s, entry, family->parent);
        TEXT_SET(label, "%s", entry->label);
        if (entry->is_cut) /* labels that differ only past the cut still look different */
            TEXT_ADD(label, "...#%08x", (unsigned)(entry->hash >> 32));
        row.label = label;
        if (entry->kind == KIND_REGION) {
            path[family->path_length] = '\0';
            int room = max_int((int)(sizeof path - family->path_length) - 2, 0);
            TEXT_ADD(path, "%s%.*s", depth ? "/" : "", label_cut(label, room), label);
            row.path = path;
            row.depth = depth + 1;
        }
        callback(context, entry->kind, &row);
        if (entry->kind > KIND_SCAN && depth + 1 < COUNT(stack))
            stack[++depth] = family_of(s, entry, strlen(path));
    }
}
