/* Made-up panels for one job, as one image that serves the host or is sent to a device. */
#ifndef CALIBRATE_WORKLOAD_MADE_UP_H
#define CALIBRATE_WORKLOAD_MADE_UP_H

#include "calibrate/job.h"
#include "device/panel_ops.h"

/* The image holds the row indices, the source that all threads read, and a target for each. */
struct made_up {
    char type;
    int height, width; /* of a target */
    int triangles;     /* 2 for LU, whose twin follows each column */
    int m, n, k;       /* of the source; 0 unless the job is an update */
    size_t source_at, target_at, target_bytes;
};

struct made_up made_up_for(const struct job *job);

static inline size_t made_up_bytes(const struct made_up *panels, int targets)
{
    return panels->target_at + panels->target_bytes * (size_t)targets;
}

/* Sets the real number at place `at`, where a complex entry takes two places. */
void made_up_set_real(char type, void *values, size_t at, double value);

/* These write the parts of an image. A target may be worked on any number of times. */
void made_up_write_source(const struct made_up *panels, char *image);
void made_up_write_panel(char type, struct factor_panel target);

struct factor_source made_up_source(const struct made_up *panels, const char *image);
struct factor_panel made_up_target(const struct made_up *panels, char *image, int number);

#endif
