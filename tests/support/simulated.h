/* A simulated machine: a virtual clock, known costs, and injected noise.
 *
 * Its costs are written apart from the model's, and have effects that the model has no term for:
 * a BLAS that works in tiles, a memory bandwidth that threads share, and small blocks that cost
 * more inside an update than alone. */
#ifndef TESTS_SUPPORT_SIMULATED_H
#define TESTS_SUPPORT_SIMULATED_H

#include "calibrate/machine.h"

struct simulation {
    struct machine machine;
    int threads;
    double core_gflops, host_gbytes_per_second;
    double acc_gflops, acc_gbytes_per_second; /* 0 for no accelerator */
    double link_gbytes_per_second, launch_seconds;
    double first_call_seconds; /* on top of a shape that the accelerator has seen */
    bool merges;               /* it runs the executor's kernels, not another program's pairs */
    bool evens_blocks;         /* its updates run in equal blocks, as in a recording */
    double noise, outlier_share;
    double cpu_scatter_slowdown, acc_slowdown; /* factors; 0 is 1 */
    double fails_at;                           /* when the accelerator breaks; 0 is never */

    double now;
    uint64_t random;
};

extern const struct simulation fast_gpu_on_slow_link, weak_gpu_beside_many_cores, fast_link;

struct machine *simulated_machine(struct simulation *costs);

/* The true time of a sample, without noise. An update has equal blocks. */
double simulated_sample_seconds(const struct simulation *costs, const struct sample *sample);

/* What a solver sees when it times one block's scatter inside its own loop. */
double simulated_scatter_in_update(const struct simulation *costs, char type, double rows,
                                   double cols, int busy);

/* The true time of an update at a split, run as the model says. `sides`, if not NULL, gets the
 * host's and the accelerator's time. */
double simulated_split_seconds(const struct simulation *costs, const accsplit_model *model,
                               const accsplit_update *update, const accsplit_options *options,
                               int acc_blocks, double *sides);

/* The true time of a split over that of the best one, summed over updates, less 1. */
struct regret {
    double chosen, best;
};

void regret_add(struct regret *regret, const struct simulation *costs, const accsplit_model *model,
                const accsplit_update *update, const accsplit_options *options, int acc_blocks);

static inline double regret_of(const struct regret *regret)
{
    return regret->chosen / regret->best - 1;
}

#endif
