/* What would spoil a calibration or a run on this node, and the cure. */
#ifndef EVALUATE_CHECKUP_CHECKUP_H
#define EVALUATE_CHECKUP_CHECKUP_H

#include "calibrate/node/placement.h"

enum health { HEALTH_OK, HEALTH_NOTE, HEALTH_PROBLEM };
enum { MOST_FINDINGS = 16 };

struct finding {
    const char *check;
    enum health health;
    char text[2 * MODEL_TEXT], cure[MODEL_TEXT];
};

struct checkup {
    struct finding findings[MOST_FINDINGS];
    int count;
};

/* Adds a finding. `cure` is "" where there is nothing to do. */
void checkup_add(struct checkup *checkup, const char *check, enum health health, const char *cure,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Each takes a placement that has been placed. */

/* The BLAS and the threads. `ranks` are those of the job on this node. */
void checkup_host(struct checkup *checkup, const struct placement *place, int ranks);
/* The GPU's load, clocks and NUMA node; or, if none could be opened, why. */
void checkup_gpu(struct checkup *checkup, const struct placement *place, int ranks_per_device);
/* Whether the selected profile fits and is fresh. */
void checkup_profile(struct checkup *checkup, const struct placement *place,
                     const accsplit_selection *selection);

#endif
