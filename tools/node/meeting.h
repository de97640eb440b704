/* The ranks of a job on this node, in step with each other. */
#ifndef TOOLS_NODE_MEETING_H
#define TOOLS_NODE_MEETING_H

#include "base/node.h"
#include "tools/node/launch.h"

struct meeting {
    struct launch launch;
    int *sockets; /* by rank: the first has one to each of the others, and they one to it */
};

/* Finds the launcher, and waits for the node's other ranks. Outside a job, or alone on the node,
 * nothing here waits. Call meeting_close whatever this returns. */
accsplit_status meeting_open(struct meeting *meeting, const struct node *node,
                             accsplit_error *error);
void meeting_close(struct meeting *meeting);

/* `all` has `bytes` for each rank, and this rank has filled its own. Waits for all the others, and
 * fills in theirs. It fails, and never hangs, if one of them has ended. */
accsplit_status meeting_gather(struct meeting *meeting, void *all, size_t bytes,
                               accsplit_error *error);

/* Waits until every rank has come this far. */
accsplit_status meeting_wait(struct meeting *meeting, accsplit_error *error);

/* Waits until each earlier rank has passed its turn on or ended, so that they write one at a time
 * without a lock. */
void meeting_take_turn(struct meeting *meeting);
/* Then waits for the later ranks' turns. */
void meeting_pass_turn(struct meeting *meeting);

#endif
