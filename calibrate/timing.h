/* The one timing routine. */
#ifndef CALIBRATE_TIMING_H
#define CALIBRATE_TIMING_H

#include "calibrate/machine.h"

/* Cold caches add nothing that shows to a run this long, so it need not be thrown away. */
#define SELF_WARMING_SECONDS 5e-3

struct timing_limits {
    double batch_seconds; /* a short job is called this long for each timing */
    double most_seconds;  /* no new timing starts after this */
    int least_repeats;    /* if time allows, before the spread can settle */
};

/* Anything that can be timed. */
struct timed {
    accsplit_status (*run)(void *context, int calls, double *seconds, accsplit_error *error);
    void (*range)(void *context, const char *name); /* may be NULL */
    double (*now)(void *context);                   /* the caller's clock; may be NULL */
    void *context;
    const char *name;
    /* Its first call also loads kernels or makes maps, so is never kept, however long it takes. */
    bool loads_lazily;
};

struct timing {
    double seconds, spread; /* the median per call, and the median deviation over it */
    int repeats;
};

/* Warms up, then repeats until the spread settles or the time is up. */
accsplit_status timing_run(const struct timed *timed, const struct timing_limits *limits,
                           struct timing *timing, accsplit_error *error);

/* The same for a job, with the result as a sample. `meter`, if not NULL, counts all its runs. */
accsplit_status time_job(struct machine *machine, const struct job *job,
                         const struct timing_limits *limits, accsplit_meter *meter,
                         struct sample *sample, accsplit_error *error);

#endif
