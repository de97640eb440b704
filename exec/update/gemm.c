/* Runs one GEMM on the caller's own memory, some of its columns on the accelerator.
 *
 * Unless beta is 0, the accelerator's product comes back into a buffer and is added to C only once
 * it is whole. So C never goes over the link, and a device that fails leaves it as it was. */
#include "partition/update/gemm.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "exec/executor.h"

/* The accelerator's columns, as they lie on each side. */
struct offloaded {
    struct gemm_call here, there;
    char *memory; /* on the device, for all three matrices */
    size_t bytes;
};

static bool keeps_c(const struct gemm_call *call)
{
    return call->beta[0] != 0 || call->beta[1] != 0;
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

/* A factorization's calls keep growing, and each new buffer is faulted in afresh. So this one
 * doubles, and the device's heap is trimmed only when it has no room. */
static bool reserve(accsplit_exec *exec, struct offloaded *part)
{
    size_t element = type_bytes(part->here.type);
    size_t a = heap_rounded(element * (size_t)part->here.m * (size_t)part->here.k);
    size_t b = heap_rounded(element * (size_t)part->here.n * (size_t)part->here.k);
    size_t c = element * (size_t)part->here.m * (size_t)part->here.n;
    if (keeps_c(&part->here) && c > exec->gemm_product_bytes) {
        free(exec->gemm_product);
        exec->gemm_product = pages_allocate(2 * c);
        exec->gemm_product_bytes = exec->gemm_product ? 2 * c : 0;
        if (!exec->gemm_product)
            return false;
    }
    part->bytes = a + b + c;
    part->memory = heap_allocate(&exec->device_heap, part->bytes);
    if (!part->memory) {
        executor_trim(exec);
        part->memory = heap_allocate(&exec->device_heap, part->bytes);
    }
    if (!part->memory)
        return false;
    part->there = part->here;
    part->there.a = part->memory;
    part->there.b = part->memory + a;
    part->there.c = part->memory + a + b;
    part->there.lda = part->here.trans_a == 'N' ? part->here.m : part->here.k;
    part->there.ldb = part->here.trans_b == 'N' ? part->here.k : part->here.n;
    part->there.ldc = part->here.m;
    part->there.beta[0] = part->there.beta[1] = 0;
    return true;
}

static struct copy_call copy_of_matrix(char type, const void *to, int to_ld, const void *from,
                                       int from_ld, int rows, int columns)
{
    size_t element = type_bytes(type);
    return (struct copy_call){(void *)to,
                              from,
                              element * (size_t)rows,
                              (size_t)columns,
                              element * (size_t)to_ld,
                              element * (size_t)from_ld};
}

static void queue_product(struct device *device, const struct offloaded *part)
{
    const struct gemm_call *here = &part->here;
    const struct gemm_call *there = &part->there;
    struct copy_call a = copy_of_matrix(here->type, there->a, there->lda, here->a, here->lda,
                                        there->lda, here->trans_a == 'N' ? here->k : here->m);
    struct copy_call b = copy_of_matrix(here->type, there->b, there->ldb, here->b, here->ldb,
                                        there->ldb, here->trans_b == 'N' ? here->n : here->k);
    device->ops->send(device, STREAM_WORK, &a);
    device->ops->send(device, STREAM_WORK, &b);
    device->ops->gemm(device, STREAM_WORK, there);
}

static void queue_return(accsplit_exec *exec, const struct offloaded *part)
{
    const struct gemm_call *here = &part->here;
    bool staged = keeps_c(here);
    struct copy_call c =
        copy_of_matrix(here->type, staged ? exec->gemm_product : here->c,
                       staged ? here->m : here->ldc, part->there.c, here->m, here->m, here->n);
    exec->device->ops->receive(exec->device, STREAM_WORK, &c);
}

/* On failure the accelerator's columns of C are still to be done. */
static accsplit_status share_out(accsplit_exec *exec, const struct gemm_call *call,
                                 accsplit_split *made, accsplit_error *error)
{
    struct device *device = exec->device;
    struct offloaded part = {.here = gemm_columns(call, 0, made->acc_cols)};
    struct gemm_call kept = gemm_columns(call, made->acc_cols, call->n);
    bool has_room = reserve(exec, &part);
    /* A copy to pageable memory would hold this thread until a GPU is done. */
    bool returns_early = device->traits.shares_memory;
    if (has_room)
        queue_product(device, &part);
    if (has_room && returns_early)
        queue_return(exec, &part);
    double start = clock_seconds();
    if (kept.n > 0)
        blas_gemm(&exec->blas, &kept);
    made->cpu_seconds = clock_seconds() - start;
    if (has_room && !returns_early)
        queue_return(exec, &part);
    accsplit_error cause;
    if (device->ops->wait(device, &cause)) {
        if (exec->panels.shadows)
            return executor_fail(exec, &cause, error);
        executor_stop_device(exec, cause.message);
        return FAIL(error, cause.status, "%s", cause.message);
    }
    if (!has_room)
        return FAIL(error, ACCSPLIT_NO_MEMORY, "%s had no room for a GEMM of %d by %d by %d",
                    exec->device_text, call->m, made->acc_cols, call->k);
    heap_free(&exec->device_heap, part.memory, part.bytes);
    for (int col = 0; col < made->acc_cols && keeps_c(call); col++)
        (type_is_single(call->type) ? add_floats : add_doubles)(call, exec->gemm_product, col);
    return ACCSPLIT_OK;
}

/* Leaves the accelerator running if it is to have any columns. */
static accsplit_status choose_columns(accsplit_exec *exec, const accsplit_gemm *asked,
                                      const struct gemm_call *call, accsplit_split *made,
                                      accsplit_error *error)
{
    const accsplit_model *model = asked->model               ? asked->model
                                  : call->type == exec->type ? exec->model
                                                             : NULL;
    made->reason = ACCSPLIT_REASON_NO_DEVICE;
    if (call->m == 0 || call->n == 0 || call->k == 0 ||
        (call->alpha[0] == 0 && call->alpha[1] == 0))
        return ACCSPLIT_OK;
    if (exec->may_start)
        TRY(executor_guard(exec, error));
    if (asked->acc_share > 0) {
        TRY(accsplit_exec_start(exec, error));
        made->reason = ACCSPLIT_REASON_AS_ASKED;
        made->acc_cols = (int)ceil(asked->acc_share * call->n);
    } else if (exec->may_start && model && !gemm_can_split(model, NULL)) {
        struct gemm_split split = gemm_split_tuned(
            model, &(struct lone_gemm){call->m, call->n, call->k, keeps_c(call), asked->in_team,
                                       !device_traits_of(exec->local.name).shares_memory});
        bool pays = split.acc_cols && executor_can_afford(exec, split.saved_seconds, 0);
        if (!exec->may_start)
            return FAIL(error, ACCSPLIT_DEVICE, "%s", exec->no_device);
        made->reason = pays ? ACCSPLIT_REASON_SHARED : ACCSPLIT_REASON_HOST_FASTER;
        made->acc_cols = pays ? split.acc_cols : 0;
    }
    /* Its wait covers updates in flight too, so they are settled first. */
    return made->acc_cols ? executor_wait(exec, error) : ACCSPLIT_OK;
}

static bool is_valid(const struct gemm_call *call)
{
    return type_is_valid(call->type) && call->m >= 0 && call->n >= 0 && call->k >= 0 &&
           call->trans_a && strchr("NTC", call->trans_a) && call->trans_b &&
           strchr("NTC", call->trans_b) && call->ldc >= max_int(call->m, 1) &&
           call->lda >= max_int(call->trans_a == 'N' ? call->m : call->k, 1) &&
           call->ldb >= max_int(call->trans_b == 'N' ? call->k : call->n, 1);
}

static accsplit_status run_gemm(accsplit_exec *exec, const accsplit_gemm *asked,
                                const struct gemm_call *call, accsplit_split *made,
                                accsplit_error *error)
{
    double start = clock_seconds();
    accsplit_status status = executor_check(exec, error);
    if (!status)
        status = choose_columns(exec, asked, call, made, error);
    int left = call->n;
    if (!status && made->acc_cols) {
        status = share_out(exec, call, made, error);
        left = status ? made->acc_cols : 0;
    }
    struct gemm_call rest = gemm_columns(call, 0, left);
    if (left)
        blas_gemm(&exec->blas, &rest);
    made->acc_cols = left ? 0 : made->acc_cols;
    made->seconds = clock_seconds() - start;
    made->cpu_seconds = left ? made->seconds : made->cpu_seconds;
    exec->totals.host_flops += gemm_flops(call->type, call->m, call->n - made->acc_cols, call->k);
    exec->totals.acc_flops += gemm_flops(call->type, call->m, made->acc_cols, call->k);
    return status == ACCSPLIT_INVALID ? ACCSPLIT_MISUSE : status;
}

accsplit_status accsplit_exec_gemm(accsplit_exec *exec, const accsplit_gemm *asked,
                                   accsplit_split *made, accsplit_error *error)
{
    accsplit_split unread;
    made = made ? made : &unread;
    *made = (accsplit_split){0};
    if (!exec || !asked)
        return FAIL(error, ACCSPLIT_INVALID, "a GEMM needs an executor and a call");
    struct gemm_call call =
        gemm_product((char)(asked->type ? asked->type : exec->type), asked->m, asked->n, asked->k,
                     asked->a, asked->lda, asked->b, asked->ldb, asked->c, asked->ldc);
    call.trans_a = asked->trans_a;
    call.trans_b = asked->trans_b;
    size_t parts = type_is_complex(call.type) ? sizeof call.alpha : sizeof *call.alpha;
    memcpy(call.alpha, asked->alpha, parts);
    memcpy(call.beta, asked->beta, parts);
    if (!is_valid(&call) || !(asked->acc_share >= 0 && asked->acc_share <= 1))
        return FAIL(error, ACCSPLIT_INVALID,
                    "the GEMM has an unknown type or transpose, a negative size, a leading "
                    "dimension that is too small, or a share outside 0 to 1");
    if (call.m && call.n && (!call.c || (call.k && (!call.a || !call.b))))
        return FAIL(error, ACCSPLIT_INVALID, "the GEMM lacks one of its three matrices");
    fortran_gemm **gemm = &exec->blas.gemm[type_index(call.type)];
    fortran_gemm *own = *gemm;
    if (!own && !asked->host_gemm)
        return FAIL(error, ACCSPLIT_INVALID, "this program has no %cgemm loaded", call.type);
    /* A pool reads the routine too, and must be idle while it changes. */
    bool swaps = asked->host_gemm && (fortran_gemm *)asked->host_gemm != own;
    if (swaps) {
        (void)executor_wait(exec, NULL);
        *gemm = (fortran_gemm *)asked->host_gemm;
    }
    accsplit_status status = run_gemm(exec, asked, &call, made, error);
    if (swaps)
        *gemm = own;
    return status;
}
