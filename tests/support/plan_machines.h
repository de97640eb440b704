/* Simulated nodes for planned factorizations: what each call truly costs there.
 *
 * The costs are written apart from the planner's prices, which know them only through a model
 * fitted to noisy samples. None of them is a measurement. */
#ifndef TESTS_SUPPORT_PLAN_MACHINES_H
#define TESTS_SUPPORT_PLAN_MACHINES_H

#include <stdbool.h>

#include "accsplit.h"

struct plan_machine {
    const char *name;
    int threads, multiprocessors;
    double core_gflops, host_gbytes_per_second;
    double acc_gflops, acc_gbytes_per_second;
    double link_gbytes_per_second, launch_seconds;
    double memory_share; /* of the factor that the accelerator holds; 0 is all */
};

enum { LIKE_H200, WEAK_GPU, SLOW_LINK, LITTLE_MEMORY, PLAN_MACHINES };

extern const struct plan_machine plan_machines[PLAN_MACHINES];

/* All are for type d. */
double true_call_seconds(const struct plan_machine *machine, bool on_device,
                         const accsplit_call *call);
/* The whole accelerator's time for so many flops of a batch. */
double true_plain_seconds(const struct plan_machine *machine, double flops);
/* One busy host thread reading and writing so many bytes in all. */
double true_memory_seconds(const struct plan_machine *machine, double bytes);
double true_transfer_seconds(const struct plan_machine *machine, double bytes);
double true_wake_seconds(const struct plan_machine *machine);

/* Without `times_panels` it has only GEMM, scatter and the link, as the H200 recording does. */
accsplit_model *plan_machine_model(const struct plan_machine *machine, bool times_panels);

#endif
