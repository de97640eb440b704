/* The names that users give to accelerators, and what each kind can do. */
#ifndef BASE_DEVICE_NAME_H
#define BASE_DEVICE_NAME_H

#include <stdbool.h>

#include "accsplit.h"

enum device_kind { DEVICE_AUTO, DEVICE_NONE, DEVICE_CUDA, DEVICE_POOL };

struct device_name {
    enum device_kind kind;
    int number; /* a GPU's index, or a pool's workers */
};

/* Reads "auto", "none", "cuda:N" or "pool:N". A bare "cuda" is cuda:0, and "pool" is pool:1. */
accsplit_status device_name_parse(const char *text, struct device_name *name,
                                  accsplit_error *error);

/* The name as device_name_parse reads it. */
struct device_text {
    char text[32];
};
struct device_text device_name_text(struct device_name name);

/* The GPU with this index. */
struct device_name device_name_of_gpu(int index);

/* What a device can do. Code outside device/ asks these, and never for its kind. */
struct device_traits {
    bool takes_cpus;    /* one for each lane, which the host must leave to it */
    bool shares_memory; /* each side can read the other's, so there is no link to send over */
    bool is_gpu;        /* with a driver, and a model that a profile must match */
    int lanes;          /* the targets of a batch that it works side by side; 0 without a device */
};

/* What is known before the device is opened. A GPU's lanes are then only a typical card's. */
struct device_traits device_traits_of(struct device_name name);

/* Traits as files hold them: "gpu+lanes=132", "takes_cpus+shares_memory+lanes=2" or "none". */
struct traits_text {
    char text[72];
};
struct traits_text device_traits_text(struct device_traits traits);

/* It skips the words that it does not know. */
accsplit_status device_traits_parse(const char *text, struct device_traits *traits,
                                    accsplit_error *error);

/* The device that a profile is for. An import names none, so a pool is told by its traits. */
struct device_text device_stood_for(const char *profile_device, struct device_traits traits);

#endif
