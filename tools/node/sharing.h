/* How a node's ranks share its cores and GPUs. */
#ifndef TOOLS_NODE_SHARING_H
#define TOOLS_NODE_SHARING_H

#include "tools/node/meeting.h"
#include "tools/node/workbench.h"

/* What a rank measures with. */
struct seat {
    char gpu_uuid[64]; /* empty without a GPU */
    struct device_name device;
    int threads;
};

struct company {
    int ranks_per_device;
    bool stores;   /* it is the first of the ranks that measure with the same seat */
    bool one_kind; /* all of the node's ranks do */
};

/* Ranks that the launcher left on the same CPUs each keep a share of them. */
accsplit_status share_cores(struct meeting *meeting, struct cores *cores, accsplit_error *error);

/* The GPUs that CUDA would number for this process, counted without starting it. */
int visible_gpus(void);

/* What "auto" means for this rank: the visible GPUs are dealt to the ranks in turn. */
struct device_name rank_device(const struct launch *launch, struct device_name asked);

struct seat seat_of(const struct workbench *bench);
struct company company_of(const struct seat *seats, int ranks, int rank);
accsplit_status share_seats(struct meeting *meeting, const struct workbench *bench,
                            struct company *company, accsplit_error *error);

/* room_for_budget, within this rank's share of the host's and the GPU's memory. */
struct room shared_room(const struct workbench *bench, double budget_seconds, int ranks,
                        int ranks_per_device);

#endif
