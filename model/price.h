/* The rules that price an update at a split. The fit bends the tables through them, and the splits
 * read the tables through them. */
#ifndef MODEL_PRICE_H
#define MODEL_PRICE_H

#include "model/model.h"

/* An update, less the sizes of its blocks. */
struct outline {
    const accsplit_model *model;
    accsplit_mode mode;
    bool triangular;
    int k, m, n, l_blocks, u_blocks;
};

/* The run of U blocks that one side works. In a triangular update its rows start at its own
 * diagonal, and its area leaves out the pairs above that. */
struct portion {
    double rows, cols, area;
    int blocks;
};

/* A time, as a sum of multiples of what tables hold. */
struct cost {
    int count;
    struct term {
        const float *table;
        struct grid grid;
        struct point point;
        double times;
    } terms[3];
};

static inline struct term start_term(const struct outline *u, enum threading threading)
{
    return (struct term){&u->model->start[threading], GRID_CONSTANT, {{1, 1, 1}}, 1};
}

double term_seconds(const struct term *term);
double cost_seconds(struct cost cost);

/* ---- The host's share ---- */

/* The host's cost for a portion of equal blocks. Pairs are yet to be multiplied by size_factor. */
struct cost host_cost(const struct outline *update, struct portion portion,
                      enum threading threading);

/* One thread's transposed GEMM or SYRK on a square block of a triangular update. */
double triangular_block_seconds(const struct outline *update, enum kernel kernel, double width);

/* Whether one thread or the team works a portion, given what each would take. */
enum threading threading_for(const struct outline *update, double area,
                             const double seconds[THREADINGS]);

/* ---- The accelerator's share ---- */

/* The host's copy of L and U into pinned memory. */
struct cost staging_cost(const struct outline *update, struct portion portion);
/* Transfers and GEMM, and in resident mode the scatter. */
struct cost acc_cost(const struct outline *update, struct portion portion);
/* The host's scatter of what comes back in a round trip. */
struct cost return_cost(const struct outline *update, struct portion portion);

/* What a shape that the accelerator has not seen adds. A solver's shapes rarely repeat. */
static inline float first_call_seconds(const accsplit_model *model)
{
    return model->kernel[ACC_FIRST_CALL].table[0];
}

static inline float piece_of(const accsplit_model *model, double elements)
{
    return model->is_tiled ? 1 / (float)choices_pieces(&model->choices, elements) : 1;
}

/* Receiving the shadow of a panel of this size and adding it; NAN if the profile cannot tell. */
double price_fetch(const accsplit_model *model, double bytes);

/* ---- Both together ---- */

/* An update that offloads, in the order of events. */
struct stages {
    float staging;   /* on the host, before either side can start */
    float host, acc; /* side by side */
    float returned;  /* on the host, after its own share */
    float piece;     /* the share of the product that comes back at a time */
};

/* From each side's time alone to its time beside the other: both are slowed while the other is
 * busy, and the host also launches. */
static inline void overlap_apply(const struct overlap *overlap, struct stages *stages)
{
    float both = smaller_float(stages->host, stages->acc);
    stages->host += both * (overlap->host_stretch - 1) + overlap->launch;
    stages->acc += both * (overlap->acc_stretch - 1);
}

/* On one clock: when the update is submitted, and when each side has done its other work. */
struct lead {
    float submitted, host, acc;
};

/* The clock reads 0 when the later side is free, so that a long wait does not swamp the update. */
static inline struct lead lead_of(double host_busy_seconds, double acc_queued_seconds)
{
    double later = larger(host_busy_seconds, acc_queued_seconds);
    return (struct lead){(float)-later, (float)(host_busy_seconds - later),
                         (float)(acc_queued_seconds - later)};
}

/* When both sides are done. The host scatters each piece that returns as soon as both are ready. */
static inline float finish_time(const struct stages *stages, struct lead lead)
{
    float host = lead.host + stages->staging + stages->host;
    float acc = larger_float(lead.acc, lead.submitted + stages->staging) +
                larger_float(stages->acc - stages->returned * (1 - stages->piece),
                             stages->acc * stages->piece);
    return larger_float(host, acc) + stages->returned;
}

/* The stages of an update that offloads `portion` in a shape that the accelerator has seen, but for
 * the host's own share and the overlap. */
struct stages offload_stages(const struct outline *update, struct portion portion);

#endif
