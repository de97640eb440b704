/* What a plan holds on the accelerator and for it, from one factorization to the next. */
#ifndef EXEC_PLAN_RESIDENCE_H
#define EXEC_PLAN_RESIDENCE_H

#include "device/batch_list.h"
#include "exec/heap.h"
#include "partition/plan/plan.h"

enum { NO_EVENT = -1 };

struct heap_block {
    struct heap *heap;
    char *memory;
    size_t bytes;
};

struct assembled_column {
    bool is_assembled;
    int32_t top;     /* the first row of its supernode that the accelerator holds */
    int32_t count;   /* of its entries */
    int64_t ring_at; /* the entry of the ring that holds that row */
    int64_t list_at;
};

/* What one step assembles. */
struct assembled_part {
    int32_t order_end;
    int64_t first, end;   /* in the lists */
    int64_t ring_entries; /* that are zeroed first */
};

/* The matrix's entries for the columns that the accelerator assembles. */
struct assembly {
    struct assembled_column *columns; /* NULL if there are none */
    int32_t *order;                   /* of those that are assembled, step by step */
    struct assembled_part *parts;     /* for each step */
    struct heap_block lists;          /* pinned: the entries, and then their places in the ring */
    int64_t *places;  /* NULL without lists: the host then fills those columns, and sends them */
    unsigned version; /* of the entry map that the places are for; 0 for none */
};

/* Steps of one queue that are given to the accelerator together, and whose last has an event. */
struct burst {
    int32_t first, last;
    struct captured_graph *graph;
    bool is_refused; /* as a graph */
};

struct issued_burst {
    int32_t last;
    double seconds; /* since the origin */
};

struct residence {
    unsigned start; /* of the executor's device, when this was set up; 0 before */
    struct heap_block memory, descriptors, pinned;
    struct heap_block products; /* for the work queue's batches, if they are grouped */
    char *ring, *workspace, *slots;
    const int32_t *rows;
    int64_t *row_at; /* for each supernode, or -1 */
    struct batch_list batches;
    int32_t *first_batch; /* of each step, and then the total */
    struct assembly assembly;

    int32_t *event;    /* for each step, a place among the executor's, or NO_EVENT */
    int32_t origin;    /* the event that a factorization's times count from */
    int32_t *burst_of; /* for each queued step */
    struct burst *bursts;
    int32_t burst_count;
    bool is_warm; /* every call has been made once */

    /* One factorization. */
    double origin_seconds;
    struct issued_burst *issued;
    int32_t issued_count;
};

/* ---- residence.c ---- */

/* Starts the device if need be, and sets up what is not there yet. */
accsplit_status residence_enter(accsplit_cholesky *run, accsplit_error *error);
void residence_leave(accsplit_cholesky *run);

/* Of the host's memory. */
size_t residence_bytes(const accsplit_cholesky *run);

/* Both keep `block` up to date. The first is false if there is no room. */
bool heap_block_take(struct heap_block *block, struct heap *heap, size_t bytes);
void heap_block_return(struct heap_block *block);

/* Some columns of a supernode, from their diagonal down, which lie `at` bytes into the ring. */
struct factor_panel resident_panel(const accsplit_cholesky *run, int64_t at, int s, int column,
                                   int width);
struct factor_source resident_source(const accsplit_cholesky *run, const struct piece *piece);

static inline bool step_computes(const struct step *step)
{
    return step_is_queued(step) && step->shown.kind != ACCSPLIT_STEP_SEND &&
           step->shown.kind != ACCSPLIT_STEP_RECEIVE;
}

/* ---- batches.c ---- */

/* Lists the batches of every step. False when out of memory. */
bool batches_describe(accsplit_cholesky *run);

/* ---- assembly.c ---- */

/* False when out of memory. */
bool assembly_open(accsplit_cholesky *run);

/* Lists the entries for the sends that assemble, or else fills their columns on the host. */
void assembly_begin(accsplit_cholesky *run);

/* Queues such a send, if the entries are listed. */
void assembly_queue(const accsplit_cholesky *run, int32_t index, int stream);

/* Zeroes what a step leaves out of the columns that it brings back, if nothing has filled them. */
void assembly_returned(const accsplit_cholesky *run, const struct step *step);

/* ---- bursts.c ---- */

/* Cuts the queues into bursts, and numbers the events. False when out of memory. */
bool bursts_open(accsplit_cholesky *run);

/* When what their calls point to has changed. */
void bursts_drop_graphs(accsplit_cholesky *run);

void bursts_begin(accsplit_cholesky *run);
void burst_issue(accsplit_cholesky *run, struct burst *burst);

/* Once the accelerator is idle. Returns the time during which it had work in any queue. */
double bursts_end(accsplit_cholesky *run);

/* ---- device_steps.c ---- */

int stream_of_queue(enum step_queue queue);

/* Queues a step behind those that it must follow. Without `works`, only its event is recorded. */
void device_step(accsplit_cholesky *run, int32_t index, bool works);

#endif
