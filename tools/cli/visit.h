/* One run of accsplit calibrate on a node, and the making of each of its profiles. */
#ifndef TOOLS_CLI_VISIT_H
#define TOOLS_CLI_VISIT_H

#include "tools/cli/itinerary.h"
#include "tools/node/meeting.h"

#define LEAST_BUDGET 0.1

struct visit {
    /* What was asked for. Text that was not given is NULL. */
    struct itinerary itinerary;
    const char *db, *name, *device, *types;
    bool resumes, adds, has_budget;
    struct trace aim; /* without updates if there is none */
    double deadline;

    struct meeting meeting;
    char path[PATH_MAX];
    double context_seconds, handle_seconds; /* when the current device was first opened */
};

static inline int visit_steps(const struct visit *visit)
{
    return visit->itinerary.device_count * visit->itinerary.thread_count;
}

/* Measures and stores the profile of one pair of device and thread count. */
accsplit_status visit_make_profile(struct visit *visit, int step, accsplit_error *error);

/* Whether Ctrl-C or SIGTERM has come since the first measurement began. */
bool visit_is_interrupted(void);

#endif
