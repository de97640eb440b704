/* How a kernel's time differs between two profiles, and whether that is more than noise. */
#ifndef MODEL_COMPARE_H
#define MODEL_COMPARE_H

#include "model/model.h"

struct compared {
    const accsplit_model *model;
    const struct samples *samples;
};

enum verdict { SAME, FASTER, SLOWER, MIXED, TOO_FEW, ONLY_FIRST, ONLY_SECOND, IN_NEITHER };

/* Changes are the second's time over the first's, less 1; NaN where there is none. */
struct difference {
    enum verdict verdict;
    size_t shapes;                     /* that lie within what both profiles measured */
    double change;                     /* the median over them */
    double small_change, large_change; /* over the quickest third, and the longest */
    double noise;                      /* a ratio within 1 + noise, either way, is no change */
};

accsplit_status kernel_compare(const struct compared pair[2], enum kernel kernel,
                               struct difference *difference, accsplit_error *error);

#endif
