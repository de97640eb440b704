/* Simulated nodes for planned factorizations. */
#include "tests/support/plan_machines.h"

#include "tests/support/support.h"

#define H200_HOST .threads = 16, .core_gflops = 36, .host_gbytes_per_second = 150
#define H200                                                                                       \
    .multiprocessors = 132, .acc_gflops = 54000, .acc_gbytes_per_second = 4000,                    \
    .launch_seconds = 4e-6

const struct plan_machine plan_machines[PLAN_MACHINES] = {
    [LIKE_H200] = {"like_h200", H200_HOST, H200, .link_gbytes_per_second = 45},
    [WEAK_GPU] = {"weak_gpu", .threads = 64, .core_gflops = 25, .host_gbytes_per_second = 300,
                  .multiprocessors = 60, .acc_gflops = 600, .acc_gbytes_per_second = 700,
                  .link_gbytes_per_second = 22, .launch_seconds = 3e-6},
    [SLOW_LINK] = {"slow_link", H200_HOST, H200, .link_gbytes_per_second = 3},
    [LITTLE_MEMORY] = {"little_memory", H200_HOST, H200, .link_gbytes_per_second = 45,
                       .memory_share = 0.25}};

double true_memory_seconds(const struct plan_machine *machine, double bytes)
{
    return 4e-8 + 1e-9 * bytes / smaller(12, machine->host_gbytes_per_second / machine->threads);
}

double true_transfer_seconds(const struct plan_machine *machine, double bytes)
{
    return 2 * machine->launch_seconds + 1e-9 * bytes / machine->link_gbytes_per_second;
}

double true_wake_seconds(const struct plan_machine *machine)
{
    return 1e-6 * log2(2.0 * machine->threads);
}

/* A call's flops with its sizes padded, as by tiles, and triangles counted as less efficient. */
static double effort(const accsplit_call *call, double pad_m, double pad_n, double pad_k)
{
    double m = call->m + pad_m;
    double n = call->n + pad_n;
    double k = call->k + pad_k;
    switch (call->kind) {
    case ACCSPLIT_CALL_TRAPEZOID:
        return 2 * m * n * k - 0.85 * call->n * call->n * k;
    case ACCSPLIT_CALL_GEMM:
        return 2 * m * n * k;
    case ACCSPLIT_CALL_POTRF:
        return 1.6 * n * n * (n + 6 * pad_k) / 3;
    case ACCSPLIT_CALL_TRSM:
        return 1.4 * m * n * (n + 2 * pad_k);
    default:
        return 0;
    }
}

static double scatter_bytes(const accsplit_call *call)
{
    return call->kind == ACCSPLIT_CALL_SCATTER ? 3.0 * sizeof(double) * (call->m + 8) * call->n : 0;
}

double true_call_seconds(const struct plan_machine *machine, bool on_device,
                         const accsplit_call *call)
{
    if (!on_device)
        return 4e-8 + 1e-9 * effort(call, 3, 1, 6) / machine->core_gflops +
               true_memory_seconds(machine, scatter_bytes(call));
    /* A triangle's columns wait for each other, however many multiprocessors there are. On the H200
     * that is 0.44 and 0.6 microseconds each. */
    double chain = call->kind == ACCSPLIT_CALL_POTRF  ? 0.11 * call->n
                   : call->kind == ACCSPLIT_CALL_TRSM ? 0.15 * call->n
                                                      : 0;
    int launches = call->kind == ACCSPLIT_CALL_SCATTER ? 1 : 2;
    return (launches + chain) * machine->launch_seconds +
           1e-9 * effort(call, 64, 32, 8) / machine->acc_gflops +
           1e-9 * scatter_bytes(call) / machine->acc_gbytes_per_second;
}

/* Plain loops stay off the matrix units. */
double true_plain_seconds(const struct plan_machine *machine, double flops)
{
    return 1e-9 * flops / smaller(0.27 * machine->acc_gflops, 115.0 * machine->multiprocessors);
}

static double call_seconds(const struct plan_machine *machine, enum kernel kernel,
                           accsplit_call_kind kind, int m, int n, int k)
{
    return true_call_seconds(machine, kernel_is_on_device(kernel),
                             &(accsplit_call){.kind = kind, .m = m, .n = n, .k = k});
}

static double kernel_truth(const struct plan_machine *machine, enum kernel kernel,
                           const accsplit_shape *s)
{
    double bytes = (double)s->bytes;
    switch (kernel) {
    case CPU_GEMM:
        return true_wake_seconds(machine) +
               call_seconds(machine, kernel, ACCSPLIT_CALL_GEMM, s->m, s->n, s->k) /
                   machine->threads;
    case CPU_BLOCK_GEMM:
    case ACC_GEMM:
        return call_seconds(machine, kernel, ACCSPLIT_CALL_GEMM, s->m, s->n, s->k);
    case CPU_SCATTER:
    case ACC_SCATTER:
        return call_seconds(machine, kernel, ACCSPLIT_CALL_SCATTER, s->m, s->n, 0);
    case CPU_BLOCK_POTRF:
    case ACC_POTRF:
        return call_seconds(machine, kernel, ACCSPLIT_CALL_POTRF, s->n, s->n, 0);
    case CPU_BLOCK_TRSM:
    case ACC_TRSM:
        return call_seconds(machine, kernel, ACCSPLIT_CALL_TRSM, s->m, s->n, 0);
    case CPU_PANEL_UPDATE:
    case ACC_PANEL_UPDATE:
        return call_seconds(machine, kernel, ACCSPLIT_CALL_TRAPEZOID, s->m + s->n - 1, s->n, s->k) +
               call_seconds(machine, kernel, ACCSPLIT_CALL_SCATTER, s->m + s->n - 1, s->n, 0);
    case H2D:
    case D2H:
        return true_transfer_seconds(machine, bytes);
    case CPU_BLOCK_ZERO:
        return true_memory_seconds(machine, bytes);
    case CPU_BLOCK_COPY:
        return true_memory_seconds(machine, 2 * bytes);
    case CPU_WAKE:
        return true_wake_seconds(machine);
    default:
        return machine->launch_seconds * (kernel == ACC_SYNC ? 3 : 1);
    }
}

accsplit_model *plan_machine_model(const struct plan_machine *machine, bool times_panels)
{
    enum { WITHOUT_PANELS = 9, EACH = 300 };
    static const enum kernel kernels[] = {CPU_GEMM,
                                          CPU_BLOCK_GEMM,
                                          CPU_SCATTER,
                                          CPU_WAKE,
                                          ACC_GEMM,
                                          ACC_SCATTER,
                                          H2D,
                                          D2H,
                                          ACC_SYNC,
                                          ACC_LAUNCH,
                                          CPU_BLOCK_POTRF,
                                          ACC_POTRF,
                                          CPU_BLOCK_TRSM,
                                          ACC_TRSM,
                                          CPU_PANEL_UPDATE,
                                          ACC_PANEL_UPDATE,
                                          CPU_BLOCK_ZERO,
                                          CPU_BLOCK_COPY};
    int count = times_panels ? COUNT(kernels) : WITHOUT_PANELS;
    struct samples samples = {0};
    uint64_t random = 11;
    for (int i = 0; i < EACH * count; i++) {
        struct sample sample = {.kernel = kernels[i % count],
                                .type = 'd',
                                .threads = machine->threads,
                                .shape = {.m = random_size(&random, 1, 8192),
                                          .n = random_size(&random, 1, 4096),
                                          .k = random_size(&random, 1, 4096),
                                          .block = DEFAULT_BLOCK,
                                          .bytes = random_size(&random, 8, 1 << 28)}};
        if (kernel_has(sample.kernel, SQUARE))
            sample.shape.m = sample.shape.n;
        sample.seconds = kernel_truth(machine, sample.kernel, &sample.shape) *
                         (0.97 + 0.06 * random_unit(&random));
        assert_ok(samples_add(&samples, &sample, &error));
    }
    accsplit_model *model;
    assert_ok(model_fit(&samples, 'd', false, &model, &error));
    model->traits.lanes = machine->multiprocessors;
    samples_free(&samples);
    return model;
}
