/* Makes problems, and reports what became of them. */
#include "tests/adapters/cholmod/problem.h"

#include <stdlib.h>

#include "base/random.h"

_Thread_local struct handler_calls handled;

static void handle(int status, const char *file, int line, const char *message)
{
    require(file && line > 0);
    handled.count++;
    handled.status = status;
    snprintf(handled.message, sizeof handled.message, "%s", message);
}

struct recipe random_recipe(uint64_t seed)
{
    uint64_t state = seed;
    struct recipe recipe = {.seed = seed};
    recipe.pattern = (enum pattern)(seed % PATTERNS);
    recipe.n = 1 + random_below(&state, seed % 5 ? 250 : 700);
    recipe.xtype = CHOLMOD_REAL + random_below(&state, 3);
    recipe.stype = random_below(&state, 3) - 1;
    recipe.single = random_below(&state, 3) == 0 && CHOLMOD_MAIN_VERSION >= 5;
    recipe.natural = random_below(&state, 4) == 0;
    recipe.no_postorder = random_below(&state, 4) == 0;
    recipe.untidy = random_below(&state, 3) == 0;
    return recipe;
}

/* Whether the entry at row i > column j is there. */
static bool has_entry(struct problem *problem, int i, int j)
{
    int n = problem->recipe.n;
    int side = 1 + (int)cbrt(n);
    double chance = random_unit(&problem->random);
    switch (problem->recipe.pattern) {
    case SCATTERED:
        return chance < 5.0 / n;
    case BANDED:
        return i - j < 20 && chance < 0.5;
    case FOREST:
        return i % 5 == j % 5 && chance < 25.0 / n;
    case ARROW:
        return (i > n * 0.8 && chance < 0.1) || (i / 9 == j / 9);
    case GRID:
        return i - j == 1 || i - j == side || i - j == side * side;
    default:
        return problem->recipe.pattern == DENSE;
    }
}

static void add_entry(cholmod_triplet *entries, int row, int column, double real, double imaginary)
{
    size_t at = entries->nnz++;
    ((index_t *)entries->i)[at] = row;
    ((index_t *)entries->j)[at] = column;
    ((double *)entries->x)[at] = real;
    ((double *)entries->z)[at] = imaginary;
}

/* Unsymmetric and zomplex, with a dominant diagonal. */
static cholmod_sparse *dominant_matrix(struct problem *problem)
{
    const struct recipe *recipe = &problem->recipe;
    int n = recipe->n;
    int extra = recipe->stype ? 0 : n / 3;
    cholmod_triplet *entries = CHOLMOD(allocate_triplet)(n, n + extra, (size_t)n * (n + 1), 0,
                                                         CHOLMOD_ZOMPLEX, &problem->common);
    double *sums = calloc(n, sizeof *sums);
    require(entries && sums);
    for (int j = 0; j < n; j++) {
        for (int i = j + 1; i < n; i++) {
            if (!has_entry(problem, i, j))
                continue;
            double real = random_unit(&problem->random) - 0.5;
            double imaginary = random_unit(&problem->random) - 0.5;
            add_entry(entries, recipe->stype > 0 ? j : i, recipe->stype > 0 ? i : j, real,
                      imaginary);
            if (recipe->untidy && recipe->stype && i % 3 == 0)
                add_entry(entries, recipe->stype > 0 ? i : j, recipe->stype > 0 ? j : i, 99, 99);
            sums[i] += hypot(real, imaginary);
            sums[j] += hypot(real, imaginary);
        }
        add_entry(entries, j, j, 1 + sums[j], 0);
    }
    for (int j = 0; j < extra; j++)
        add_entry(entries, random_below(&problem->random, n), n + j, 0.5, -0.25);
    cholmod_sparse *a = CHOLMOD(triplet_to_sparse)(entries, 0, &problem->common);
    CHOLMOD(free_triplet)(&entries, &problem->common);
    free(sums);
    return a;
}

/* Reverses each column, and leaves a gap of wild entries after it. */
static void make_untidy(cholmod_sparse **matrix, cholmod_common *common)
{
    const cholmod_sparse *from = *matrix;
    const index_t *starts = from->p;
    cholmod_sparse *to = CHOLMOD(allocate_sparse)(from->nrow, from->ncol, from->nzmax + from->ncol,
                                                  0, 0, 0, CHOLMOD_ZOMPLEX, common);
    require(to);
    index_t at = 0;
    for (size_t j = 0; j < from->ncol; j++) {
        ((index_t *)to->nz)[j] = starts[j + 1] - starts[j];
        for (index_t p = starts[j + 1] - 1; p >= starts[j] - 1; p--, at++) {
            bool gap = p < starts[j];
            ((index_t *)to->i)[at] = gap ? (index_t)from->nrow - 1 : ((index_t *)from->i)[p];
            ((double *)to->x)[at] = gap ? NAN : ((double *)from->x)[p];
            ((double *)to->z)[at] = gap ? NAN : ((double *)from->z)[p];
        }
        ((index_t *)to->p)[j + 1] = at;
    }
    CHOLMOD(free_sparse)(matrix, common);
    *matrix = to;
}

static int xdtype(const struct recipe *recipe)
{
    return recipe->xtype + (recipe->single ? CHOLMOD_SINGLE : 0);
}

void problem_start(struct problem *problem, struct recipe recipe)
{
    transcript_case("seed %lu (n %d, pattern %d, xtype %d, stype %d, single %d)",
                    (unsigned long)recipe.seed, recipe.n, recipe.pattern, recipe.xtype,
                    recipe.stype, recipe.single);
    problem->recipe = recipe;
    problem->random = random_mix(recipe.seed);
    cholmod_common *common = &problem->common;
    CHOLMOD(start)(common);
    common->error_handler = handle;
    common->print = 0;
    common->supernodal = CHOLMOD_SUPERNODAL;
    common->postorder = !recipe.no_postorder;
    common->nmethods = 1;
    common->method[0].ordering = recipe.natural ? CHOLMOD_NATURAL : CHOLMOD_AMD;

    problem->a = dominant_matrix(problem);
    require(problem->a);
    if (recipe.untidy)
        make_untidy(&problem->a, common);
    problem->a->stype = recipe.stype;
    require(CHOLMOD(sparse_xtype)(xdtype(&recipe), problem->a, common));
    problem->l = CHOLMOD(analyze)(problem->a, common);
    require(problem->l && problem->l->is_super);
    handled = (struct handler_calls){0};
}

void problem_finish(struct problem *problem)
{
    CHOLMOD(free_factor)(&problem->l, &problem->common);
    CHOLMOD(free_sparse)(&problem->a, &problem->common);
    CHOLMOD(finish)(&problem->common);
    require(problem->common.malloc_count == 0);
}

void problem_scale_pivot(struct problem *problem, size_t column, double factor)
{
    const cholmod_sparse *a = problem->a;
    const index_t *starts = a->p;
    index_t j = ((index_t *)problem->l->Perm)[column];
    index_t end = a->packed ? starts[j + 1] : starts[j] + ((index_t *)a->nz)[j];
    for (index_t p = starts[j]; p < end; p++) {
        index_t at = a->xtype == CHOLMOD_COMPLEX ? 2 * p : p;
        if (((index_t *)a->i)[p] != j)
            continue;
        if (problem->recipe.single)
            ((float *)a->x)[at] *= (float)factor;
        else
            ((double *)a->x)[at] *= factor;
    }
}

size_t factor_scalars(const cholmod_factor *l)
{
    return l->xsize * (l->xtype == CHOLMOD_COMPLEX ? 2 : 1);
}

void agree_on_state(struct problem *problem, int result)
{
    const cholmod_factor *l = problem->l;
    agree(result);
    agree(problem->common.status);
    agree(handled.count);
    agree(handled.status);
    transcript_text("the handler's message", handled.message);
    handled = (struct handler_calls){0};
    agree(l->minor);
    agree(l->is_ll);
    agree(l->is_super);
    agree(l->is_monotonic);
    agree(l->xtype);
    agree(l->dtype);
    agree(l->nzmax);
}

void agree_on_factor(struct problem *problem, int result)
{
    agree_on_state(problem, result);
    cholmod_common *common = &problem->common;
    const cholmod_factor *l = problem->l;
    require(CHOLMOD(check_common)(common) && CHOLMOD(check_factor)(problem->l, common));
    if (l->xtype == CHOLMOD_PATTERN)
        return;
    if (l->is_super) {
        transcript_values("L", l->x, factor_scalars(l), l->dtype);
        return;
    }
    size_t parts = l->xtype == CHOLMOD_COMPLEX ? 2 : 1;
    size_t bytes = parts * (l->dtype ? sizeof(float) : sizeof(double));
    for (size_t j = 0; j < l->n; j++)
        transcript_values("a column of L", (char *)l->x + ((index_t *)l->p)[j] * bytes,
                          ((index_t *)l->nz)[j] * parts, l->dtype);
}

void agree_on_solution(struct problem *problem)
{
    cholmod_common *common = &problem->common;
    cholmod_dense *b = CHOLMOD(ones)(problem->l->n, 2, xdtype(&problem->recipe), common);
    cholmod_dense *x = CHOLMOD(solve)(CHOLMOD_A, problem->l, b, common);
    require(x);
    transcript_values("x", x->x, x->nzmax * (x->xtype == CHOLMOD_COMPLEX ? 2 : 1), x->dtype);
    CHOLMOD(free_dense)(&x, common);
    CHOLMOD(free_dense)(&b, common);
}
