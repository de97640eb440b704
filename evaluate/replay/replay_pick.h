/* Chooses the updates that a replay runs. */
#ifndef EVALUATE_REPLAY_REPLAY_PICK_H
#define EVALUATE_REPLAY_REPLAY_PICK_H

#include "evaluate/replay/state.h"

/* Samples the updates by cost, to fit the budget. */
accsplit_status replay_pick(struct replay *replay, accsplit_error *error);

/* Widens the buffers for what the picks need. */
void replay_include_sizes(const struct replay *replay, int threads, struct buffer_sizes *sizes);

/* Fetching the shadow of an update's own panels. */
struct job replay_return_job(const struct replay *replay, const accsplit_update *update);

#endif
