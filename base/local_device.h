/* Which device this process takes, and whether it is like the one that a profile measured. */
#ifndef BASE_LOCAL_DEVICE_H
#define BASE_LOCAL_DEVICE_H

#include <stdbool.h>

#include "base/device_name.h"

struct local_device {
    struct device_name name; /* never DEVICE_AUTO */
    /* The most of this node's ranks that may be on it. A launcher that shows each rank one GPU of
     * several need not say whether it is the same one, and the count is then only a bound. */
    int ranks;
    bool is_bound_only;
};

/* The device that is `asked` for, else one of the kind in `profile_device`; NULL and "auto" ask for
 * nothing. Only "cuda:N" that is asked for names a GPU: otherwise the visible ones are dealt to the
 * node's ranks in turn. An imported profile, or none, stands for a GPU. It does not start CUDA. */
accsplit_status local_device_find(const char *asked, const char *profile_device,
                                  struct local_device *device, accsplit_error *error);

/* CUDA shows a process only the first MIG instance of those in $CUDA_VISIBLE_DEVICES. This leaves
 * this rank's there alone. It changes the environment, so it is for a command, before it starts
 * CUDA or a child, and not for a library. */
void local_device_claim_instance(void);

/* The GPUs that CUDA would number for this process, counted without starting it. */
int visible_gpus(void);

/* A GPU as a profile records it: "NAME (N SMs, N GiB)", with ", MPS" where that is on. */
struct gpu_use {
    const char *model;
    int ranks; /* 0 is unknown */
};

/* The multiprocessors in such a description; 0 if it has none. */
int gpu_model_lanes(const char *model);

bool gpu_models_differ(const char *opened, const char *measured);

/* Whether an opened GPU differs from the profile's in name, MIG instance, size or sharing. `how`
 * then gets a sentence with the cure. What the profile did not record is not compared. */
bool local_device_differs(const struct local_device *device, const char *model,
                          struct gpu_use profile, char *how, size_t size);

#endif
