/* The planner's working state, while it drafts one schedule after another for a tree. */
#ifndef PARTITION_PLAN_DRAFT_H
#define PARTITION_PLAN_DRAFT_H

#include "partition/plan/batch_prices.h"
#include "partition/plan/calls.h"

/* ---- What is the same for every draft (priced_tree.c) ---- */

/* A supernode's fill, the updates that it receives, and its factoring. */
struct supernode_costs {
    double flops;        /* counted as in real arithmetic */
    float host, subtree; /* seconds on a host thread, and their sum over its subtree */
    int32_t widest;      /* supernode in its subtree */
    struct batch_load loads[PANEL_WORKS];
};

struct priced_tree {
    const struct tree *tree;
    struct plan_prices prices;
    struct supernode_costs *costs;
    struct tile_reach *reaches; /* for each update, with an accelerator behind a link */
    int threads;
    size_t device_bytes; /* SIZE_MAX for no limit */
    double host_seconds; /* on one thread */
    double in_order_seconds, bound_seconds;
    double flops, entries;
    int widest, tallest;
    int levels; /* supernodes on the longest path to a root, which go one after another */
};

static inline struct tile_reach update_reach(const struct priced_tree *priced, int64_t update)
{
    return priced->reaches ? priced->reaches[update] : (struct tile_reach){0};
}

accsplit_status priced_tree_open(struct priced_tree *priced, const accsplit_plan *plan,
                                 const accsplit_model *model, const accsplit_plan_options *options,
                                 const double scale[PLAN_SIDES], accsplit_error *error);
void priced_tree_close(struct priced_tree *priced);

/* ---- The choices that make one draft ---- */

enum placing {
    PLACE_HOST,
    PLACE_DEVICE,   /* wherever that fits */
    PLACE_EARLIEST, /* where it is expected to finish first */
    PLACE_AS_GIVEN, /* by `sides` */
    /* One supernode after another. The accelerator gets the calls of at least some size, and keeps
     * nothing. */
    PLACE_BY_SIZE
};

struct least_sizes {
    int rows, depth; /* of an update's source */
    int width;       /* of a supernode to factor */
};

struct recipe {
    enum placing clusters, panels;
    const unsigned char *sides;
    struct least_sizes least;
    int width;            /* of the widest panel */
    int batch_width;      /* of the widest supernode that a GPU factors in a batch */
    double batch_seconds; /* the host's time for the largest cluster that a GPU is given */
    double share_seconds; /* of a thread's part of the updates that no panel is waiting for */
    double grain_seconds; /* the host's time for the largest cluster */
    bool spares_link;     /* only the last panels are sent, and the others assembled there */
    double device_bias;   /* a factor on the accelerator's times while sides are compared */
    double piece_bias;    /* and one on the host's, for the pieces of a panel that visits it */
    /* All whole subtrees come first, and the rest by level. Otherwise it is a postorder, which
     * lets the top start sooner and keeps its sources on the device for less long. */
    bool subtrees_first;
};

/* Consecutive supernodes of the sequence that one step factors, or one that is cut into panels. */
struct unit {
    int32_t first, end;
    enum { UNIT_SUBTREES, UNIT_CHAIN, UNIT_PANELS } kind; /* a chain needs earlier units */
    bool can_batch;
    double seconds; /* on a host thread */
};

/* ---- One draft ---- */

/* Traffic on the link also takes memory bandwidth from the host, which no price shows. So a plan
 * aims to move at most so many times its factor. */
static const double link_allowance = 1.25;

/* Supernodes in clusters that take about as long to draft as one piece does. */
enum { SUPERNODES_PER_WORK = 8 };

/* Bytes of the device's ring, and the last step of each queue to use them. */
struct ring_block {
    int64_t at, bytes;
    int32_t last_use[QUEUES];
    bool evicted;
};

/* Where a factored panel is. Each supernode of a cluster counts as one panel. */
struct panel_location {
    int32_t home;       /* the step after which the host has it */
    int32_t factored;   /* -1, or the step that factors it in QUEUE_DIAGONAL */
    int32_t block, top; /* -1, or the block that holds its rows from `top` down */
    float home_seconds; /* as estimated */
    int64_t device_at;
};

struct cut_panel {
    int supernode, index, column, width, height;
};

/* A piece that has yet to be given a side. */
struct candidate_piece {
    struct piece piece;
    struct tile_reach reach;            /* all 0 if its source is the target's own supernode */
    double host_seconds, ready_seconds; /* its time there, and when the host has its sources */
    double device_seconds, missing_bytes;
    bool on_device;
};

/* The part of a piece that reads one panel, on the accelerator. */
struct device_piece {
    struct piece piece;
    int index;               /* of that panel in its supernode */
    struct update_load load; /* all 0 if it has calls of its own */
    double seconds;
    bool is_added;
};

enum { INWARD, OUTWARD };

struct slot_ring {
    int32_t *last_reader; /* of each slot */
    int taken;
    int64_t bytes; /* of each */
};

struct draft {
    const struct priced_tree *priced;
    double least_part_seconds;
    struct recipe recipe;
    struct schedule schedule;
    bool out_of_memory; /* from then on, steps are added to no effect */
    struct step spare_step;
    size_t work; /* pieces and steps, over all drafts, which is what drafting takes time for */

    struct unit *units;
    size_t unit_count;
    int32_t *first_panel; /* of each supernode, and then the total */
    struct panel_location *panels;
    size_t panel_capacity;
    struct candidate_piece *pending; /* for the panel in hand */
    size_t pending_count, pending_capacity;
    struct device_piece *leaving; /* those of them that the accelerator applies */
    size_t leaving_count, leaving_capacity;
    int32_t awaited[QUEUES][QUEUES]; /* for each queue, the last step of each that it follows */
    int32_t *waited_by;              /* for each step, the last one that has it in its `after` */
    size_t waited_capacity;
    double sendable_bytes; /* what the allowance would leave, were all later panels sent too */
    int32_t previous;      /* the step that ends the last unit */

    /* Rough clocks, for choosing sides: the host as one shared worker, the device, the link. */
    double host_clock, device_clock, diagonal_clock, link_clock;

    struct ring_block *blocks;
    int32_t *queue; /* blocks, in the order in which the ring reaches them again */
    size_t block_count, block_capacity, queue_first, queue_end, queue_capacity;
    int64_t ring_limit, ring_head;
    int32_t freed[QUEUES]; /* the last step of each to use an evicted block */
    size_t index_limit, workspace_limit;
    bool *has_rows; /* for each supernode, whether the device holds its indices */
    struct slot_ring slots[2];
    struct batch_load (*level_loads)[PANEL_WORKS];
};

/* Whether PLACE_BY_SIZE gives the accelerator an update, or a supernode's factoring. */
static inline bool update_is_large(const struct draft *draft, int m, int k)
{
    return m >= draft->recipe.least.rows && k >= draft->recipe.least.depth;
}

static inline bool supernode_is_wide(const struct draft *draft, int supernode)
{
    return tree_width(draft->priced->tree, supernode) >= draft->recipe.least.width;
}

/* draft.c: drafts and times a schedule. False when out of memory. */
bool draft_open(struct draft *draft, const struct priced_tree *priced);
bool draft_make(struct draft *draft, const struct recipe *recipe);
void draft_close(struct draft *draft);

/* cut.c: fills the sequence and the units. */
bool cut_tree(struct draft *draft);

/* timing.c: gives each step its thread and times, as the runner would. */
bool schedule_time(struct schedule *schedule, const struct priced_tree *priced);

/* steps.c. A step's `after` is added before the next step is, and the pointer is valid as long. */
struct step *step_on_panel(struct draft *draft, accsplit_step_kind kind, accsplit_worker worker,
                           const struct cut_panel *panel);
struct step *step_on_cluster(struct draft *draft, accsplit_step_kind kind, accsplit_worker worker,
                             int first, int end);
/* Makes the last step wait for another. -1 is ignored. */
void step_after(struct draft *draft, int32_t earlier);
/* Returns a step that ends when all of a kind have, from step `first` on. */
int32_t step_join(struct draft *draft, int32_t first, accsplit_step_kind kind);
void piece_add(struct draft *draft, const struct piece *piece);
/* Makes room for one more item; false, and noted in the draft, when out of memory. */
bool draft_reserve(struct draft *draft, void *items, size_t *capacity, size_t count, size_t bytes);

static inline int32_t last_step(const struct draft *draft)
{
    return (int32_t)draft->schedule.step_count - 1;
}

static inline int panel_count(const struct draft *draft, int supernode)
{
    return draft->first_panel[supernode + 1] - draft->first_panel[supernode];
}

struct cut_panel panel_at(const struct draft *draft, int supernode, int index);

static inline struct panel_location *location_of(const struct draft *draft, int supernode,
                                                 int index)
{
    return &draft->panels[draft->first_panel[supernode] + index];
}

/* The panels that a piece reads: one of the target's own supernode, or all of another. */
struct panel_range {
    int first, end;
};

struct panel_range piece_panels(const struct draft *draft, const struct piece *piece);

/* host_steps.c. Each returns the step that ends its work, and advances the host's clock. */
int32_t host_cluster(struct draft *draft, const struct unit *unit);
/* Fills a panel, and applies the pending pieces that are not on the device. */
int32_t host_gather(struct draft *draft, const struct cut_panel *panel, bool urgent);
int32_t host_factor(struct draft *draft, const struct cut_panel *panel, int32_t gathered);
/* Prices a host step, and advances the host's clock. */
void host_charge(struct draft *draft, struct step *step, double seconds);
/* Less work is not worth a thread of its own. */
double least_part_seconds(const struct plan_prices *prices);
/* How many threads are worth sharing so much work on a panel's rows. */
int host_parts(const struct draft *draft, const struct cut_panel *panel, double seconds);

/* ring.c */
void ring_reset(struct draft *draft);
/* Evicts the oldest blocks, but not `kept`, to make room for one of up to a third of the ring. */
int32_t ring_take(struct draft *draft, int64_t bytes, int32_t kept);

/* Notes that the last step, which is queued, reads or writes a block. */
void ring_note_use(struct draft *draft, int32_t block);

static inline bool ring_fits(const struct draft *draft, double bytes)
{
    return 3 * (bytes + PLAN_ALIGNMENT) <= (double)draft->ring_limit;
}

static inline bool ring_holds(const struct draft *draft, const struct panel_location *panel)
{
    return panel->block >= 0 && !draft->blocks[panel->block].evicted;
}

/* transfers.c: a whole panel from row `top` of its supernode down, or a cluster. Each returns the
 * step that ends the transfer. */
struct payload {
    const struct cut_panel *panel;
    int top;
    const struct unit *cluster;
    int32_t block;
};

void slots_reset(struct draft *draft);
void slots_lay_out(struct draft *draft);
int slots_each_way(const struct priced_tree *priced);
/* With `fills`, the host does not hold the payload yet, and it starts as the matrix's entries. */
int32_t transfer_in(struct draft *draft, const struct payload *payload, int32_t after, bool fills);
int32_t transfer_out(struct draft *draft, const struct payload *payload, int32_t after);

/* device_clusters.c */
struct cluster_price {
    double seconds;
    int launches;
};

struct cluster_price device_cluster_price(const struct draft *draft, const struct unit *unit);
double cluster_bytes(const struct draft *draft, const struct unit *unit);
bool device_takes_cluster(const struct draft *draft, const struct unit *unit);
int32_t device_cluster(struct draft *draft, const struct unit *unit, struct cluster_price price);

static inline size_t missing_row_bytes(const struct draft *draft, int s)
{
    return draft->has_rows[s] ? 0 : sizeof(int32_t) * (size_t)tree_height(draft->priced->tree, s);
}

static inline void keep_rows_there(struct draft *draft, int s)
{
    draft->schedule.index_bytes += missing_row_bytes(draft, s);
    draft->has_rows[s] = true;
}

/* device_panels.c */

/* A rival's rule gets plain calls in one queue, on panels that the host has filled. */
static inline bool plans_for_gpu(const struct draft *draft)
{
    return draft->priced->prices.linked && draft->recipe.panels != PLACE_BY_SIZE;
}

/* Whether there is room for the panel and for the indices of its pending pieces. */
bool device_takes_panel(const struct draft *draft, const struct cut_panel *panel);
/* A piece's time there, and the bytes of its sources that must be sent first. ACCSPLIT_NEVER if
 * they do not fit. */
double device_piece_seconds(const struct draft *draft, const struct candidate_piece *candidate,
                            double *missing_bytes);
/* Sends a gathered panel, or with -1 assembles it there. Then applies its other pending pieces, may
 * factor it, and returns it. */
int32_t offload_panel(struct draft *draft, const struct cut_panel *panel, int32_t gathered,
                      bool factors);

/* place.c: chooses each unit's side, and adds its steps. */
void place_unit(struct draft *draft, const struct unit *unit);

/* policies.c: leaves the policy's best schedule in the plan, and says what it compared. */
accsplit_status search_schedules(accsplit_plan *plan, const struct priced_tree *priced,
                                 const accsplit_plan_options *options, accsplit_error *error);

double schedule_start_up_seconds(const struct schedule *schedule, const struct priced_tree *priced);

/* plan.c: works out what a plan with a schedule tells its readers. */
accsplit_status plan_complete(accsplit_plan *plan, const struct priced_tree *priced,
                              accsplit_error *error);

#endif
