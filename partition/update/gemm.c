/* The split of a lone GEMM, whose operands are in the caller's pageable memory. */
#include "partition/update/gemm.h"

#include "model/call.h"

accsplit_status gemm_can_split(const accsplit_model *model, accsplit_error *error)
{
    static const enum kernel needed[] = {CPU_GEMM, ACC_GEMM, H2D, D2H};
    return model_require(model, needed, COUNT(needed), error);
}

static double host_seconds(const accsplit_model *model, const struct lone_gemm *p, int cols)
{
    if (cols && !p->in_team && table_covers(p->m, cols, p->k)) /* quickly, as every call asks */
        return table_at(model->kernel[CPU_GEMM].table,
                        table_spot((floats4){(float)p->k, (float)p->m, (float)cols, 1}));
    return kernel_price(model, p->in_team ? CPU_BLOCK_GEMM : CPU_GEMM, p->m, cols, p->k);
}

static double copy_seconds(const accsplit_model *model, enum kernel kernel, double rows,
                           double cols)
{
    return kernel_bytes_price(model, kernel, (double)model->element_bytes * rows * cols);
}

static double finish_seconds(const accsplit_model *model, const struct lone_gemm *p, int cols)
{
    double there = copy_seconds(model, H2D_PAGEABLE, p->m, p->k) +
                   copy_seconds(model, H2D_PAGEABLE, p->k, cols);
    double back = copy_seconds(model, D2H_PAGEABLE, p->m, cols);
    double acc = accsplit_acc_gemm_seconds(model, p->m, cols, p->k);
    double host = host_seconds(model, p, p->n - cols);
    double adding = p->keeps_c ? kernel_price(model, CPU_SCATTER, p->m, cols, 1) : 0;
    return model->async_seconds + adding +
           (p->copies_hold_host ? there + larger(acc, host) + back
                                : larger(there + acc + back, host));
}

struct gemm_split gemm_split_tuned(const accsplit_model *model, const struct lone_gemm *problem)
{
    enum { STEPS = 8, FINEST = 64 };
    /* Less than this is within the model's error, and not worth the risk. */
    const double least_gain = 0.1;
    /* The search takes microseconds, so it is left out for a short call, and where the accelerator
     * could not even do a small share in the time. */
    const double shortest_seconds = 1e-4;
    const double alone = host_seconds(model, problem, problem->n);
    const struct gemm_split on_host = {.host_only_seconds = alone};
    if (alone < shortest_seconds ||
        accsplit_acc_gemm_seconds(model, problem->m, (int)ceil(least_gain * problem->n),
                                  problem->k) > alone)
        return on_host;
    struct gemm_split split = on_host;
    double best = INFINITY;
    int middle = FINEST / 2;
    for (int step = FINEST / STEPS; step >= 1; step /= STEPS) {
        for (int share = middle - STEPS / 2 * step, last = share + STEPS * step; share <= last;
             share += step) {
            int cols = (int)((int64_t)problem->n * min_int(share, FINEST) / FINEST);
            double seconds = cols > 0 ? finish_seconds(model, problem, cols) : INFINITY;
            if (seconds < best) {
                best = seconds;
                middle = share;
                split = (struct gemm_split){cols, alone, alone - seconds};
            }
        }
    }
    return split.saved_seconds > least_gain * alone ? split : on_host;
}
