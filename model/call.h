/* The price of one call: from its kernel's own table, or else from those that stand in for it. */
#ifndef MODEL_CALL_H
#define MODEL_CALL_H

#include "model/model.h"

/* The kernel itself if the profile has timed it, or else the one that its price is derived from.
 * The profile may lack that one too. */
enum kernel kernel_stand_in(const accsplit_model *model, enum kernel kernel);

/* A kernel that is sized as a GEMM is: also a SYRK, POTRF, TRSM or scatter, whose unused sizes are
 * ignored. It is 0 if m or n is, or if nothing stands in for the kernel. */
double kernel_price(const accsplit_model *model, enum kernel kernel, double m, double n, double k);

/* A transfer, or one thread's zeroing, copying or ordering, in the same way. */
double kernel_bytes_price(const accsplit_model *model, enum kernel kernel, double bytes);

/* ---- The calls of a planned factorization ---- */

/* On the host, a call is one thread's while the others are as busy. */
enum plan_side { ON_HOST, ON_DEVICE, PLAN_SIDES };

/* Its sizes are as in accsplit_call. A product's scatter is part of its call. */
struct call {
    accsplit_call_kind kind;
    int m, n, k;
    bool scatters;
};

static inline bool call_is_product(struct call call)
{
    return call.kind == ACCSPLIT_CALL_TRAPEZOID || call.kind == ACCSPLIT_CALL_GEMM;
}

/* Counted as in real arithmetic. */
static inline double call_flops(struct call call)
{
    double m = call.m;
    double n = call.n;
    return call.kind == ACCSPLIT_CALL_TRAPEZOID ? (2 * m - n + 1) * n * call.k
           : call.kind == ACCSPLIT_CALL_GEMM    ? 2 * m * n * call.k
           : call.kind == ACCSPLIT_CALL_POTRF   ? n * (n + 1) * (2 * n + 1) / 6
           : call.kind == ACCSPLIT_CALL_GETRF   ? n * (n + 1) * (2 * n + 1) / 3
                                                : m * n * n;
}

/* The kernel that times such calls, and the shape of its sample for this one. */
enum kernel call_kernel(enum plan_side side, accsplit_call_kind kind);
accsplit_shape call_sample_shape(struct call call);

double call_seconds(const accsplit_model *model, enum plan_side side, struct call call);

#endif
