/* Upstream's environment variables that steer a split. */
#ifndef ADAPTERS_SUPERLU_SETTINGS_H
#define ADAPTERS_SUPERLU_SETTINGS_H

#include <stdbool.h>

#include "accsplit.h"

struct superlu_settings {
    bool fixed_partition;
    double cpu_share;
    double async_seconds, cpu_gbytes_per_second; /* negative if unset */
    accsplit_options options;
};

/* A value that is out of range is ignored, with a line on standard error if `warn`. */
struct superlu_settings superlu_settings_read(char type, bool warn);
double superlu_buffer_words(bool warn);

#endif
