/* Matches the ends of kernels, regions and copies with their beginnings, and adds up their times.
 */
#include "instruments/kokkos/tracker.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/node.h"
#include "base/util.h"

/* Reading the system's clock twice would take half of a kernel's allowance. The cycle counter is
 * used where the operating system itself keeps time by it, and so vouches for it on all cores. */
static bool cycles_keep_time(void)
{
    char source[NODE_TEXT];
    node_read_line(source, "%s/sys/devices/system/clocksource/clocksource0/current_clocksource",
                   node_root());
    return strcmp(source, "tsc") == 0;
}

static int64_t ticks(const struct tracker *t)
{
#ifdef __x86_64__
    if (t->counts_cycles)
        return (int64_t)__builtin_ia32_rdtsc();
#endif
    return (int64_t)(1e9 * (clock_seconds() - t->first_second));
}

static void cover_begin(struct cover *cover, int64_t now)
{
    if (cover->open++ == 0)
        cover->since = now;
}

static void cover_end(struct cover *cover, int64_t now)
{
    if (--cover->open == 0)
        cover->ticks += now - cover->since;
}

static int64_t cover_so_far(const struct cover *cover, int64_t now)
{
    return cover->ticks + (cover->open ? now - cover->since : 0);
}

struct tracker *tracker_start(void)
{
    struct tracker *t = calloc(1, sizeof *t);
    if (!t || !ledger_open(&t->ledger)) {
        tracker_free(t);
        return NULL;
    }
    for (; t->free_count < MOST_OPEN; t->free_count++)
        t->free_slots[t->free_count] = (uint16_t)(MOST_OPEN - 1 - t->free_count);
    t->counts_cycles = cycles_keep_time();
    t->first_second = clock_seconds();
    t->first_tick = ticks(t);
    return t;
}

void tracker_free(struct tracker *tracker)
{
    if (tracker)
        ledger_close(&tracker->ledger);
    free(tracker);
}

static void close_kernel(struct tracker *t, int slot, int64_t now)
{
    struct open_kernel *kernel = &t->kernels[slot];
    *kernel->ticks += now - kernel->began;
    kernel->id = 0;
    cover_end(&t->covers[BY_KERNELS], now);
    cover_end(&t->covers[BY_ANY_WORK], now);
    t->free_slots[t->free_count++] = (uint16_t)slot;
}

static void enter_in_ledger(struct tracker *t, struct queued_kernel *queued)
{
    if (!queued->id)
        return;
    struct entry *entry = ledger_find(&t->ledger, &queued->key);
    struct open_kernel *kernel = &t->kernels[queued->id % MOST_OPEN];
    entry->count++;
    entry->ticks += queued->ticks;
    if (kernel->id == queued->id)
        kernel->ticks = &entry->ticks;
    queued->id = 0;
}

uint64_t tracker_begin_kernel(struct tracker *t, enum kind kind, const char *label)
{
    /* So many are open only if their ends never come, so one of them makes way. */
    if (!t->free_count) {
        close_kernel(t, t->next_evicted, ticks(t));
        t->next_evicted = (t->next_evicted + 1) % MOST_OPEN;
        t->left_open++;
    }
    const uint64_t id = ++t->serial * MOST_OPEN + t->free_slots[--t->free_count];
    struct open_kernel *kernel = &t->kernels[id % MOST_OPEN];
    struct queued_kernel *queued = &t->queue[t->serial % QUEUED];
    enter_in_ledger(t, queued);
    ledger_fetch_entry(&t->ledger, &t->queue[(t->serial + QUEUED / 2) % QUEUED].key);

    kernel->id = queued->id = id;
    kernel->ticks = &queued->ticks;
    queued->ticks = 0;
    size_t length = key_set(&queued->key, kind, label, 0, 0);
    ledger_fetch_slot(&t->ledger, &queued->key);
    /* GCC would turn a memcpy of a bounded length into a string instruction that is slow to start.
     */
    if (length < QUEUED_LABEL)
        queued->key.label = memmove(queued->label, queued->key.label, length + 1);
    else
        enter_in_ledger(t, queued);

    kernel->began = ticks(t);
    cover_begin(&t->covers[BY_KERNELS], kernel->began);
    cover_begin(&t->covers[BY_ANY_WORK], kernel->began);
    return id;
}

void tracker_end_kernel(struct tracker *t, uint64_t id)
{
    if (id && t->kernels[id % MOST_OPEN].id == id)
        close_kernel(t, (int)(id % MOST_OPEN), ticks(t));
    else
        t->unmatched++;
}

static struct open_range *innermost(struct tracker *t, enum kind kind)
{
    pthread_t self = pthread_self();
    for (int i = t->range_count - 1; i >= 0; i--)
        if (pthread_equal(t->ranges[i].thread, self) && t->ranges[i].entry->kind == kind)
            return &t->ranges[i];
    return NULL;
}

/* NULL if there is no room. The outer range then remembers to let one end go by. */
static struct open_range *open_range(struct tracker *t, struct open_range *outer)
{
    if (t->range_count == MOST_OPEN ||
        (outer && (outer->untracked || outer->depth == MOST_DEPTH))) {
        t->untracked++;
        if (outer)
            outer->untracked++;
        return NULL;
    }
    struct open_range *range = &t->ranges[t->range_count++];
    *range = (struct open_range){.thread = pthread_self(), .depth = outer ? outer->depth + 1 : 1};
    return range;
}

static struct entry *count_in(struct tracker *t, enum kind kind, const char *label,
                              const struct entry *parent, uint64_t each)
{
    struct key key;
    key_set(&key, kind, label, ledger_place(&t->ledger, parent), each);
    struct entry *entry = ledger_find(&t->ledger, &key);
    entry->count++;
    return entry;
}

void tracker_begin_region(struct tracker *t, const char *label)
{
    struct open_range *outer = innermost(t, KIND_REGION);
    struct open_range *range = open_range(t, outer);
    if (!range)
        return;
    range->entry = count_in(t, KIND_REGION, label, outer ? outer->entry : NULL, 0);
    range->began = ticks(t);
    for (int i = 0; i < COVERS; i++)
        range->covered[i] = cover_so_far(&t->covers[i], range->began);
}

void tracker_begin_copy(struct tracker *t, const char *direction, const char *label, uint64_t bytes)
{
    struct open_range *range = open_range(t, innermost(t, KIND_DIRECTION));
    if (!range)
        return;
    range->entry = count_in(t, KIND_DIRECTION, direction, NULL, 0);
    range->copy = count_in(t, KIND_COPY, label, range->entry, bytes);
    range->entry->bytes += bytes;
    range->copy->bytes += bytes;
    range->began = ticks(t);
    cover_begin(&t->covers[BY_ANY_WORK], range->began);
}

static void close_range(struct tracker *t, struct open_range *range, int64_t now)
{
    range->entry->ticks += now - range->began;
    if (range->copy) {
        range->copy->ticks += now - range->began;
        cover_end(&t->covers[BY_ANY_WORK], now);
    } else {
        for (int i = 0; i < COVERS; i++)
            range->entry->covered[i] += cover_so_far(&t->covers[i], now) - range->covered[i];
    }
    t->range_count--;
    memmove(range, range + 1, (size_t)(t->ranges + t->range_count - range) * sizeof *range);
}

void tracker_end_range(struct tracker *t, enum kind kind)
{
    int64_t now = ticks(t);
    struct open_range *range = innermost(t, kind);
    if (!range)
        t->unmatched++;
    else if (range->untracked)
        range->untracked--;
    else
        close_range(t, range, now);
}

void tracker_stop(struct tracker *t)
{
    t->wall_seconds = clock_seconds() - t->first_second;
    int64_t now = ticks(t);
    t->tick_seconds = t->wall_seconds / larger((double)(now - t->first_tick), 1);
    t->left_open += MOST_OPEN - t->free_count + t->range_count;
    for (int slot = 0; slot < MOST_OPEN; slot++)
        if (t->kernels[slot].id)
            close_kernel(t, slot, now);
    for (int i = 0; i < QUEUED; i++)
        enter_in_ledger(t, &t->queue[i]);
    while (t->range_count)
        close_range(t, &t->ranges[t->range_count - 1], now);
}
