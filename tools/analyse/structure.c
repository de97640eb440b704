/* A matrix's symmetry, row matching and supernodes, from SuiteSparse. */
#include "tools/analyse/structure.h"

#include <btf.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/util.h"

enum { PATTERN_ONLY = 0, CONJUGATED = 2 };

/* Assembly in another order leaves a symmetric matrix's mirrored entries a few bits apart. */
static const double ROUNDING = 1e-13;

static double part_of(const cholmod_sparse *a, int64_t entry, int part)
{
    const double *values = a->x;
    if (a->xtype == CHOLMOD_COMPLEX)
        return values[2 * entry + part];
    return part ? 0 : a->xtype == CHOLMOD_REAL ? values[entry] : 1;
}

static double size_of(const cholmod_sparse *a, int64_t entry)
{
    return fabs(part_of(a, entry, 0)) + fabs(part_of(a, entry, 1));
}

/* Both have sorted columns. An entry that only one of them stores must be zero. */
static bool columns_agree(const cholmod_sparse *a, const cholmod_sparse *b, int64_t col)
{
    const int64_t *a_rows = a->i, *b_rows = b->i;
    const int64_t *a_span = (int64_t *)a->p + col, *b_span = (int64_t *)b->p + col;
    for (int64_t i = a_span[0], j = b_span[0]; i < a_span[1] || j < b_span[1];) {
        bool in_a = i < a_span[1] && (j == b_span[1] || a_rows[i] <= b_rows[j]);
        bool in_b = j < b_span[1] && (i == a_span[1] || b_rows[j] <= a_rows[i]);
        for (int part = 0; part < 2; part++)
            if (fabs((in_a ? part_of(a, i, part) : 0) - (in_b ? part_of(b, j, part) : 0)) >
                (in_a ? ROUNDING * size_of(a, i) : 0))
                return false;
        i += in_a;
        j += in_b;
    }
    return true;
}

bool find_facts(struct structure *s, struct analysis *analysis)
{
    cholmod_sparse *a = s->matrix;
    const int64_t *starts = a->p, *rows = a->i;
    cholmod_sparse *mirror = cholmod_l_transpose(a, CONJUGATED, s->common);
    if (!mirror)
        return false;
    analysis->order = analysis->missing_diagonal = (int64_t)a->nrow;
    analysis->entries = starts[a->ncol];
    analysis->is_complex = a->xtype == CHOLMOD_COMPLEX;
    analysis->has_values = a->xtype != CHOLMOD_PATTERN;
    analysis->is_symmetric = true;
    int64_t positive = 0;
    for (int64_t col = 0; col < analysis->order; col++) {
        analysis->is_symmetric = analysis->is_symmetric && columns_agree(a, mirror, col);
        for (int64_t i = starts[col]; i < starts[col + 1]; i++) {
            analysis->missing_diagonal -= rows[i] == col && size_of(a, i) > 0;
            positive += rows[i] == col && part_of(a, i, 0) > 0;
        }
    }
    analysis->has_positive_diagonal = positive == analysis->order;
    cholmod_l_free_sparse(&mirror, s->common);
    return true;
}

static struct columns columns_of(const cholmod_sparse *a)
{
    return (struct columns){(int64_t)a->ncol, a->p, a->i,
                            a->xtype == CHOLMOD_PATTERN ? NULL : a->x};
}

/* The pattern of a + b; NULL if either is. */
static cholmod_sparse *join(cholmod_sparse *a, cholmod_sparse *b, cholmod_common *common)
{
    return a && b ? cholmod_l_add(a, b, (double[]){1, 0}, (double[]){1, 0}, false, true, common)
                  : NULL;
}

/* The nonzero entries' pattern. A stored zero is no pivot. */
static void list_nonzeros(const cholmod_sparse *a, int64_t *starts, int64_t *rows)
{
    const int64_t *from = a->p;
    for (size_t col = 0; col < a->ncol; col++) {
        starts[col + 1] = starts[col];
        for (int64_t i = from[col]; i < from[col + 1]; i++)
            if (size_of(a, i) > 0)
                rows[starts[col + 1]++] = ((int64_t *)a->i)[i];
    }
}

/* `order[j]` becomes the row that moves to place j. Rows without a match fill the places left. */
static bool match_rows(const cholmod_sparse *a, int64_t *order, struct analysis *analysis)
{
    int64_t n = analysis->order;
    int64_t *starts = calloc((size_t)(7 * n + 1 + analysis->entries), sizeof *starts);
    if (!starts)
        return false;
    int64_t *place = starts + n + 1, *work = place + n, *rows = work + 5 * n;
    double effort;
    list_nonzeros(a, starts, rows);
    analysis->unmatched = n - btf_l_maxtrans(n, n, starts, rows, 0, &effort, place, work);
    analysis->is_matched = true;
    for (int64_t j = 0; j < n; j++)
        order[j] = -1;
    for (int64_t row = 0; row < n; row++)
        if (place[row] >= 0)
            order[place[row]] = row;
    for (int64_t row = 0, j = 0; row < n; row++) {
        while (place[row] < 0 && order[j] >= 0)
            j++;
        if (place[row] < 0)
            order[j] = row;
    }
    free(starts);
    return true;
}

bool find_lu_pattern(struct structure *s, struct analysis *analysis)
{
    size_t n = s->matrix->nrow;
    bool matches = !analysis->is_symmetric && analysis->missing_diagonal;
    int64_t *order = matches ? calloc(n, sizeof *order) : NULL;
    cholmod_sparse *by_rows =
        !matches || (order && match_rows(s->matrix, order, analysis))
            ? cholmod_l_ptranspose(s->matrix, PATTERN_ONLY, order, NULL, 0, s->common)
            : NULL;
    cholmod_sparse *diagonal = cholmod_l_speye(n, n, CHOLMOD_PATTERN, s->common);
    s->lu = join(by_rows, diagonal, s->common);
    if (s->lu)
        analysis->lu = columns_of(s->lu);
    cholmod_l_free_sparse(&by_rows, s->common);
    cholmod_l_free_sparse(&diagonal, s->common);
    free(order);
    return s->lu;
}

/* The matrix itself if it may be definite, and else the pattern of A + A^T + I. */
static cholmod_sparse *symmetric_form(struct structure *s, const struct analysis *analysis)
{
    if (analysis->is_symmetric && analysis->has_positive_diagonal)
        return cholmod_l_copy_sparse(s->matrix, s->common);
    size_t n = s->matrix->nrow;
    cholmod_sparse *mirror = cholmod_l_transpose(s->matrix, PATTERN_ONLY, s->common);
    cholmod_sparse *diagonal = cholmod_l_speye(n, n, CHOLMOD_PATTERN, s->common);
    cholmod_sparse *half = join(mirror, diagonal, s->common);
    cholmod_sparse *whole = join(half, s->matrix, s->common);
    cholmod_l_free_sparse(&mirror, s->common);
    cholmod_l_free_sparse(&diagonal, s->common);
    cholmod_l_free_sparse(&half, s->common);
    return whole;
}

static bool order_by_cholmod(struct structure *s, cholmod_sparse *a, struct analysis *analysis)
{
    s->common->supernodal = CHOLMOD_SUPERNODAL;
    double start = clock_seconds();
    cholmod_factor *l = s->factor = cholmod_l_analyze(a, s->common);
    analysis->seconds = clock_seconds() - start;
    if (!l)
        return false;
    bool dissected = l->ordering == CHOLMOD_METIS || l->ordering == CHOLMOD_NESDIS;
    TEXT_SET(analysis->ordering, "%s", dissected ? "METIS" : "AMD");
    analysis->permutation = l->Perm;
    analysis->first_cols = l->super;
    analysis->supernodes = (struct columns){(int64_t)l->nsuper, l->pi, l->s, NULL};
    return true;
}

bool find_lower(struct structure *s, bool orders, struct analysis *analysis)
{
    cholmod_sparse *a = symmetric_form(s, analysis);
    if (!a)
        return false;
    a->stype = 1; /* only the upper triangle is read */
    if (!orders || order_by_cholmod(s, a, analysis))
        s->lower = cholmod_l_ptranspose(a, CONJUGATED, orders ? s->factor->Perm : NULL, NULL, 0,
                                        s->common);
    cholmod_l_free_sparse(&a, s->common);
    if (!s->lower || !cholmod_l_sort(s->lower, s->common))
        return false;
    analysis->lower = columns_of(s->lower);
    if (analysis->has_values && !s->lu) /* advice runs nothing */
        analysis->whole = columns_of(s->matrix);
    return true;
}

void structure_free(struct structure *s)
{
    cholmod_l_free_sparse(&s->matrix, s->common);
    cholmod_l_free_sparse(&s->lu, s->common);
    cholmod_l_free_sparse(&s->lower, s->common);
    cholmod_l_free_factor(&s->factor, s->common);
}
