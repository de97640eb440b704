/* The ranks of a job on this node, in step with each other. */
#ifndef CALIBRATE_NODE_RANK_GROUP_H
#define CALIBRATE_NODE_RANK_GROUP_H

#include "base/launch.h"
#include "base/node.h"

struct rank_group {
    struct launch launch;
    int *sockets; /* by rank: the first has one to each of the others, and they one to it */
};

/* Finds the launcher, and waits for the node's other ranks. Outside a job, or alone on the node,
 * nothing here waits. Call rank_group_close whatever this returns. */
accsplit_status rank_group_open(struct rank_group *group, const struct node *node,
                                accsplit_error *error);
/* The same, as if the job had no other rank on this node. */
accsplit_status rank_group_open_alone(struct rank_group *group, accsplit_error *error);
void rank_group_close(struct rank_group *group);

/* `all` has `bytes` for each rank, and this rank has filled its own. Waits for all the others, and
 * fills in theirs. It fails, and never hangs, if one of them has ended. */
accsplit_status rank_group_gather(struct rank_group *group, void *all, size_t bytes,
                                  accsplit_error *error);

/* Waits until every rank has come this far. */
accsplit_status rank_group_wait(struct rank_group *group, accsplit_error *error);

/* Waits until each earlier rank has passed its turn on or ended, so that they write one at a time
 * without a lock. */
void rank_group_take_turn(struct rank_group *group);
/* Then waits for the later ranks' turns. */
void rank_group_pass_turn(struct rank_group *group);

#endif
