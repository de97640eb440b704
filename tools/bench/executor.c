/* The executor's host side: what submitting costs, and its scatter on a matrix's real supernodes.
 */
#include <stdlib.h>

#include "base/clock.h"
#include "device/host/tiles.h"
#include "device/system_blas.h"
#include "exec/executor.h"
#include "formats/analysis.h"
#include "tools/bench/bench.h"

static accsplit_status open_executor(const accsplit_exec_settings *settings, accsplit_exec **exec,
                                     accsplit_error *error)
{
    struct system_blas host;
    TRY(system_blas_load(error));
    system_blas_find(&host);
    return executor_open(settings, &host.blas, NULL, NULL, exec, error);
}

/* ---- Submitting ---- */

enum { BLOCK = 4, ORDER = 2 * BLOCK, DEPTH = 2, CELLS = ORDER * ORDER };

/* One or two blocks a side. The second reaches two L panels and a U panel. */
struct tiny_update {
    accsplit_exec *exec;
    accsplit_task task;
    double factor[ORDER * DEPTH], panels[4][CELLS];
    int32_t rows[ORDER], ends[2];
};

static accsplit_status bare_update(void *context, int calls, double *seconds, accsplit_error *error)
{
    struct tiny_update *t = context;
    double product[CELLS];
    const int n = BLOCK * t->task.update.l.count;
    const struct gemm_call call =
        gemm_product('d', n, n, DEPTH, t->factor, ORDER, t->factor, DEPTH, product, n);
    (void)error;
    double start = clock_seconds();
    for (int i = 0; i < calls; i++) {
        blas_gemm(&t->exec->blas, &call);
        for (int col = 0; col < n; col++)
            for (int row = 0; row < n; row++)
                t->panels[0][t->rows[row] + ORDER * t->rows[col]] -= product[row + n * col];
    }
    *seconds = clock_seconds() - start;
    return ACCSPLIT_OK;
}

static accsplit_status submitted(void *context, int calls, double *seconds, accsplit_error *error)
{
    struct tiny_update *t = context;
    double start = clock_seconds();
    for (int i = 0; i < calls; i++)
        TRY(accsplit_exec_submit(t->exec, &t->task, NULL, error));
    *seconds = clock_seconds() - start;
    return ACCSPLIT_OK;
}

static accsplit_status time_submitting(struct tiny_update *t, accsplit_error *error)
{
    for (int i = 0; i < ORDER; i++)
        t->rows[i] = i;
    const accsplit_blocks blocks = {.ends = t->ends, .count = 2};
    t->task = (accsplit_task){.update = {blocks, blocks, DEPTH},
                              .rows = t->rows,
                              .cols = t->rows,
                              .l = t->factor,
                              .u = t->factor,
                              .ldl = ORDER,
                              .ldu = DEPTH};
    const accsplit_panel panels[] = {
        {ACCSPLIT_PANEL_L, 0, BLOCK, ORDER, t->rows, .values = t->panels[0]},
        {ACCSPLIT_PANEL_U, 0, BLOCK, BLOCK, t->rows + BLOCK, .values = t->panels[1]},
        {ACCSPLIT_PANEL_L, BLOCK, BLOCK, BLOCK, t->rows + BLOCK, .values = t->panels[2]},
        {ACCSPLIT_PANEL_U, BLOCK, BLOCK, 0, t->rows, .values = t->panels[3]}};
    for (int i = 0; i < COUNT(panels); i++)
        TRY(accsplit_exec_register(t->exec, &panels[i], error));
    const struct timed pair[] = {{.run = bare_update, .context = t},
                                 {.run = submitted, .context = t}};
    for (int count = 1; count <= 2; count++) {
        double seconds[2];
        double ratio;
        char figure[128];
        t->task.update.l.count = t->task.update.u.count = count;
        TRY(bench_pair(pair, seconds, &ratio, error));
        double extra = 1e9 * seconds[0] * (ratio - 1);
        TEXT_SET(figure,
                 "submitting %d × %d blocks of 4, with k = 2, beyond a bare GEMM and scatter",
                 count, count);
        bench_row(figure, "under 300 ns", extra < 300, "%.0f ns, beyond %.0f", extra,
                  1e9 * seconds[0]);
    }
    return ACCSPLIT_OK;
}

accsplit_status bench_submit(char **arguments, accsplit_error *error)
{
    accsplit_model *model;
    struct tiny_update update = {.ends = {BLOCK, ORDER}};
    (void)arguments;
    TRY(accsplit_open(NULL, &model, error));
    accsplit_status status =
        open_executor(&(accsplit_exec_settings){.model = model}, &update.exec, error);
    if (!status)
        status = time_submitting(&update, error);
    accsplit_exec_close(update.exec);
    accsplit_close(model);
    return status;
}

/* ---- Scattering ---- */

struct factor {
    accsplit_exec *exec;
    struct analysis matrix;
    int32_t *rows, *owners, *ends;
    double *values, *product; /* the factor's, and one tile's */
    size_t count, swept;      /* of the values, and where the bare loop has come to */
    double entries, seconds[2];
};

static accsplit_status register_supernodes(struct factor *f, accsplit_error *error)
{
    const struct columns *nodes = &f->matrix.supernodes;
    const int64_t *first = f->matrix.first_cols;
    for (int64_t s = 0; s < nodes->count; s++)
        f->count += (size_t)((first[s + 1] - first[s]) * (nodes->starts[s + 1] - nodes->starts[s]));
    size_t order = (size_t)f->matrix.order;
    size_t rows = (size_t)nodes->starts[nodes->count];
    f->values = calloc(f->count + TILE_ROWS * TILE_COLS, sizeof *f->values);
    f->rows = calloc(rows + 2 * order, sizeof *f->rows);
    f->product = pages_allocate(TILE_BYTES);
    if (!f->values || !f->rows || !f->product)
        return FAIL(error, ACCSPLIT_NO_MEMORY, "the factor does not fit in memory");
    f->owners = f->rows + rows;
    f->ends = f->owners + order;
    for (size_t i = 0; i < f->count; i++)
        f->values[i] = 1;
    for (size_t i = 0; i < TILE_BYTES / sizeof *f->product; i++)
        f->product[i] = 1;
    for (size_t i = 0; i < rows; i++)
        f->rows[i] = (int32_t)nodes->rows[i];
    double *values = f->values;
    for (int64_t s = 0; s < nodes->count; s++) {
        accsplit_panel panel = {.first = (int)first[s],
                                .width = (int)(first[s + 1] - first[s]),
                                .count = (int)(nodes->starts[s + 1] - nodes->starts[s]),
                                .indices = f->rows + nodes->starts[s],
                                .values = values};
        TRY(accsplit_exec_register(f->exec, &panel, error));
        values += (size_t)panel.width * (size_t)panel.count;
        for (int64_t col = first[s]; col < first[s + 1]; col++)
            f->owners[col] = (int32_t)s;
    }
    return ACCSPLIT_OK;
}

/* Each tile comes from the cache, and the bare loop sweeps as many of the factor's values. */
static void scatter_tile(struct factor *f, const struct share *tile, bool on_diagonal)
{
    const double *product = f->product;
    size_t n = (size_t)tile->to.n;
    size_t count = (size_t)tile->to.m * n - (on_diagonal ? n * (n - 1) / 2 : 0);
    double start = clock_seconds();
    tile_scatter(&tile->to, product, (size_t)tile->to.m);
    double middle = clock_seconds();
    double *y = f->values + f->swept;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        y[i] -= product[i];
    f->seconds[0] += middle - start;
    f->seconds[1] += clock_seconds() - middle;
    f->entries += (double)count;
    f->swept = (f->swept + count) % f->count;
}

static accsplit_status scatter_supernode(struct factor *f, int64_t s, accsplit_error *error)
{
    const int64_t *starts = f->matrix.supernodes.starts;
    int64_t top = starts[s] + f->matrix.first_cols[s + 1] - f->matrix.first_cols[s];
    const int32_t *rows = f->rows + top;
    int m = (int)(starts[s + 1] - top);
    accsplit_blocks blocks = {.ends = f->ends};
    for (int i = 1; i <= m; i++)
        if (i == m || f->owners[rows[i]] != f->owners[rows[i - 1]])
            f->ends[blocks.count++] = i;
    accsplit_task task = {.update = {blocks, blocks, 1},
                          .rows = rows,
                          .l = f->values,
                          .ldl = max_int(m, 1),
                          .form = ACCSPLIT_FORM_CHOLESKY};
    struct share whole;
    TRY(task_read(f->exec, &task, &whole, error));
    for (int col = 0; col < m; col += TILE_COLS) {
        for (int row = col; row < m; row += TILE_ROWS) {
            struct share tile = share_part(&whole, row, min_int(row + TILE_ROWS, m), col,
                                           min_int(col + TILE_COLS, m));
            scatter_tile(f, &tile, row == col);
        }
    }
    return ACCSPLIT_OK;
}

accsplit_status bench_scatter(char **arguments, accsplit_error *error)
{
    struct factor f = {0};
    accsplit_status status = analysis_read(arguments[1], &f.matrix, error);
    if (!status)
        status = open_executor(&(accsplit_exec_settings){.threads = 1}, &f.exec, error);
    if (!status)
        status = register_supernodes(&f, error);
    for (int64_t s = 0; !status && s < f.matrix.supernodes.count; s++)
        status = scatter_supernode(&f, s, error);
    if (!status)
        printf("| host: scatter into the supernodes of %s, against `y -= x` | | %.0f%% (%.1f GB/s) "
               "| |\n",
               arguments[0], 100 * f.seconds[1] / f.seconds[0], 24e-9 * f.entries / f.seconds[0]);
    accsplit_exec_close(f.exec);
    analysis_free(&f.matrix);
    free(f.values);
    free(f.product);
    free(f.rows);
    return status;
}
