/* This node, set up to run kernels: its threads in place, its BLAS, and its accelerator open. */
#ifndef TOOLS_NODE_WORKBENCH_H
#define TOOLS_NODE_WORKBENCH_H

#include "calibrate/rig/rig.h"
#include "db/profile.h"
#include "tools/node/cores.h"
#include "tools/node/system_blas.h"

struct workbench {
    struct node node;
    struct cores cores; /* the host's */
    struct system_blas blas;
    int threads;
    struct device *device;      /* NULL when there is none */
    char no_device[MODEL_TEXT]; /* and then why */
    struct machine *machine;
};

/* Call workbench_close whatever this returns. */
accsplit_status workbench_open(struct workbench *bench, accsplit_error *error);

/* Opens the accelerator and binds the host's threads; 0 threads is the default number. Only
 * DEVICE_AUTO goes on without a GPU. */
accsplit_status workbench_place(struct workbench *bench, struct device_name device, int threads,
                                accsplit_error *error);

/* The same with a profile's threads, and its device unless another is asked for. */
accsplit_status workbench_place_as(struct workbench *bench, const struct profile *profile,
                                   bool has_device, struct device_name asked,
                                   accsplit_error *error);

/* Allocates bench->machine. */
accsplit_status workbench_rig(struct workbench *bench, const struct room *room,
                              accsplit_error *error);

void workbench_close(struct workbench *bench);

#endif
