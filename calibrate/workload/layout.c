/* Where a job's numbers lie.
 *
 * A trace gives block sizes but not their places, so the destination is made up to resemble a
 * solver's: column-major panels in which a block's rows come in a few runs, blocks do not share
 * cache lines, and some columns are skipped. */
#include "base/random.h"
#include "calibrate/workload/internal.h"
#include "partition/blocks.h"

enum { ROWS_BETWEEN_BLOCKS = 16, COLUMNS_PER_SKIP = 16, ALIGNMENT = 256 };

/* A short block has few rows to put gaps between, and a full one has no room for any. */
static int gaps_in(int rows)
{
    return rows < FULL_BLOCK ? (rows * (FULL_BLOCK - rows) + 1024) / 2048 : 0;
}

static int block_count(const struct sample *s, int given, int size)
{
    if (given)
        return given;
    return s->shape.block ? (int)ceil_div(size, s->shape.block) : 1;
}

/* The rows or columns before block `i` of a job. */
static int block_start(const struct job *job, bool of_l, int i)
{
    const struct sample *s = &job->sample;
    int64_t size = of_l ? s->shape.m : s->shape.n;
    if (job->update)
        return blocks_before(of_l ? &job->update->l : &job->update->u, i);
    if (s->shape.block)
        return (int)smaller((double)i * s->shape.block, (double)size);
    return (int)(size * i / block_count(s, of_l ? s->l_blocks : s->u_blocks, (int)size));
}

static struct layout measure(const struct job *job)
{
    const struct sample *s = &job->sample;
    struct layout layout = {.l_blocks = block_count(s, s->l_blocks, s->shape.m),
                            .u_blocks = block_count(s, s->u_blocks, s->shape.n)};
    size_t m = (size_t)s->shape.m;
    size_t n = (size_t)s->shape.n;
    size_t span = m;
    for (int i = 0; i < layout.l_blocks; i++)
        span += ROWS_BETWEEN_BLOCKS +
                (size_t)gaps_in(block_start(job, true, i + 1) - block_start(job, true, i));
    /* An odd multiple of 16, so that columns are aligned but do not collide in the cache. */
    layout.ld = (span + 15) / 32 * 32 + 16;
    size_t columns = n + n / COLUMNS_PER_SKIP;
    layout.dest_bytes =
        (size_t)smaller((double)type_bytes(s->type) * (double)layout.ld * (double)columns, 0x1p62);
    layout.map_bytes =
        n * sizeof(int64_t) +
        (m + (size_t)layout.l_blocks + (size_t)layout.u_blocks + 2) * sizeof(int32_t);
    return layout;
}

struct room layout_needs(const struct job *job)
{
    const struct sample *s = &job->sample;
    struct room room = {0};
    if (kernel_has(s->kernel, HAS_BYTES)) {
        /* Pageable memory is the host's destination buffer, which is never pinned. */
        bool pageable = s->kernel == H2D_PAGEABLE || s->kernel == D2H_PAGEABLE;
        room.bytes[HOST][pageable ? BUFFER_DEST : BUFFER_PRODUCT] = (double)s->shape.bytes;
        room.bytes[DEVICE][BUFFER_PRODUCT] = (double)s->shape.bytes;
    }
    if (!kernel_has(s->kernel, HAS_MN))
        return room;
    struct layout layout = measure(job);
    double element = (double)type_bytes(s->type);
    bool is_update = job_is_update(job);
    bool scatters = is_update || !kernel_has(s->kernel, HAS_K);
    bool resident = is_update && job_mode(job) == ACCSPLIT_RESIDENT;
    bool on[SIDES] = {is_update || !job_uses_device(job), job_uses_device(job)};
    for (int side = 0; side < SIDES; side++) {
        double *bytes = room.bytes[side];
        if (!on[side])
            continue;
        bytes[BUFFER_L] = element * s->shape.m * s->shape.k;
        bytes[BUFFER_U] = element * s->shape.n * s->shape.k;
        if (side == DEVICE || !resident)
            bytes[BUFFER_PRODUCT] = element * s->shape.m * s->shape.n;
        bool holds_dest =
            !is_update || (side == DEVICE ? resident : !resident || s->acc_cols < s->shape.n);
        bytes[BUFFER_DEST] = scatters && holds_dest ? (double)layout.dest_bytes : 0;
        bytes[BUFFER_MAPS] = room.bytes[HOST][BUFFER_MAPS] = (double)layout.map_bytes;
    }
    return room;
}

static void map_rows(int32_t *row_map, const int32_t *row_start, int blocks)
{
    uint64_t state = 1;
    int32_t next = 0;
    for (int i = 0; i < blocks; i++, next += ROWS_BETWEEN_BLOCKS) {
        int rows = row_start[i + 1] - row_start[i];
        int gaps = gaps_in(rows);
        for (int row = 0; row < rows; row++) {
            if (row && gaps && random_below(&state, rows - row) < gaps) {
                gaps--;
                next++;
            }
            row_map[row_start[i] + row] = next++;
        }
    }
}

void layout_prepare(struct workload *workload, const struct job *job)
{
    struct layout *layout = &workload->layout;
    *layout = measure(job);
    int n = job->sample.shape.n;
    int64_t *col_offset = (int64_t *)workload->buffer[HOST][BUFFER_MAPS];
    int32_t *row_map = (int32_t *)(col_offset + n);
    int32_t *row_start = row_map + job->sample.shape.m;
    int32_t *col_start = row_start + layout->l_blocks + 1;
    for (int i = 0; i <= layout->l_blocks; i++)
        row_start[i] = block_start(job, true, i);
    for (int j = 0; j <= layout->u_blocks; j++)
        col_start[j] = block_start(job, false, j);
    map_rows(row_map, row_start, layout->l_blocks);
    for (int64_t col = 0; col < n; col++)
        col_offset[col] = (col + col / COLUMNS_PER_SKIP) * (int64_t)layout->ld;

    for (int side = 0; side < SIDES && workload->buffer[side][BUFFER_MAPS]; side++) {
        const int64_t *first = (const int64_t *)workload->buffer[side][BUFFER_MAPS];
        const int32_t *rows = (const int32_t *)(first + n);
        layout->maps[side] = (struct index_maps){.col_offset = first,
                                                 .row_map = rows,
                                                 .row_start = rows + (row_start - row_map),
                                                 .col_start = rows + (col_start - row_map)};
    }
}

void *layout_dest(const struct workload *workload, enum side side, uint64_t turn, int part,
                  int parts)
{
    size_t part_bytes = workload->bytes[side][BUFFER_DEST] / (size_t)parts / ALIGNMENT * ALIGNMENT;
    size_t slack =
        part_bytes > workload->layout.dest_bytes ? part_bytes - workload->layout.dest_bytes : 0;
    /* Steps of the golden ratio come back near an earlier place as late as possible. */
    double place = workload->hold_still ? 0 : (double)(turn * 0x9e3779b97f4a7c15U >> 11) * 0x1p-53;
    return workload->buffer[side][BUFFER_DEST] + part_bytes * (size_t)part +
           (size_t)(place * (double)slack) / ALIGNMENT * ALIGNMENT;
}

struct gemm_call layout_gemm(const struct workload *workload, enum side side, const struct job *job)
{
    const struct sample *sample = &job->sample;
    const accsplit_shape *s = &sample->shape;
    char *const *buffer = workload->buffer[side];
    struct gemm_call call = gemm_product(sample->type, s->m, s->n, s->k, buffer[BUFFER_L], s->m,
                                         buffer[BUFFER_U], s->k, buffer[BUFFER_PRODUCT], s->m);
    bool lower = job->triangular || kernel_has(sample->kernel, RANK_K);
    return lower || kernel_has(sample->kernel, TRANSPOSED) ? gemm_transposed(call, lower) : call;
}

struct scatter_call layout_scatter(const struct workload *workload, enum side side,
                                   const struct job *job, int first, int end)
{
    const struct sample *s = &job->sample;
    const int32_t *col_start = workload->layout.maps[HOST].col_start;
    struct scatter_call call = {.type = s->type,
                                .lower = job->triangular,
                                .m = s->shape.m,
                                .l_blocks = workload->layout.l_blocks,
                                .first_block = first,
                                .end_block = end,
                                .first_col = col_start[first],
                                .end_col = col_start[end],
                                .product = workload->buffer[side][BUFFER_PRODUCT],
                                .dest = layout_dest(workload, side, workload->turns, 0, 1),
                                .maps = workload->layout.maps[side]};
    enum kernel trial = side == HOST ? CPU_SCATTER_TRIAL : ACC_SCATTER_TRIAL;
    for (int c = 0; c < SHAPE_CLASSES; c++)
        call.variants[c] = (unsigned char)machine_variant(&workload->machine, job, trial, c);
    return call;
}
