/* A plan as the runner reads it. */
#ifndef PARTITION_PLAN_PLAN_H
#define PARTITION_PLAN_PLAN_H

#include <stdatomic.h>

#include "model/form.h"
#include "partition/plan/solve_schedule.h"
#include "partition/plan/tree.h"

/* On the accelerator, each target and each source of a batch takes this many bytes to describe. */
enum { PLAN_DESCRIPTOR_BYTES = 48, PLAN_ALIGNMENT = 256 };

/* No supernode of at most so many columns is cut into panels. */
enum { LEAST_PANEL_WIDTH = 64 };

/* One update of a panel, by `k` of a supernode's columns from `column` on. It reads that
 * supernode's last `m` rows, of which the first `n` are columns of the panel. */
struct piece {
    int32_t source, column, m, n, k;
    int32_t direct_row; /* as in struct panel_update_call */
    int32_t device_ld;  /* 0 on the host */
    int64_t device_at;  /* bytes from the start of the ring to its first entry */
};

static inline const int32_t *piece_rows(const struct tree *tree, const struct piece *piece)
{
    return tree_rows(tree, piece->source + 1) - piece->m;
}

/* The accelerator takes the steps of each queue in order, and the queues side by side. */
enum step_queue { QUEUE_WORK, QUEUE_DIAGONAL, QUEUE_IN, QUEUE_OUT, QUEUES, NOT_QUEUED = QUEUES };

/* A step works on a panel, or on a cluster: many small supernodes that stay together. */
struct step {
    accsplit_step shown;
    double seconds;
    float crowding_seconds; /* in QUEUE_DIAGONAL: by how much it holds up QUEUE_WORK */
    int32_t calls;          /* that enqueue it, but for events */
    int32_t first_after;
    enum step_queue queue;
    bool on_cluster;
    /* Of a send that no fill comes before: only the matrix's entries go over, and the accelerator
     * zeroes the rest. */
    bool assembles;
    bool batch;      /* of an update on the accelerator: its pieces share a launch */
    bool unfactored; /* of a panel's return: the host has yet to factor it */
    /* A cluster's places in the plan's sequence, or an update's pieces. */
    int32_t first, end;
    /* The panel's first column and first row in the supernode, and its width. A panel that is sent
     * again as a source starts lower than its diagonal. */
    int32_t column, top, width;
    /* The panel's columns that a fill, a copy or a transfer takes. */
    int32_t first_part, end_part;
    /* Bytes from the start of the ring to the panel or the cluster. There, columns have no gaps,
     * and one supernode follows another. */
    int64_t device_at;
    int64_t slot_at; /* bytes into the pinned memory; -1 if the transfer goes without */
};

static inline bool step_is_queued(const struct step *step)
{
    return step->queue != NOT_QUEUED;
}

/* The steps of one way to factor a tree. */
struct schedule {
    struct step *steps;
    struct piece *pieces;
    int32_t *after;
    size_t step_count, piece_count, after_count;
    size_t step_capacity, piece_capacity, after_capacity;
    int32_t *sequence;                   /* every supernode, after its descendants */
    int32_t *follower_start, *followers; /* the reverse of `after` */
    int width;                           /* of the widest panel */
    int threads;                         /* that it has work for */
    bool linked;                         /* as in struct plan_prices */
    bool factors_there;                  /* the accelerator factors a panel outside a batch */
    /* On the accelerator: a ring of panels, one product, and indices with descriptors. */
    size_t ring_bytes, workspace_bytes, index_bytes;
    size_t pinned_bytes;
    int64_t calls;         /* that enqueue the accelerator's steps and their events */
    double moved_bytes;    /* in both directions */
    double gather_seconds; /* one thread's, to list the entries that are sent on their own */
    double seconds;        /* predicted, without start-up */
};

void schedule_free(struct schedule *schedule);

struct accsplit_plan {
    const struct form *form;
    struct tree tree;
    struct schedule schedule;
    struct solve_schedule solves;
    accsplit_plan_summary summary;
    double batch_weight;                 /* in its prices */
    int32_t *acc_columns, *cluster_step; /* for each supernode */
    atomic_int other_owners;
};

/* As accsplit_plan_make, with each side's prices multiplied by a factor above 0. The link counts
 * with the accelerator. All that the plan predicts is at those prices. */
accsplit_status plan_make_scaled(const accsplit_model *model, const accsplit_structure *structure,
                                 const accsplit_plan_options *options,
                                 const double scale[PLAN_SIDES], accsplit_plan **plan,
                                 accsplit_error *error);

/* The memory that the plan itself takes. */
size_t plan_bytes(const accsplit_plan *plan);

/* Adds an owner. Each frees the plan, and it lasts until the last one has. */
static inline accsplit_plan *plan_share(const accsplit_plan *plan)
{
    accsplit_plan *shared = (accsplit_plan *)plan;
    shared->other_owners++;
    return shared;
}

/* Panels are about equally wide, and start at multiples of 8 columns. */
static inline int panels_of(int columns, int width)
{
    return (columns - 1) / width + 1;
}

static inline int panel_start(int columns, int panels, int panel)
{
    return panel == panels ? columns : (int)(((int64_t)columns * panel / panels + 7) / 8 * 8);
}

static inline size_t plan_aligned(size_t bytes)
{
    return (bytes + PLAN_ALIGNMENT - 1) / PLAN_ALIGNMENT * PLAN_ALIGNMENT;
}

#endif
