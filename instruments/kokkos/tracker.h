/* The kernels, regions and copies that have begun and not ended. One thread at a time uses it. */
#ifndef INSTRUMENTS_KOKKOS_TRACKER_H
#define INSTRUMENTS_KOKKOS_TRACKER_H

#include <pthread.h>

#include "instruments/kokkos/ledger.h"

enum { MOST_OPEN = 4096, MOST_DEPTH = 256, QUEUED = 16, QUEUED_LABEL = 256 };

struct open_kernel {
    uint64_t id;    /* 0 when the slot is free */
    int64_t *ticks; /* its entry's, or its place's in the queue */
    int64_t began;
};

/* A kernel on its way to the ledger. Among many labels, finding one takes two loads from main
 * memory; they are started early, and finish while the next few kernels run. */
struct queued_kernel {
    uint64_t id; /* 0 when the place is free */
    int64_t ticks;
    struct key key;
    char label[QUEUED_LABEL];
};

/* A region or a copy. Their ends name nothing, so each belongs to the thread that began it. */
struct open_range {
    pthread_t thread;
    struct entry *entry, *copy; /* for a copy, its direction and its own */
    int64_t began, covered[COVERS];
    int64_t untracked; /* ranges begun inside it that found no room, and have not ended */
    int depth;
};

/* The time during which at least one of some ranges was open, on any thread. */
struct cover {
    int64_t ticks, since, open;
};

struct tracker {
    struct ledger ledger;
    struct cover covers[COVERS];
    bool counts_cycles;
    int64_t first_tick;
    double first_second;
    uint64_t serial;
    int free_count, range_count, next_evicted;
    int64_t unmatched, left_open, untracked;
    double wall_seconds, tick_seconds; /* once it has stopped */
    struct queued_kernel queue[QUEUED];
    uint16_t free_slots[MOST_OPEN];
    struct open_kernel kernels[MOST_OPEN];
    struct open_range ranges[MOST_OPEN];
};

/* NULL when there is no memory. */
struct tracker *tracker_start(void);
/* Ends whatever is still open. */
void tracker_stop(struct tracker *tracker);
void tracker_free(struct tracker *tracker);

uint64_t tracker_begin_kernel(struct tracker *tracker, enum kind kind, const char *label);
void tracker_end_kernel(struct tracker *tracker, uint64_t id);

void tracker_begin_region(struct tracker *tracker, const char *label);
void tracker_begin_copy(struct tracker *tracker, const char *direction, const char *label,
                        uint64_t bytes);
/* Ends this thread's innermost KIND_REGION, or with KIND_DIRECTION its innermost copy. */
void tracker_end_range(struct tracker *tracker, enum kind kind);

#endif
