/* One run of accsplit calibrate on a node, and the making of each of its profiles. */
#ifndef TOOLS_CLI_CALIBRATION_RUN_H
#define TOOLS_CLI_CALIBRATION_RUN_H

#include "calibrate/node/rank_group.h"
#include "tools/cli/target_list.h"

#define LEAST_BUDGET 0.1

struct calibration_run {
    /* What was asked for. Text that was not given is NULL. */
    struct target_list targets;
    const char *db, *name, *device, *types;
    bool resumes, adds, has_budget;
    struct trace aim; /* without updates if there is none */
    double deadline;

    struct rank_group group;
    char path[PATH_MAX];
    double context_seconds, handle_seconds; /* when the current device was first opened */
};

static inline int calibration_run_steps(const struct calibration_run *run)
{
    return run->targets.device_count * run->targets.thread_count;
}

/* Measures and stores the profile of one pair of device and thread count. */
accsplit_status calibration_run_make_profile(struct calibration_run *run, int step,
                                             accsplit_error *error);

/* Whether Ctrl-C or SIGTERM has come since the first measurement began. */
bool calibration_run_is_interrupted(void);

#endif
