/* How large the workload's buffers are. */
#include "base/node.h"
#include "base/quota.h"
#include "calibrate/workload/internal.h"
#include "calibrate/workload/made_up.h"
#include "partition/update/blocks.h"

#define MIB 1048576.0

struct buffer_sizes buffer_sizes_least(int threads, double cache_bytes)
{
    enum { CACHES_IN_COLD = 4, BLOCKS_PER_THREAD = 3 };
    struct buffer_sizes sizes = {.cache_bytes = cache_bytes};
    for (int side = 0; side < SIDES; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            sizes.bytes[side][buffer] = SCRATCH_BYTES;
    sizes.bytes[HOST][BUFFER_DEST] =
        larger(CACHES_IN_COLD * cache_bytes, (double)BLOCKS_PER_THREAD * SCRATCH_BYTES * threads);
    sizes.bytes[DEVICE][BUFFER_DEST] = 8.0 * SCRATCH_BYTES;
    return sizes;
}

/* The executor's heap needs slack beside the shadows, their indices, the operands and a product. */
static void add_update(struct buffer_sizes *needs, const struct job *job, double m, double n,
                       double k, double dest)
{
    double element = (double)type_bytes(job->type);
    needs->bytes[HOST][BUFFER_L] = element * m * k;
    needs->bytes[HOST][BUFFER_U] = element * n * k;
    needs->bytes[HOST][BUFFER_DEST] = element * dest;
    if (job_uses_device(job))
        needs->bytes[DEVICE][BUFFER_DEST] =
            1.5 * element * (dest + m * n + (m + n) * (k + 256)) + 4.0 * SCRATCH_BYTES;
}

static void add_scatter(struct buffer_sizes *needs, const struct job *job, int threads)
{
    double m = job->scatter.m;
    double n = job->scatter.n;
    double block = job->scatter.block ? job->scatter.block : larger(m, n);
    double dest = layout_held(m, smaller(block, m)) * layout_held(n, smaller(block, n));
    add_update(needs, job, m, n, 1, job_uses_device(job) ? dest : dest * threads);
    if (job_uses_device(job))
        needs->bytes[DEVICE][BUFFER_PRODUCT] = (double)type_bytes(job->type) * m * n;
}

struct buffer_sizes buffer_sizes_needed(const struct job *job, int threads)
{
    struct buffer_sizes needs = {0};
    enum side side = job_uses_device(job) ? DEVICE : HOST;
    double element = (double)type_bytes(job->type);
    if (job->kind == JOB_PRODUCT) {
        needs.bytes[side][BUFFER_L] = element * job->product.m * job->product.k;
        needs.bytes[side][BUFFER_U] = element * job->product.n * job->product.k;
        needs.bytes[side][BUFFER_PRODUCT] = element * job->product.m * job->product.n;
    } else if (job->kind == JOB_SCATTER) {
        add_scatter(&needs, job, threads);
    } else if (job->kind == JOB_UPDATE) {
        const accsplit_update *blocks = &job->update.blocks;
        add_update(&needs, job, blocks_total(&blocks->l), blocks_total(&blocks->u), blocks->k,
                   layout_elements(blocks, job->update.triangular));
    } else if (job->kind == JOB_PANEL) {
        struct made_up panels = made_up_for(job);
        needs.bytes[HOST][BUFFER_PANELS] = needs.bytes[side][BUFFER_PANELS] =
            (double)made_up_bytes(&panels, side == HOST ? threads : 1);
        if (side == DEVICE)
            needs.bytes[DEVICE][BUFFER_PRODUCT] = element * job->panel.n * job->panel.n;
    } else if (job->kind == JOB_PLAN) {
        add_update(&needs, job, 1, 1, 1,
                   (double)grid_tree_measure(grid_shape_of(job->plan.grid)).entries);
    } else if (job->kernel == SHADOW_FETCH) {
        add_update(&needs, job, 1, 1, 1, 1.01 * (double)job->bytes / element + SCRATCH_WIDTH * 8);
    } else if (job->kind == JOB_BYTES && job->kernel != CPU_ORDERING) {
        double bytes = (double)job->bytes * (kernel_is_per_block(job->kernel) ? threads : 1);
        needs.bytes[HOST][BUFFER_DEST] = needs.bytes[HOST][BUFFER_PRODUCT] = bytes;
        needs.bytes[side][BUFFER_PRODUCT] = bytes;
    }
    return needs;
}

void buffer_sizes_include(struct buffer_sizes *sizes, const struct job *job, int threads)
{
    struct buffer_sizes needs = buffer_sizes_needed(job, threads);
    for (int side = 0; side < SIDES; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            sizes->bytes[side][buffer] =
                larger(sizes->bytes[side][buffer], needs.bytes[side][buffer]);
}

/* Shares out `total` as a large update needs it. */
static void widen(double bytes[BUFFERS], double total)
{
    static const double shares[BUFFERS] = {0.05, 0.05, 0.3, 0.45, 0.15};
    const double most_operand = 16384.0 * 512 * 16;
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        double share = shares[buffer] * total;
        bytes[buffer] =
            larger(bytes[buffer], buffer <= BUFFER_U ? smaller(share, most_operand) : share);
    }
}

void buffer_sizes_widen(struct buffer_sizes *sizes, double budget_seconds,
                        const struct device *device, int ranks, int ranks_per_device)
{
    const double filled_per_second = 24 * MIB; /* of budget, which is a few percent of it */
    const double most_bytes = 12288 * MIB;     /* holds 16,384 by 16,384 of type z */
    double host =
        smaller(filled_per_second * budget_seconds, quota_available_bytes(node_root()) / 6 / ranks);
    widen(sizes->bytes[HOST], smaller(host, most_bytes));
    /* A GPU's memory fills far faster than the host's can be faulted in. */
    double remote = device && device->free_bytes > 0
                        ? smaller(8 * filled_per_second * budget_seconds,
                                  device->free_bytes / 2 / max_int(ranks_per_device, 1))
                        : host;
    widen(sizes->bytes[DEVICE], smaller(remote, most_bytes));
}
