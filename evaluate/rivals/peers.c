/* Other systems' model forms. Each is fitted for relative error, which is what they are scored on.
 */
#include "evaluate/rivals/peers.h"

#include "base/util.h"

static double work_of(struct point point)
{
    return point.at[0] * point.at[1] * point.at[2];
}

/* ---- acc_aux ---- */

struct cell {
    int m, n, k;
};

static int cell_along(double size, double first, int cells)
{
    return (int)clamp(ceil(log2(size / first)), 0, cells - 1);
}

/* Its link table has 18 cells from 1000 bytes up, which are kept here along n and then k. */
static struct cell cell_of(const struct peers *peers, struct point point)
{
    if (peers->by_bytes) {
        int cell = cell_along(point.at[2], 1000, 2 * PEER_K_CELLS);
        return (struct cell){0, cell / PEER_K_CELLS, cell % PEER_K_CELLS};
    }
    return (struct cell){cell_along(point.at[1], 100, PEER_SIZE_CELLS),
                         cell_along(point.at[2], 100, PEER_SIZE_CELLS),
                         cell_along(point.at[0], 1, PEER_K_CELLS)};
}

static struct point top_of(const struct peers *peers, struct cell cell)
{
    if (peers->by_bytes)
        return (struct point){{1, 1, ldexp(1000, cell.n * PEER_K_CELLS + cell.k)}};
    return (struct point){{ldexp(1, cell.k), ldexp(100, cell.m), ldexp(100, cell.n)}};
}

/* A cell holds the rate at its own largest shape, here that of the nearest sample. */
static double rate_near(struct point top, const struct datum *data, size_t count)
{
    double nearest = INFINITY;
    double rate = 0;
    for (const struct datum *d = data; d < data + count; d++) {
        double distance = 1;
        for (int axis = 0; axis < AXES; axis++)
            distance *=
                larger(d->point.at[axis], top.at[axis]) / smaller(d->point.at[axis], top.at[axis]);
        if (distance < nearest) {
            nearest = distance;
            rate = work_of(d->point) / d->seconds;
        }
    }
    return rate;
}

static void fit_cells(struct peers *peers, const struct datum *data, size_t count)
{
    for (int m = 0; m < PEER_SIZE_CELLS; m++)
        for (int n = 0; n < PEER_SIZE_CELLS; n++)
            for (int k = 0; k < PEER_K_CELLS; k++)
                peers->work_per_second[m][n][k] =
                    rate_near(top_of(peers, (struct cell){m, n, k}), data, count);
}

/* ---- Least squares on relative error ---- */

struct system {
    double row[PEER_TERMS][PEER_TERMS + 1];
};

static void add_equation(struct system *s, int terms, const double *values, double seconds)
{
    for (int a = 0; a < terms; a++) {
        for (int b = 0; b < terms; b++)
            s->row[a][b] += values[a] * values[b] / (seconds * seconds);
        s->row[a][terms] += values[a] / seconds;
    }
}

/* The matrix is positive definite once its diagonal is nudged, so it needs no pivoting. */
static void solve(struct system *s, int terms, double *coefficients)
{
    for (int a = 0; a < terms; a++)
        s->row[a][a] *= 1 + 1e-10;
    for (int pivot = 0; pivot < terms; pivot++) {
        for (int a = 0; a < terms; a++) {
            double factor = a == pivot ? 0 : s->row[a][pivot] / s->row[pivot][pivot];
            for (int b = 0; b <= terms; b++)
                s->row[a][b] -= factor * s->row[pivot][b];
        }
    }
    for (int a = 0; a < terms; a++)
        coefficients[a] = s->row[a][terms] / s->row[a][a];
}

/* ---- StarPU and PaStiX ---- */

static void fit_power_law(struct peers *peers, const struct datum *data, size_t count)
{
    double least_loss = INFINITY;
    for (int hundredths = 30; hundredths <= 130; hundredths += 2) {
        double b = hundredths / 100.0;
        struct system system = {0};
        double fitted[2];
        for (size_t i = 0; i < count; i++)
            add_equation(&system, 2, (double[]){pow(work_of(data[i].point), b), 1},
                         data[i].seconds);
        double right[] = {system.row[0][2], system.row[1][2]};
        solve(&system, 2, fitted);
        double loss = (double)count - fitted[0] * right[0] - fitted[1] * right[1];
        if (loss < least_loss) {
            least_loss = loss;
            peers->a = fitted[0];
            peers->b = b;
            peers->c = fitted[1];
        }
    }
}

static void polynomial_terms(struct point point, double terms[PEER_TERMS])
{
    terms[0] = 1;
    for (int axis = 0; axis < AXES; axis++)
        for (int t = 0; t < 1 << axis; t++)
            terms[t + (1 << axis)] = terms[t] * point.at[axis];
}

void peers_fit(struct peers *peers, enum kernel kernel, const struct datum *data, size_t count)
{
    *peers = (struct peers){.by_bytes = kernel_has(kernel, HAS_BYTES)};
    fit_cells(peers, data, count);
    fit_power_law(peers, data, count);
    struct system system = {0};
    for (size_t i = 0; i < count; i++) {
        double terms[PEER_TERMS];
        polynomial_terms(data[i].point, terms);
        add_equation(&system, PEER_TERMS, terms, data[i].seconds);
    }
    solve(&system, PEER_TERMS, peers->coefficients);
}

double peer_seconds(const struct peers *peers, enum peer peer, struct point point)
{
    if (peer == PEER_ACC_AUX) {
        struct cell cell = cell_of(peers, point);
        return work_of(point) / peers->work_per_second[cell.m][cell.n][cell.k];
    }
    if (peer == PEER_STARPU)
        return peers->a * pow(work_of(point), peers->b) + peers->c;
    double terms[PEER_TERMS];
    polynomial_terms(point, terms);
    double seconds = 0;
    for (int t = 0; t < PEER_TERMS; t++)
        seconds += peers->coefficients[t] * terms[t];
    return seconds;
}
