/* The work that a calibration aims at: a trace's updates, or the calls of a matrix's plans. */
#ifndef CALIBRATE_AIM_H
#define CALIBRATE_AIM_H

#include "formats/trace.h"
#include "model/sample.h"

/* Either may be NULL. */
struct aim {
    const struct trace *trace;
    const accsplit_structure *structure;
};

enum { AIMED_CALLS = 128 };

/* For each kernel, calls at equal steps through the time that it takes in the plans. */
struct aimed_calls {
    int count[TABLE_KERNELS];
    accsplit_shape shapes[TABLE_KERNELS][AIMED_CALLS];
};

/* From a plan for each side by itself. */
accsplit_status aimed_calls_list(const accsplit_structure *structure, const accsplit_model *model,
                                 struct aimed_calls *calls, accsplit_error *error);

#endif
