/* The one global that acc_aux.h forces, since none of its functions takes a handle. */
#ifndef ADAPTERS_SUPERLU_STATE_H
#define ADAPTERS_SUPERLU_STATE_H

#include <stdbool.h>

#include "accsplit.h"
#include "accsplit/acc_aux.h"

struct superlu_state {
    accsplit_model *model; /* NULL without a profile */
    bool loaded, offloads, warned;
    int rank;
    char type, type_set;
    bool fixed_partition;
    double cpu_share;
    double async_seconds, cpu_gbytes_per_second; /* from the environment; negative if unset */
    accsplit_options options;
};

extern struct superlu_state superlu_state;

#endif
