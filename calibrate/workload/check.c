/* Checks a job's result against a reference that is computed on the host, column by column. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "calibrate/workload/internal.h"

/* A larger product's reference comes from the host's BLAS, which a triple loop has checked. */
static const double most_flops_by_hand = 1e6;
enum { REFERENCE_COLUMNS = 64 };

struct workload_check {
    struct workload *workload;
    const struct job *job;
    char type;
    size_t width;          /* reals per element */
    struct gemm_call gemm; /* the whole rectangle, even if only the `lower` part is compared */
    bool lower;
    double tolerance;
    char *reference; /* the product for a few columns */
};

static double real_at(char type, const void *memory, size_t index)
{
    return type_is_single(type) ? ((const float *)memory)[index] : ((const double *)memory)[index];
}

/* The real number that workload_fill puts at an index. */
static double filled_at(const struct workload_check *c, size_t index)
{
    const float *pattern = c->workload->pattern;
    if (type_is_single(c->type))
        return pattern[index % PATTERN_FLOATS];
    float halves[] = {pattern[2 * index % PATTERN_FLOATS],
                      pattern[(2 * index + 1) % PATTERN_FLOATS]};
    double value;
    memcpy(&value, halves, sizeof value);
    return value;
}

static void multiply_by_hand(const struct gemm_call *g)
{
    size_t width = type_is_complex(g->type) ? 2 : 1;
    for (size_t at = 0; at < (size_t)g->m * (size_t)g->n; at++) {
        size_t i = at % (size_t)g->m;
        size_t j = at / (size_t)g->m;
        double sum[2] = {0, 0};
        for (size_t p = 0; p < (size_t)g->k; p++) {
            size_t a = (i + p * (size_t)g->lda) * width;
            size_t b =
                (g->trans_b == 'N' ? p + j * (size_t)g->ldb : j + p * (size_t)g->ldb) * width;
            double a_im = width == 2 ? real_at(g->type, g->a, a + 1) : 0;
            double b_im =
                width == 2 ? real_at(g->type, g->b, b + 1) * (g->trans_b == 'C' ? -1 : 1) : 0;
            sum[0] += real_at(g->type, g->a, a) * real_at(g->type, g->b, b) - a_im * b_im;
            sum[1] += real_at(g->type, g->a, a) * b_im + a_im * real_at(g->type, g->b, b);
        }
        for (size_t w = 0; w < width; w++) {
            if (type_is_single(g->type))
                ((float *)g->c)[at * width + w] = (float)sum[w];
            else
                ((double *)g->c)[at * width + w] = sum[w];
        }
    }
}

/* The columns must be asked for in order. */
static const void *reference_column(const struct workload_check *c, int col)
{
    if (col % REFERENCE_COLUMNS == 0) {
        struct gemm_call part =
            gemm_columns(&c->gemm, col, min_int(col + REFERENCE_COLUMNS, c->gemm.n));
        part.c = c->reference;
        if (gemm_flops(c->type, c->gemm.m, c->gemm.n, c->gemm.k) <= most_flops_by_hand)
            multiply_by_hand(&part);
        else
            blas_gemm(c->workload->blas, &part);
    }
    return c->reference +
           type_bytes(c->type) * (size_t)c->gemm.m * (size_t)(col % REFERENCE_COLUMNS);
}

static accsplit_status wrong(const struct job *job, double miss, accsplit_error *error)
{
    struct sample s = job_sample(job, 1);
    return FAIL(error, job_uses_device(job) ? ACCSPLIT_DEVICE : ACCSPLIT_INVALID,
                "%s gave a wrong result, which differs from the reference by %.3g (type %c, m %d, "
                "n %d, k %d, %d blocks offloaded); check the BLAS, the driver and the hardware",
                kernel_name(job->kernel), miss, job->type, s.shape.m, s.shape.n, s.shape.k,
                s.acc_blocks);
}

static accsplit_status run_once(struct workload *workload, const struct job *job,
                                accsplit_error *error)
{
    double seconds;
    return workload_run(&workload->machine, job, 1, &seconds, error);
}

/* Brings the start of one of the accelerator's buffers to the host's. */
static accsplit_status receive(struct workload *workload, enum buffer buffer, size_t bytes,
                               accsplit_error *error)
{
    struct copy_call copy =
        copy_of(workload->buffer[HOST][buffer], workload->buffer[DEVICE][buffer], bytes);
    workload->device->ops->receive(workload->device, STREAM_WORK, &copy);
    return workload->device->ops->wait(workload->device, error);
}

static accsplit_status check_product(const struct workload_check *c, accsplit_error *error)
{
    struct workload *workload = c->workload;
    enum side side = job_uses_device(c->job) ? DEVICE : HOST;
    size_t m = (size_t)c->gemm.m * c->width;
    size_t bytes = (size_t)c->gemm.m * (size_t)c->gemm.n * type_bytes(c->type);
    TRY(workload_fill(workload, side, BUFFER_PRODUCT, bytes, error));
    memset(workload->scratch, 0, bytes < SCRATCH_BYTES ? bytes : SCRATCH_BYTES);
    TRY(run_once(workload, c->job, error));
    if (side == DEVICE)
        TRY(receive(workload, BUFFER_PRODUCT, bytes, error));
    const char *product = kernel_is_per_block(c->job->kernel)
                              ? workload->scratch
                              : workload->buffer[HOST][BUFFER_PRODUCT];
    for (int col = 0; col < c->gemm.n; col++) {
        const void *reference = reference_column(c, col);
        for (size_t i = c->lower ? (size_t)col * c->width : 0; i < m; i++) {
            double miss =
                real_at(c->type, product, (size_t)col * m + i) - real_at(c->type, reference, i);
            if (!(fabs(miss) <= c->tolerance))
                return wrong(c->job, miss, error);
        }
    }
    return ACCSPLIT_OK;
}

/* With the reference added back, all of the destination must hold the pattern again. */
static accsplit_status check_update(const struct workload_check *c, accsplit_error *error)
{
    struct workload *workload = c->workload;
    const struct layout *layout = &workload->targets.layout;
    TRY(targets_prepare(workload, c->job, true, error));
    TRY(workload_fill(workload, HOST, BUFFER_DEST, layout->elements * type_bytes(c->type), error));
    TRY(run_once(workload, c->job, error));
    TRY(accsplit_exec_finish(workload->exec, error));
    void *dest = workload->targets.values;
    for (int col = 0; col < c->gemm.n; col++) {
        const void *reference = reference_column(c, col);
        for (int row = c->lower ? col : 0; row < c->gemm.m; row++)
            for (size_t w = 0, at = layout_place(layout, row, col) * c->width; w < c->width; w++) {
                double term = real_at(c->type, reference, (size_t)row * c->width + w);
                if (c->lower && row == col && w == 1) /* which a HERK may clear */
                    term = filled_at(c, at + w) - real_at(c->type, dest, at + w);
                if (type_is_single(c->type))
                    ((float *)dest)[at + w] += (float)term;
                else
                    ((double *)dest)[at + w] += term;
            }
    }
    for (size_t i = 0; i < layout->elements * c->width; i++)
        if (!(fabs(real_at(c->type, dest, i) - filled_at(c, i)) <= c->tolerance))
            return wrong(c->job, real_at(c->type, dest, i) - filled_at(c, i), error);
    return ACCSPLIT_OK;
}

accsplit_status workload_check(struct machine *machine, const struct job *job,
                               accsplit_error *error)
{
    struct workload *workload = workload_of(machine);
    TRY(workload_reset(workload, job, error));
    /* The pattern's floats are under 1, and its doubles under 1/128. */
    double term = type_is_single(job->type) ? FLT_EPSILON : DBL_EPSILON / 128;
    struct workload_check c = {.workload = workload,
                               .job = job,
                               .type = job->type,
                               .width = type_is_complex(job->type) ? 2 : 1,
                               .gemm = workload_gemm(workload, HOST, job)};
    c.tolerance = 16 * (c.gemm.k + 1.0) * term;
    c.lower = c.gemm.lower;
    c.gemm.lower = false;
    c.reference = calloc((size_t)c.gemm.m * REFERENCE_COLUMNS + 1, type_bytes(job->type));
    accsplit_status status = !c.reference              ? FAIL_NO_MEMORY(error)
                             : job->kind == JOB_UPDATE ? check_update(&c, error)
                                                       : check_product(&c, error);
    free(c.reference);
    return status;
}

/* Sends bytes over and fetches them back, in pinned and then in pageable memory. */
static accsplit_status check_transfers(struct workload *workload, char type, accsplit_error *error)
{
    const accsplit_shape shape = {.bytes = 65536 + 24};
    for (int pageable = 0; pageable < 2; pageable++) {
        char *host = workload->buffer[HOST][pageable ? BUFFER_DEST : BUFFER_PRODUCT];
        const float *sent = workload->pattern + 2 * (1 + (ptrdiff_t)pageable);
        struct job job = job_of_kernel(pageable ? H2D_PAGEABLE : H2D, type, shape);
        memcpy(host, sent, (size_t)shape.bytes);
        TRY(run_once(workload, &job, error));
        memset(host, 0, (size_t)shape.bytes);
        job.kernel = pageable ? D2H_PAGEABLE : D2H;
        TRY(run_once(workload, &job, error));
        if (memcmp(host, (const char *)sent, (size_t)shape.bytes) != 0)
            return FAIL(error, ACCSPLIT_DEVICE,
                        "bytes sent to the accelerator came back changed; check the driver and the "
                        "hardware");
    }
    return ACCSPLIT_OK;
}

/* A scatter or a pipeline is checked inside an update that runs each of its variants. */
static accsplit_status check_variants(struct workload *workload, char type, enum kernel trial,
                                      accsplit_error *error)
{
    static const int32_t rows[] = {23, 46, 67};
    static const int32_t cols[] = {9, 17, 26, 34, 43};
    struct machine *machine = &workload->machine;
    struct job job =
        job_of_update(type, &(accsplit_update){{rows, COUNT(rows), 0}, {cols, COUNT(cols), 0}, 19},
                      trial == ROUNDTRIP_STREAMS_TRIAL ? ACCSPLIT_ROUNDTRIP : ACCSPLIT_RESIDENT,
                      &(struct decision){.split = {.acc_blocks = trial == CPU_SCATTER_TRIAL ? 0 : 2,
                                                   .host_threads = machine->threads}});
    job.kernel = trial;
    for (const char *const *name = machine_variants(machine, trial); *name; name++) {
        job.variant = *name;
        TRY(workload_check(machine, &job, error));
    }
    return ACCSPLIT_OK;
}

accsplit_status workload_check_kernels(struct workload *workload, char type, accsplit_error *error)
{
    struct machine *machine = &workload->machine;
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        struct job job = job_of_kernel(kernel, type, (accsplit_shape){.m = 67, .n = 43, .k = 19});
        if (job.kind == JOB_PRODUCT && (machine->has_device || !job_uses_device(&job)))
            TRY(workload_check(machine, &job, error));
    }
    TRY(check_variants(workload, type, CPU_SCATTER_TRIAL, error));
    if (!machine->has_device)
        return ACCSPLIT_OK;
    TRY(check_transfers(workload, type, error));
    TRY(check_variants(workload, type, ACC_SCATTER_TRIAL, error));
    return check_variants(workload, type, ROUNDTRIP_STREAMS_TRIAL, error);
}
