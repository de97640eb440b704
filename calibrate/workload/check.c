/* Checks a job's result against a reference that is computed on the host, column by column. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "calibrate/workload/internal.h"

/* The reference for a larger product comes from the host's BLAS, which a triple loop has checked.
 */
static const double most_flops_by_hand = 1e6;
enum { REFERENCE_COLUMNS = 64 };

struct check {
    struct workload *workload;
    const struct job *job;
    char type;
    int width;             /* reals per element */
    struct gemm_call gemm; /* the whole rectangle, even if only the `lower` part is compared */
    bool lower;
    double tolerance;
    /* The reference product for a few columns, from `first_col`; and one column of a result. */
    char *reference, *column;
    int first_col;
};

static double real_at(char type, const void *memory, size_t index)
{
    return type_is_single(type) ? ((const float *)memory)[index] : ((const double *)memory)[index];
}

/* The real number that workload_fill puts at an index. */
static double filled_at(const struct check *c, size_t index)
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

static const void *reference_column(struct check *c, int col)
{
    if (c->first_col < 0 || col < c->first_col || col >= c->first_col + REFERENCE_COLUMNS) {
        struct gemm_call part =
            gemm_columns(&c->gemm, col, min_int(col + REFERENCE_COLUMNS, c->gemm.n));
        part.c = c->reference;
        if (gemm_flops(c->type, c->gemm.m, c->gemm.n, c->gemm.k) <= most_flops_by_hand)
            multiply_by_hand(&part);
        else
            team_gemm(&c->workload->team, &part);
        c->first_col = col;
    }
    return c->reference + type_bytes(c->type) * (size_t)c->gemm.m * (size_t)(col - c->first_col);
}

/* Brings `elements` of a side's memory to c->column. */
static accsplit_status fetch_column(struct check *c, enum side side, const char *memory,
                                    size_t first, size_t elements, accsplit_error *error)
{
    struct device *device = c->workload->device;
    size_t element = type_bytes(c->type);
    struct copy_call copy = copy_of(c->column, memory + first * element, elements * element);
    if (side == HOST) {
        memcpy(copy.to, copy.from, copy.bytes);
        return ACCSPLIT_OK;
    }
    device->ops->receive(device, 0, &copy);
    return device->ops->wait(device, error);
}

static accsplit_status wrong(const struct check *c, enum side side, double found, double expected,
                             accsplit_error *error)
{
    const struct sample *s = &c->job->sample;
    return FAIL(
        error, job_uses_device(c->job) ? ACCSPLIT_DEVICE : ACCSPLIT_INVALID,
        "%s gave a wrong result on the %s: %.9g where the reference has %.9g (type %c, m %d, "
        "n %d, k %d, %d blocks offloaded); check the BLAS, the driver and the hardware",
        kernel_name(s->kernel), side == HOST ? "host" : "accelerator", found, expected, c->type,
        s->shape.m, s->shape.n, s->shape.k, s->acc_blocks);
}

static accsplit_status compare_product(struct check *c, enum side side, const char *product,
                                       accsplit_error *error)
{
    size_t m = (size_t)c->gemm.m;
    for (int col = 0; col < c->gemm.n; col++) {
        const void *reference = reference_column(c, col);
        TRY(fetch_column(c, side, product, m * (size_t)col, m, error));
        for (size_t i = c->lower ? (size_t)col * (size_t)c->width : 0; i < m * (size_t)c->width;
             i++) {
            double found = real_at(c->type, c->column, i);
            if (!(fabs(found - real_at(c->type, reference, i)) <= c->tolerance))
                return wrong(c, side, found, real_at(c->type, reference, i), error);
        }
    }
    return ACCSPLIT_OK;
}

/* One column of the destination. It holds the pattern, less `product` in rows from `top` on. Rows
 * from `undefined` up to `top` lie above the diagonal in a diagonal block. */
struct column {
    size_t first;
    const void *product;
    int undefined, top;
};

static accsplit_status compare_column(struct check *c, enum side side, const struct column *column,
                                      accsplit_error *error)
{
    const struct layout *layout = &c->workload->layout;
    size_t width = (size_t)c->width;
    TRY(fetch_column(c, side, c->workload->buffer[side][BUFFER_DEST], column->first, layout->ld,
                     error));
    int row = column->undefined;
    for (size_t i = 0; i < layout->ld; i++) {
        bool updated =
            column->product && row < c->gemm.m && (size_t)layout->maps[HOST].row_map[row] == i;
        for (size_t w = 0; w < width && !(updated && row < column->top); w++) {
            double found = real_at(c->type, c->column, i * width + w);
            double expected =
                filled_at(c, (column->first + i) * width + w) -
                (updated ? real_at(c->type, column->product, (size_t)row * width + w) : 0);
            if (!(fabs(found - expected) <= (updated ? c->tolerance : 0)))
                return wrong(c, side, found, expected, error);
        }
        row += updated;
    }
    return ACCSPLIT_OK;
}

/* The whole destination, in which this side updated the columns of U blocks `first` to `end`. */
static accsplit_status compare_dest(struct check *c, enum side side, int first, int end,
                                    accsplit_error *error)
{
    const struct layout *layout = &c->workload->layout;
    const struct index_maps *maps = &layout->maps[HOST];
    int col = maps->col_start[first];
    for (size_t at = 0; at < layout->dest_bytes / type_bytes(c->type); at += layout->ld) {
        struct column column = {.first = at};
        if (col < maps->col_start[end] && (size_t)maps->col_offset[col] == at) {
            while (maps->col_start[first + 1] <= col)
                first++;
            column = (struct column){at, reference_column(c, col),
                                     c->lower ? maps->col_start[first] : 0, c->lower ? col : 0};
            col++;
        }
        TRY(compare_column(c, side, &column, error));
    }
    return ACCSPLIT_OK;
}

static accsplit_status run_once(struct workload *workload, const struct job *job,
                                accsplit_error *error)
{
    double seconds;
    return workload_run(&workload->machine, job, 1, &seconds, error);
}

/* Leaves wrong numbers wherever the job should put right ones. */
static accsplit_status reset(struct workload *workload, const struct room *needs,
                             accsplit_error *error)
{
    for (int side = 0; side < SIDES; side++)
        for (int buffer = BUFFER_PRODUCT; buffer <= BUFFER_DEST; buffer++)
            if (needs->bytes[side][buffer] > 0)
                TRY(workload_fill(workload, side, buffer, (size_t)needs->bytes[side][buffer],
                                  error));
    return ACCSPLIT_OK;
}

static accsplit_status check_update(struct check *c, const struct room *needs,
                                    accsplit_error *error)
{
    struct workload *workload = c->workload;
    /* The accelerator's operands hold the same pattern as the host's, which would hide a transfer
     * that is missing or late. They are spoilt first, and put back afterwards. */
    for (int buffer = BUFFER_L; buffer <= BUFFER_U && job_uses_device(c->job); buffer++) {
        struct copy_call shifted =
            copy_of(workload->buffer[DEVICE][buffer], workload->buffer[HOST][buffer] + 16,
                    (size_t)larger(needs->bytes[DEVICE][buffer] - 16, 4));
        workload->device->ops->send(workload->device, 0, &shifted);
        TRY(workload->device->ops->wait(workload->device, error));
    }
    TRY(run_once(workload, c->job, error));
    if (job_uses_device(c->job))
        TRY(workload_fill(workload, DEVICE, BUFFER_U, (size_t)needs->bytes[DEVICE][BUFFER_U],
                          error));
    if (job_mode(c->job) == ACCSPLIT_ROUNDTRIP)
        return compare_dest(c, HOST, 0, workload->layout.u_blocks, error);
    struct shares shares = job_shares(workload, c->job);
    for (int side = 0; side < SIDES; side++)
        if (needs->bytes[side][BUFFER_DEST] > 0)
            TRY(compare_dest(c, side, shares.first[side], shares.end[side], error));
    return ACCSPLIT_OK;
}

/* A scatter is checked on the product that the same side's GEMM has just left for it. */
static accsplit_status check_kernel(struct check *c, accsplit_error *error)
{
    struct workload *workload = c->workload;
    enum kernel kernel = c->job->sample.kernel;
    enum side side = job_uses_device(c->job) ? DEVICE : HOST;
    if (kernel_has(kernel, HAS_K)) {
        TRY(run_once(workload, c->job, error));
        return compare_product(c, side,
                               kernel_is_per_block(kernel) ? workload->team.scratch
                                                           : workload->buffer[side][BUFFER_PRODUCT],
                               error);
    }
    struct job product = *c->job;
    product.sample.kernel = side == HOST ? CPU_BLOCK_GEMM : ACC_GEMM;
    product.sample.shape.k = c->gemm.k;
    TRY(run_once(workload, &product, error));
    TRY(run_once(workload, c->job, error));
    return compare_dest(c, side, 0, workload->layout.u_blocks, error);
}

accsplit_status workload_check(struct machine *machine, const struct job *job,
                               accsplit_error *error)
{
    struct workload *workload = workload_of(machine);
    struct job whole = *job;
    whole.sample.shape.k = max_int(job->sample.shape.k, 1);
    const struct sample sample = whole.sample;
    layout_prepare(workload, job);
    /* The pattern's floats are under 1, and its doubles under 1/128. */
    double term = type_is_single(sample.type) ? FLT_EPSILON : DBL_EPSILON / 128;
    struct check c = {.workload = workload,
                      .job = job,
                      .type = sample.type,
                      .width = type_is_complex(sample.type) ? 2 : 1,
                      .gemm = layout_gemm(workload, HOST, &whole),
                      .tolerance = 16 * (sample.shape.k + 1.0) * term,
                      .reference =
                          calloc(workload->layout.ld * REFERENCE_COLUMNS, type_bytes(sample.type)),
                      .column = calloc(workload->layout.ld, type_bytes(sample.type)),
                      .first_col = -1};
    c.lower = c.gemm.lower;
    c.gemm.lower = false;
    struct room needs = layout_needs(job);
    accsplit_status status =
        c.reference && c.column ? reset(workload, &needs, error) : FAIL_NO_MEMORY(error);
    workload->hold_still = true;
    if (!status)
        status = job_is_update(job) ? check_update(&c, &needs, error) : check_kernel(&c, error);
    workload->hold_still = false;
    free(c.reference);
    free(c.column);
    return status;
}

/* Sends bytes over and fetches them back, in pinned and then in pageable memory. */
static accsplit_status check_transfers(struct workload *workload, accsplit_error *error)
{
    enum { BYTES = 65536 + 24 };
    for (int pageable = 0; pageable < 2; pageable++) {
        char *host = workload->buffer[HOST][pageable ? BUFFER_DEST : BUFFER_PRODUCT];
        const float *sent = workload->pattern + 1 + pageable;
        struct job job = {
            .sample = {.kernel = pageable ? H2D_PAGEABLE : H2D, .shape.bytes = BYTES}};
        memcpy(host, sent, BYTES);
        TRY(run_once(workload, &job, error));
        memset(host, 0, BYTES);
        job.sample.kernel = pageable ? D2H_PAGEABLE : D2H;
        TRY(run_once(workload, &job, error));
        if (memcmp(host, (const char *)sent, BYTES) != 0)
            return FAIL(error, ACCSPLIT_DEVICE,
                        "bytes sent to the accelerator came back changed; check the driver and the "
                        "hardware");
    }
    return ACCSPLIT_OK;
}

accsplit_status workload_check_kernels(struct workload *workload, char type, accsplit_error *error)
{
    struct machine *machine = &workload->machine;
    for (enum kernel kernel = 0; kernel < KERNELS; kernel++) {
        struct job job = {.sample = {.kernel = kernel,
                                     .type = type,
                                     .threads = machine->threads,
                                     .shape = {.m = 67, .n = 43, .k = 19, .block = 23},
                                     .l_blocks = 3,
                                     .u_blocks = 5,
                                     .acc_blocks = machine->has_device ? 2 : 0,
                                     .acc_cols = machine->has_device ? 17 : 0,
                                     .variant = "any",
                                     .seconds = 1}};
        if (!kernel_has(kernel, HAS_MN) || (kernel > ACC_SYRK && kernel < TABLE_KERNELS) ||
            (kernel_is_on_device(kernel) && !machine->has_device))
            continue;
        TRY(sample_normalise(&job.sample, error));
        for (const char *const *name = machine_variants(machine, kernel); *name; name++) {
            TRY(variant_read(*name, job.sample.variant, error));
            TRY(workload_check(machine, &job, error));
        }
    }
    return machine->has_device ? check_transfers(workload, error) : ACCSPLIT_OK;
}
