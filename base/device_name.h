/* The names that users give to accelerators. */
#ifndef BASE_DEVICE_NAME_H
#define BASE_DEVICE_NAME_H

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

#endif
