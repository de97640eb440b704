/* Replay: runs a trace's updates for real, and compares the policies that split them. */
#ifndef EVALUATE_REPLAY_REPLAY_H
#define EVALUATE_REPLAY_REPLAY_H

#include "evaluate/replay/replay_pick.h"

/* Runs what replay_pick has picked. */
accsplit_status replay_run(struct replay *replay, struct machine *machine, accsplit_error *error);

#endif
