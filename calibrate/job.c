/* Making jobs, and the samples that they are stored as. */
#include "calibrate/job.h"

#include "partition/update/blocks.h"

struct job job_of_kernel(enum kernel kernel, char type, accsplit_shape shape)
{
    struct job job = {.kind = JOB_CALL, .kernel = kernel, .type = type};
    int m = kernel_has(kernel, SQUARE) ? shape.n : shape.m;
    if (kernel == CPU_PLAN || kernel == ACC_PLAN || kernel == ACC_BATCH_TRIAL) {
        job.kind = JOB_PLAN;
        job.plan.grid = shape;
    } else if (kernel_has(kernel, PANEL) || kernel == CPU_PANEL_UPDATE ||
               kernel == ACC_PANEL_UPDATE) {
        job.kind = JOB_PANEL;
        job.panel = shape;
        job.panel.m = m;
    } else if (kernel_has(kernel, HAS_K)) {
        job.kind = JOB_PRODUCT;
        job.product.m = m;
        job.product.n = shape.n;
        job.product.k = shape.k;
    } else if (kernel_has(kernel, HAS_MN)) {
        job.kind = JOB_SCATTER;
        job.scatter.m = m;
        job.scatter.n = shape.n;
        job.scatter.block = kernel_has(kernel, HAS_BLOCK) ? shape.block : 0;
    } else if (kernel_has(kernel, HAS_BYTES)) {
        job.kind = JOB_BYTES;
        job.bytes = shape.bytes;
    }
    return job;
}

struct job job_of_update(char type, const accsplit_update *update, accsplit_mode mode,
                         const struct decision *decision)
{
    return (struct job){.kind = JOB_UPDATE,
                        .kernel = update_kernel(mode),
                        .type = type,
                        .update = {.blocks = *update,
                                   .mode = mode,
                                   .end = decision->end,
                                   .triangular = decision->triangular,
                                   .acc_blocks = decision->split.acc_blocks,
                                   .host_threads = decision->split.host_threads}};
}

static void describe_update(const struct update_job *update, struct sample *sample)
{
    const accsplit_update *blocks = &update->blocks;
    int n = blocks_total(&blocks->u);
    sample->shape = (accsplit_shape){.m = blocks_total(&blocks->l),
                                     .n = n,
                                     .k = blocks->k,
                                     .block = n / max_int(blocks->u.count, 1)};
    sample->threads = update->host_threads;
    sample->l_blocks = blocks->l.count;
    sample->u_blocks = blocks->u.count;
    sample->acc_blocks = update->acc_blocks;
    sample->acc_cols = blocks_run(&blocks->u, update->end, update->acc_blocks);
}

struct sample job_sample(const struct job *job, int threads)
{
    struct sample s = {.kernel = job->kernel, .type = job->type, .threads = threads, .seconds = 1};
    switch (job->kind) {
    case JOB_PRODUCT:
        s.shape = (accsplit_shape){.m = job->product.m, .n = job->product.n, .k = job->product.k};
        break;
    case JOB_SCATTER:
        s.shape =
            (accsplit_shape){.m = job->scatter.m, .n = job->scatter.n, .block = job->scatter.block};
        break;
    case JOB_BYTES:
        s.shape.bytes = job->bytes;
        break;
    case JOB_PANEL:
        s.shape = job->panel;
        break;
    case JOB_PLAN:
        s.shape = job->plan.grid;
        break;
    case JOB_UPDATE:
        describe_update(&job->update, &s);
        break;
    case JOB_CALL:
        break;
    }
    TEXT_SET(s.variant, "%s", job->variant ? job->variant : VARIANT_MERGED);
    sample_normalise(&s, NULL); /* which clears the cells that the kernel does not have */
    s.seconds = 0;
    return s;
}

bool job_uses_device(const struct job *job)
{
    return job->kind == JOB_UPDATE ? job->update.acc_blocks > 0 : kernel_is_on_device(job->kernel);
}

double job_flops(const struct job *job)
{
    if (job->kind == JOB_PRODUCT)
        return gemm_flops(job->type, job->product.m, job->product.n, job->product.k);
    if (job->kind != JOB_UPDATE)
        return 0;
    const accsplit_update *blocks = &job->update.blocks;
    double n = blocks_total(&blocks->u);
    double rows = blocks_total(&blocks->l) - (job->update.triangular ? (n - 1) / 2 : 0);
    return gemm_flops(job->type, rows, n, blocks->k);
}
