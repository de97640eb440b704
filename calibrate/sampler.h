/* Draws the shapes to measure: random, affordable, and denser where they matter. */
#ifndef CALIBRATE_SAMPLER_H
#define CALIBRATE_SAMPLER_H

#include "calibrate/aim.h"
#include "calibrate/machine.h"

enum { MOST_WIDTH = 16384, MOST_K = 512, MOST_DRAWN_BLOCKS = 256 };

struct sampler {
    const struct machine *machine;
    const accsplit_model *model; /* so far; NULL before the first fit */
    /* Work whose shapes are preferred; either may be NULL. */
    const struct trace *trace;
    const struct aimed_calls *calls;
    uint64_t random;
    char type;
    double cheap_seconds; /* a longer job is drawn the less often, the longer it is */
    double most_seconds;  /* and one longer than this, never */
    double best_seconds_per_work[KERNELS];
    int32_t ends[2][MOST_DRAWN_BLOCKS];
};

/* A job for a table's kernel, or with a model also a whole update or plan. False if none is
 * affordable. An update's blocks last until the next is drawn. */
bool sampler_job(struct sampler *sampler, enum kernel kernel, struct job *job);

/* A job whose sizes are within about a third of the sample's. */
bool sampler_near(struct sampler *sampler, const struct sample *sample, struct job *job);

/* Learns what is affordable from a sample, which took `spent_seconds` with its setting up. */
void sampler_learn(struct sampler *sampler, const struct sample *sample, double spent_seconds);

/* What the model expects of a table's kernel; 0 if it cannot tell. */
double sampler_expected(const struct sampler *sampler, const struct sample *sample);

#endif
