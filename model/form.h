/* A form says what a plan's steps do to a panel: their calls, their bytes and the rule for pivots.
 * The prices, their intervals and the runner all read it, and the rest of the planner knows none.
 */
#ifndef MODEL_FORM_H
#define MODEL_FORM_H

#include "model/call.h"

/* What happens to a panel, in this order. */
enum panel_work {
    WORK_UPDATE,   /* by a factored source, once for each */
    WORK_DIAGONAL, /* factoring its diagonal block */
    WORK_BELOW,    /* solving the rows below that */
    PANEL_WORKS
};

/* The sizes of one such work, or of the part that one thread takes. An update has m rows of a
 * source of k columns, for n columns of the panel. Otherwise n is the panel's width, and m the rows
 * to solve. */
struct work_shape {
    int m, n, k;
    bool below;    /* the update's rows all lie below the diagonal block */
    bool scatters; /* its product does not go straight into the panel */
};

enum { MOST_TRIANGLES = 2 };

struct form {
    const char *name;
    /* How many panels of the same shape hold a supernode's columns: L's, and for LU also that of
     * U transposed. With two, an update's source has two operands. */
    int triangles;
    struct form_calls {
        int count;
        struct form_call {
            accsplit_call_kind kind;
            int triangle; /* that it writes to */
        } calls[MOST_TRIANGLES];
    } work[PANEL_WORKS];
    /* What a plan says if the profile lacks kernels of those calls: on the host, and then on the
     * accelerator. */
    const char *derived[2][2];
    /* How many pivots of the last triangle's factored diagonal block come before the first that is
     * refused. */
    int (*good_pivots)(char type, const void *block, int ld, int width);
};

extern const struct form cholesky_form, lu_form;

static inline const struct form *form_of(const accsplit_structure *structure)
{
    return structure->unsymmetric ? &lu_form : &cholesky_form;
}

/* Cholesky's rule, which also refuses a NaN. */
int positive_pivots(char type, const void *block, int ld, int width);

/* Of one entry of the structure, in all the triangles. */
static inline size_t form_entry_bytes(const struct form *form, char type)
{
    return (size_t)form->triangles * type_bytes(type);
}

/* One of a work's calls. It has nothing to do if its m is 0. Only the first triangle has a diagonal
 * block. */
static inline struct call form_call_at(const struct form *form, enum panel_work work, int index,
                                       struct work_shape shape)
{
    struct form_call step = form->work[work].calls[index];
    struct call call = {step.kind, shape.m, shape.n, shape.k, shape.scatters};
    if (work == WORK_UPDATE && shape.below)
        call.kind = ACCSPLIT_CALL_GEMM;
    else if (work == WORK_UPDATE && step.triangle)
        call.m -= shape.n;
    return call;
}

static inline double form_flops(const struct form *form, enum panel_work work,
                                struct work_shape shape)
{
    double flops = 0;
    for (int i = 0; i < form->work[work].count; i++)
        flops += call_flops(form_call_at(form, work, i, shape));
    return flops;
}

static inline struct work_shape diagonal_shape(int width)
{
    return (struct work_shape){.m = width, .n = width};
}

static inline struct work_shape below_shape(int rows, int width)
{
    return (struct work_shape){.m = rows, .n = width};
}

#endif
