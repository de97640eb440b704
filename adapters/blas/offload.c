/* Runs one GEMM on the caller's own memory, some of its columns on an accelerator.
 *
 * Unless beta is 0, the accelerator's product comes back into a buffer and is added to C only once
 * it is whole. So C never goes over the link, and a device that fails leaves it as it was. */
#include "adapters/blas/offload.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "model/model.h"

enum { REMOTE_A, REMOTE_B, REMOTE_C, STAGING };

static bool keeps_c(const struct gemm_call *call)
{
    return call->beta[0] != 0 || call->beta[1] != 0;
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
