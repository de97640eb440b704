/* A right-looking sparse block LU whose updates accsplit runs. It solves convection-diffusion on a
 * cube, whose matrix needs no pivoting.
 *
 *   cc block_lu.c $(pkg-config --cflags --libs accsplit_exec) -llapack -lblas -lm -o block_lu
 *   ./block_lu [SIDE [DEVICE]]        DEVICE is cuda:N, pool:N or none; the default is the
 * profile's
 */
#include <accsplit_exec.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
void dtrsm_(const char *side, const char *triangle, const char *trans, const char *diagonal,
            const int *m, const int *n, const double *alpha, const double *a, const int *lda,
            double *b, const int *ldb, size_t, size_t, size_t, size_t);

enum { LEAF = 48, WIDEST = 128 };

/* L is `height` by `width`, with the diagonal block on top. U is `width` by the rest. */
static struct supernode {
    int first, width, height, child, sibling; /* the last two count from 1 */
    int32_t *rows;
    double *l, *u;
} * nodes;
static int side, order, count, numbered;
static int *number, *point, *owner; /* a grid point's unknown; an unknown's point and supernode */
static accsplit_error error;

static void check(int failed, const char *message)
{
    if (failed) {
        fprintf(stderr, "block_lu: %s\n", message);
        exit(1);
    }
}

/* They are written now, so that the factorization meets no page faults. */
static void *zeros(size_t items, size_t bytes)
{
    size_t size = (items * bytes / 64 + 1) * 64;
    void *memory = aligned_alloc(64, size);
    check(!memory, "out of memory");
    return memset(memory, 0, size);
}

/* Nested dissection of a box: both halves, and then the plane between them. */
static void dissect(const int low[3], const int size[3]) /* NOLINT(misc-no-recursion) */
{
    int at[3] = {low[0], low[1], low[2]};
    int part[3] = {size[0], size[1], size[2]};
    if (size[0] * size[1] * size[2] > LEAF) {
        int axis = size[0] >= size[1] && size[0] >= size[2] ? 0 : size[1] >= size[2] ? 1 : 2;
        int half = part[axis] = size[axis] / 2;
        dissect(at, part);
        at[axis] += half + 1, part[axis] = size[axis] - half - 1;
        dissect(at, part);
        at[axis] -= 1, part[axis] = 1;
    }
    for (int i = 0; i < part[0] * part[1] * part[2]; i++) {
        if (i % WIDEST == 0)
            nodes[count++].first = numbered;
        int y = at[1] + i / part[0] % part[1];
        point[numbered] = at[0] + i % part[0] + side * (y + side * (at[2] + i / part[0] / part[1]));
        number[point[numbered]] = numbered;
        nodes[count - 1].width++;
        owner[numbered++] = count - 1;
    }
}

/* Entry e, of 7, in row i: gives its column, or -1 beyond the cube. */
static int entry(int i, int e, double *value)
{
    int step = e < 2 ? 1 : e < 4 ? side : side * side;
    *value = e == 6 ? 6 : e % 2 ? -0.7 : -1.3;
    if (e == 6 || point[i] / step % side == (e % 2 ? side - 1 : 0))
        return e == 6 ? i : -1;
    return number[point[i] + (e % 2 ? step : -step)];
}

static int ascending(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* A supernode holds the rows that its columns and its children reach. */
static void find_rows(int s, int32_t *found, int *seen_by)
{
    struct supernode *node = &nodes[s];
    double value;
    for (int i = 0; i < 7 * node->width; i++) {
        int row = entry(node->first + i / 7, i % 7, &value);
        if (row >= node->first && seen_by[row] != s + 1)
            seen_by[found[node->height++] = row] = s + 1;
    }
    for (int c = node->child; c; c = nodes[c - 1].sibling)
        for (int i = nodes[c - 1].width; i < nodes[c - 1].height; i++)
            if (seen_by[nodes[c - 1].rows[i]] != s + 1)
                seen_by[found[node->height++] = nodes[c - 1].rows[i]] = s + 1;
    qsort(found, (size_t)node->height, sizeof *found, ascending);
    node->rows = zeros((size_t)node->height, sizeof *found);
    for (int i = 0; i < node->height; i++)
        node->rows[i] = found[i];
    if (node->height > node->width) {
        node->sibling = nodes[owner[found[node->width]]].child;
        nodes[owner[found[node->width]]].child = s + 1;
    }
}

static void fill_and_register(struct supernode *node, accsplit_exec *exec)
{
    int width = node->width;
    int below = node->height - width;
    node->l = zeros((size_t)node->height * (size_t)width, sizeof *node->l);
    node->u = zeros((size_t)below * (size_t)width, sizeof *node->u);
    for (int i = 0; i < 7 * node->height; i++) {
        double value;
        int j = entry(node->rows[i / 7], i % 7, &value) - node->first;
        if (j >= 0 && j < width)
            node->l[i / 7 + (size_t)j * (size_t)node->height] = value;
        if (j >= 0 && j < width && i / 7 >= width) /* the entry opposite: -0.7 for -1.3 */
            node->u[j + (size_t)(i / 7 - width) * (size_t)width] = -2 - value;
    }
    accsplit_panel l = {ACCSPLIT_PANEL_L, node->first, width,
                        node->height,     node->rows,  .values = node->l};
    accsplit_panel u = {ACCSPLIT_PANEL_U,   node->first,      width, below,
                        node->rows + width, .values = node->u};
    check(accsplit_exec_register(exec, &l, &error) || accsplit_exec_register(exec, &u, &error),
          error.message);
}

static void factor_panels(const struct supernode *node)
{
    const int *width = &node->width;
    const int *ld = &node->height;
    int below = *ld - *width;
    int pivots[WIDEST];
    int info;
    dgetrf_(width, width, node->l, ld, pivots, &info);
    dtrsm_("R", "U", "N", "N", &below, width, &(double){1}, node->l, ld, node->l + *width, ld, 1, 1,
           1, 1);
    dtrsm_("L", "L", "N", "U", width, &below, &(double){1}, node->l, ld, node->u, width, 1, 1, 1,
           1);
}

static void submit_update(int s, int32_t *ends, const accsplit_model *model, accsplit_exec *exec)
{
    const struct supernode *node = &nodes[s];
    const int32_t *rows = node->rows + node->width;
    int below = node->height - node->width;
    accsplit_blocks blocks = {.ends = ends};
    for (int i = 1; i <= below; i++)
        if (i == below || owner[rows[i]] != owner[rows[i - 1]])
            ends[blocks.count++] = i;
    accsplit_task task = {.update = {blocks, blocks, node->width},
                          .rows = rows,
                          .cols = rows,
                          .l = node->l + node->width,
                          .ldl = node->height,
                          .u = node->u,
                          .ldu = node->width};
    /* The next panels stay on the host, which factors them while the accelerator works. */
    task.next_l_blocks = task.next_u_blocks = below && owner[rows[0]] == s + 1;
    if (model && task.next_u_blocks)
        task.host_busy_seconds =
            accsplit_cpu_seconds(model, node[1].height, node[1].width, node[1].width);
    check(accsplit_exec_submit(exec, &task, NULL, &error), error.message);
}

/* Solves A x = 1, and returns |A x - 1| / (|A| |x|). */
static double residual(void)
{
    double *x = zeros((size_t)order, sizeof *x);
    for (int j = 0; j < order; j++) {
        const struct supernode *node = &nodes[owner[j]];
        x[j] += 1;
        for (int i = j - node->first + 1; i < node->height; i++)
            x[node->rows[i]] -=
                node->l[i + (size_t)(j - node->first) * (size_t)node->height] * x[j];
    }
    double largest = 0;
    for (int i = order - 1; i >= 0; i--) {
        const struct supernode *node = &nodes[owner[i]];
        size_t own = (size_t)(i - node->first);
        size_t width = (size_t)node->width;
        size_t height = (size_t)node->height;
        for (size_t j = own + 1; j < height; j++)
            x[i] -= x[node->rows[j]] *
                    (j < width ? node->l[own + j * height] : node->u[own + (j - width) * width]);
        x[i] /= node->l[own + own * height];
        largest = fmax(largest, fabs(x[i]));
    }
    double worst = 0;
    for (int i = 0; i < order; i++) {
        double sum = -1;
        for (int e = 0; e < 7; e++) {
            double value;
            int j = entry(i, e, &value);
            sum += j < 0 ? 0 : value * x[j];
        }
        worst = fabs(sum) > worst || isnan(sum) ? fabs(sum) : worst;
    }
    free(x);
    return worst / (12 * largest);
}

int main(int argc, char **argv)
{
    long asked = argc > 1 ? strtol(argv[1], NULL, 10) : 32;
    check(argc > 3 || asked < 2 || asked > 200, "usage: block_lu [SIDE, from 2 to 200 [DEVICE]]");
    side = (int)asked, order = side * side * side;
    accsplit_model *model;
    accsplit_exec *exec;
    const char *device = argc > 2 ? argv[2] : NULL;
    if (accsplit_open(&(accsplit_selection){.device = device}, &model, &error))
        fprintf(stderr, "block_lu: everything stays on the host: %s\n", error.message);
    check(accsplit_exec_open(&(accsplit_exec_settings){model, device, .type = 'd'}, &exec, &error),
          error.message);

    size_t n = (size_t)order;
    nodes = zeros(n, sizeof *nodes);
    number = zeros(5 * n, sizeof *number), point = number + n, owner = point + n;
    int32_t *scratch = owner + n;
    dissect((int[3]){0}, (int[3]){side, side, side});
    for (int s = 0; s < count; s++) {
        find_rows(s, scratch, scratch + n);
        fill_and_register(&nodes[s], exec);
    }

    accsplit_meter whole = {0};
    accsplit_meter panels = {0};
    accsplit_meter_start(&whole);
    for (int s = 0; s < count; s++) {
        check(accsplit_exec_fetch(exec, ACCSPLIT_PANEL_L, nodes[s].first, &error) ||
                  accsplit_exec_fetch(exec, ACCSPLIT_PANEL_U, nodes[s].first, &error),
              error.message);
        accsplit_meter_start(&panels);
        factor_panels(&nodes[s]);
        accsplit_meter_stop(&panels);
        submit_update(s, scratch, model, exec);
    }
    check(accsplit_exec_finish(exec, &error), error.message);
    accsplit_meter_stop(&whole);

    accsplit_exec_totals totals;
    accsplit_exec_report(exec, &totals);
    double flops = totals.host_flops + totals.acc_flops;
    double relative = residual();
    printf("%d unknowns, %.3g Gflop in updates, %.0f%% of it on %s\n", order, flops / 1e9,
           flops > 0 ? 100 * totals.acc_flops / flops : 0, totals.device);
    printf("residual %.1e\nfactorization %.4f s\nupdates %.4f s\npredicted %.4f s\n", relative,
           whole.seconds, whole.seconds - panels.seconds, totals.predicted_seconds);
    accsplit_exec_close(exec);
    accsplit_close(model);
    return !(relative < 1e-13);
}
