/* A calibration of this node from start to end: a stored profile for each device and thread count.
 *
 * It binds the calling thread, loads the BLAS and clears OpenMP's variables, so a program that goes
 * on to start another runs it in a child process. */
#ifndef CALIBRATE_CALIBRATION_RUN_H
#define CALIBRATE_CALIBRATION_RUN_H

#include <signal.h>

#include "calibrate/aim.h"
#include "calibrate/node/sharing.h"
#include "db/publish.h"

#define LEAST_BUDGET 0.1

enum { MOST_CHOICES = 64 };

/* Each list has at least one item, and none twice. */
struct target_list {
    struct device_name devices[MOST_CHOICES];
    int threads[MOST_CHOICES]; /* 0 is the default number */
    int device_count, thread_count;
    bool every_gpu;
};

/* What a run tells its caller as it goes. Any of the functions may be NULL. */
struct calibration_listener {
    message_sink *tell;
    wait_notice *on_wait;
    struct progress progress;
    /* The node is set up for a profile. `checks_device` the first time that one is asked for. */
    void (*placed)(const struct placement *place, int ranks, int ranks_per_device,
                   bool checks_device);
    /* Before and after the measurements, with the context of `progress`. */
    void (*measuring)(void *context, bool begins, int rank);
    accsplit_status (*stored)(const char *path, const struct publication *publication,
                              accsplit_error *error);
    void (*unstored)(const struct samples *samples);
};

struct calibration_run {
    /* What is asked for. Text that is not given is NULL. */
    struct target_list targets;
    const char *db, *name, *device, *types;
    bool resumes, adds, has_budget;
    bool is_provisional;
    bool is_alone; /* in a parallel job, the node's other ranks do not take part */
    struct aim aim;
    double deadline; /* on clock_seconds */
    struct calibration_listener listener;
    const volatile sig_atomic_t *stop; /* once set, what is measured is stored; may be NULL */

    struct rank_group group;
    char path[PATH_MAX];
    double context_seconds, handle_seconds,
        solver_seconds; /* when the current device was first opened */
};

static inline int target_list_profiles(const struct target_list *targets)
{
    return targets->device_count * targets->thread_count;
}

/* Joins the node's other ranks, which from then on notice if this one ends, and finds the file to
 * write. Call calibration_run_close whatever this returns. */
accsplit_status calibration_run_open(struct calibration_run *run, accsplit_error *error);
accsplit_status calibration_run_make_profiles(struct calibration_run *run, accsplit_error *error);
void calibration_run_close(struct calibration_run *run);

#endif
