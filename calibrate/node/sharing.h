/* How a node's ranks share its cores and GPUs. */
#ifndef CALIBRATE_NODE_SHARING_H
#define CALIBRATE_NODE_SHARING_H

#include "base/local_device.h"
#include "calibrate/node/placement.h"
#include "calibrate/node/rank_group.h"

/* What a rank measures with. */
struct rank_setup {
    char gpu_uuid[64]; /* empty without a GPU */
    struct device_name device;
    int threads;
};

struct device_sharing {
    int ranks_per_device;
    bool stores;   /* it is the first of the ranks that measure with the same setup */
    bool one_kind; /* all of the node's ranks do */
};

/* Ranks that the launcher left on the same CPUs each keep a share of them. */
accsplit_status share_cores(struct rank_group *group, struct cores *cores, accsplit_error *error);

/* What "auto" means for this rank: the visible GPUs are dealt to the ranks in turn. */
struct device_name rank_device(const struct launch *launch, struct device_name asked);

struct rank_setup rank_setup_of(const struct placement *place);
struct device_sharing device_sharing_of(const struct rank_setup *setups, int ranks, int rank);
accsplit_status share_setups(struct rank_group *group, const struct placement *place,
                             struct device_sharing *sharing, accsplit_error *error);

#endif
