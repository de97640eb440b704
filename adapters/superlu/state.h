/* The one global that acc_aux.h forces, since none of its functions takes a handle. */
#ifndef ADAPTERS_SUPERLU_STATE_H
#define ADAPTERS_SUPERLU_STATE_H

#include <stdbool.h>

#include "accsplit.h"
#include "accsplit/acc_aux.h"
#include "adapters/superlu/settings.h"

struct superlu_state {
    accsplit_model *model; /* NULL without a profile */
    bool loaded, offloads, warned;
    int rank;
    char type, type_set;
    struct superlu_settings settings;
};

extern struct superlu_state superlu_state;

#endif
