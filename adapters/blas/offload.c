/* Runs one GEMM on the caller's own memory, some of its columns on an accelerator.
 *
 * Unless beta is 0, the accelerator's product comes back into a buffer and is added to C only once
 * it is whole. So C never goes over the link, and a device that fails leaves it as it was. */
#include "adapters/blas/offload.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"

enum { REMOTE_A, REMOTE_B, REMOTE_C, STAGING };

static bool keeps_c(const struct gemm_call *call)
{
    return call->beta[0] != 0 || call->beta[1] != 0;
}

static double seconds_of(const accsplit_model *model, enum kernel kernel, enum kernel otherwise,
                         struct point point)
{
    kernel = model_has(model, kernel) ? kernel : otherwise;
    return model_has(model, kernel) ? kernel_smooth_seconds(&model->kernel[kernel], kernel, point)
                                    : 0;
}

static double host_seconds_for(const accsplit_model *model, const struct gemm_call *call, bool busy,
                               int cols)
{
    struct point point = {{call->k, call->m, cols}};
    if (!busy && cols &&
        table_covers(call->m, cols, call->k)) /* the quick way, as every call asks */
        return table_at(model->kernel[CPU_GEMM].table,
                        table_spot((floats4){(float)call->k, (float)call->m, (float)cols, 1}));
    return cols ? seconds_of(model, busy ? CPU_BLOCK_GEMM : CPU_GEMM, CPU_GEMM, point) : 0;
}

static double finish_seconds(const accsplit_model *model, const struct gemm_call *call, bool is_gpu,
                             bool busy, int cols)
{
    double element = (double)model->element_bytes;
    double there =
        seconds_of(model, H2D_PAGEABLE, H2D, (struct point){{1, 1, element * call->m * call->k}}) +
        seconds_of(model, H2D_PAGEABLE, H2D, (struct point){{1, 1, element * call->k * cols}});
    double back =
        seconds_of(model, D2H_PAGEABLE, D2H, (struct point){{1, 1, element * call->m * cols}});
    double acc = accsplit_acc_gemm_seconds(model, call->m, cols, call->k);
    double host = host_seconds_for(model, call, busy, call->n - cols);
    double adding = keeps_c(call) ? seconds_of(model, CPU_SCATTER, CPU_SCATTER,
                                               (struct point){{1, call->m, cols}})
                                  : 0;
    /* CUDA copies pageable memory with the calling thread, so only the GEMMs overlap. */
    return model->async_seconds + adding +
           (is_gpu ? there + larger(acc, host) + back : larger(there + acc + back, host));
}

struct offload_plan offload_plan(const accsplit_model *model, const struct gemm_call *call,
                                 bool is_gpu, bool busy)
{
    enum { STEPS = 8, FINEST = 64 };
    /* Less than this is within the model's error, and not worth the risk. */
    const double least_gain = 0.1;
    double alone = host_seconds_for(model, call, busy, call->n);
    struct offload_plan plan = {0};
    /* The search takes microseconds, so it is left out for a short call, and where the accelerator
     * could not even do a small share in the time. */
    const double shortest_seconds = 1e-4;
    if (alone < shortest_seconds ||
        accsplit_acc_gemm_seconds(model, call->m, (int)ceil(least_gain * call->n), call->k) > alone)
        return plan;
    double best = INFINITY;
    int middle = FINEST / 2;
    for (int step = FINEST / STEPS; step >= 1; step /= STEPS) {
        for (int share = middle - STEPS / 2 * step, last = share + STEPS * step; share <= last;
             share += step) {
            int cols = (int)((int64_t)call->n * min_int(share, FINEST) / FINEST);
            double seconds = cols > 0 ? finish_seconds(model, call, is_gpu, busy, cols) : INFINITY;
            if (seconds < best) {
                best = seconds;
                middle = share;
                plan = (struct offload_plan){cols, alone - seconds};
            }
        }
    }
    return plan.saved_seconds > least_gain * alone ? plan : (struct offload_plan){0};
}

static void release_one(struct offloader *o, int buffer)
{
    if (buffer == STAGING)
        free(o->buffer[buffer]);
    else
        o->device->ops->release(o->device, MEMORY_DEVICE, o->buffer[buffer]);
    o->buffer[buffer] = NULL;
    o->bytes[buffer] = 0;
}

void offload_release(struct offloader *offloader)
{
    for (int buffer = 0; buffer < OFFLOAD_BUFFERS; buffer++)
        release_one(offloader, buffer);
}

static accsplit_status reserve(struct offloader *o, int buffer, size_t bytes, accsplit_error *error)
{
    /* Much more if there is room: a factorization's calls keep growing, and each new buffer is
     * faulted in afresh. */
    const size_t least_spare = 64 << 20;
    for (size_t spare = bytes / 2 + least_spare; o->bytes[buffer] < bytes; spare = 0) {
        release_one(o, buffer);
        o->buffer[buffer] = buffer == STAGING
                                ? pages_allocate(bytes + spare)
                                : o->device->ops->allocate(o->device, MEMORY_DEVICE, bytes + spare);
        o->bytes[buffer] = o->buffer[buffer] ? bytes + spare : 0;
        if (!o->buffer[buffer] && !spare) {
            TRY(o->device->ops->wait(o->device, error));
            return FAIL(error, ACCSPLIT_NO_MEMORY, "there was no room for a buffer of %zu bytes",
                        bytes);
        }
    }
    return ACCSPLIT_OK;
}

/* Sends an operand of `rows` by `cols`, or their transpose, and returns its new leading dimension.
 */
static int send_operand(struct offloader *o, int buffer, const void *from, int ld, char trans,
                        int rows, int cols, size_t element)
{
    int height = trans == 'N' ? rows : cols;
    size_t bytes = element * (size_t)height;
    o->device->ops->send(o->device, 0,
                         &(struct copy_call){o->buffer[buffer], from, bytes,
                                             (size_t)(trans == 'N' ? cols : rows), bytes,
                                             element * (size_t)ld});
    return height;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): Real is a type */
#define DEFINE_ADD(name, Real)                                                                     \
    static void name(const struct gemm_call *call, const void *product, int col)                   \
    {                                                                                              \
        const size_t width = type_is_complex(call->type) ? 2 : 1;                                  \
        const size_t count = width * (size_t)call->m;                                              \
        const Real re = (Real)call->beta[0];                                                       \
        const Real im = (Real)call->beta[1];                                                       \
        Real *c = (Real *)call->c + width * (size_t)call->ldc * (size_t)col;                       \
        const Real *p = (const Real *)product + count * (size_t)col;                               \
        for (size_t i = 0; i < count && im == 0; i++)                                              \
            c[i] = re * c[i] + p[i];                                                               \
        for (size_t i = 0; i < count && im != 0; i += 2) {                                         \
            Real real_part = re * c[i] - im * c[i + 1] + p[i];                                     \
            c[i + 1] = re * c[i + 1] + im * c[i] + p[i + 1];                                       \
            c[i] = real_part;                                                                      \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ADD(add_floats, float)
DEFINE_ADD(add_doubles, double)

static accsplit_status queue_part(struct offloader *o, const struct gemm_call *part,
                                  accsplit_error *error)
{
    size_t element = type_bytes(part->type);
    size_t m = (size_t)part->m;
    size_t n = (size_t)part->n;
    TRY(reserve(o, REMOTE_A, element * m * (size_t)part->k, error));
    TRY(reserve(o, REMOTE_B, element * n * (size_t)part->k, error));
    TRY(reserve(o, REMOTE_C, element * m * n, error));
    TRY(reserve(o, STAGING, keeps_c(part) ? element * m * n : 0, error));
    struct gemm_call remote = *part;
    remote.lda =
        send_operand(o, REMOTE_A, part->a, part->lda, part->trans_a, part->m, part->k, element);
    remote.ldb =
        send_operand(o, REMOTE_B, part->b, part->ldb, part->trans_b, part->k, part->n, element);
    remote.ldc = part->m;
    remote.a = o->buffer[REMOTE_A];
    remote.b = o->buffer[REMOTE_B];
    remote.c = o->buffer[REMOTE_C];
    remote.beta[0] = remote.beta[1] = 0;
    o->device->ops->gemm(o->device, 0, &remote);
    return ACCSPLIT_OK;
}

static void queue_return(struct offloader *o, const struct gemm_call *part)
{
    size_t element = type_bytes(part->type);
    size_t bytes = element * (size_t)part->m;
    bool staged = keeps_c(part);
    o->device->ops->receive(
        o->device, 0,
        &(struct copy_call){staged ? o->buffer[STAGING] : part->c, o->buffer[REMOTE_C], bytes,
                            (size_t)part->n, staged ? bytes : element * (size_t)part->ldc, bytes});
}

accsplit_status offload_run(struct offloader *offloader, const struct blas *blas,
                            const struct gemm_call *call, int acc_cols, double *host_seconds,
                            accsplit_error *error)
{
    struct gemm_call taken = gemm_columns(call, 0, acc_cols);
    struct gemm_call kept = gemm_columns(call, acc_cols, call->n);
    /* A copy to pageable memory would hold this thread until the GPU is done. */
    bool returns_early = offloader->device->name.kind == DEVICE_POOL;
    accsplit_status status = queue_part(offloader, &taken, error);
    if (!status && returns_early)
        queue_return(offloader, &taken);
    double start = clock_seconds();
    if (kept.n > 0)
        blas_gemm(blas, &kept);
    *host_seconds = clock_seconds() - start;
    if (!status && !returns_early)
        queue_return(offloader, &taken);
    if (!status)
        status = offloader->device->ops->wait(offloader->device, error);
    if (status)
        blas_gemm(blas, &taken);
    for (int col = 0; col < acc_cols && !status && keeps_c(call); col++)
        (type_is_single(call->type) ? add_floats : add_doubles)(call, offloader->buffer[STAGING],
                                                                col);
    return status;
}
