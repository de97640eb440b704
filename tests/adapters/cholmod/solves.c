/* Solves in every way that CHOLMOD offers, and reports what the caller sees. */
#include "tests/adapters/cholmod/solves.h"

#include <string.h>

#include "base/random.h"
#include "tests/adapters/cholmod/problem.h"

static size_t scalars_in(const cholmod_dense *matrix, size_t entries)
{
    return entries * (matrix->xtype == CHOLMOD_COMPLEX ? 2 : 1);
}

/* With `gap` unused entries after each column. */
static cholmod_dense *random_dense(struct problem *problem, size_t columns, size_t gap, int xtype)
{
    const size_t n = problem->l->n;
    cholmod_dense *b =
        CHOLMOD(allocate_dense)(n, columns, n + gap, xtype + problem->l->dtype, &problem->common);
    require(b);
    for (size_t i = 0; i < scalars_in(b, b->nzmax); i++) {
        double value = i / scalars_in(b, 1) % b->d < n ? random_unit(&problem->random) - 0.5 : NAN;
        if (b->dtype)
            ((float *)b->x)[i] = (float)value;
        else
            ((double *)b->x)[i] = value;
    }
    if (b->z)
        memcpy(b->z, b->x, b->nzmax * (b->dtype ? sizeof(float) : sizeof(double)));
    return b;
}

static void agree_on_dense(struct problem *problem, int result, const cholmod_dense *x)
{
    agree_on_state(problem, result);
    agree(x != NULL);
    if (!result || !x)
        return;
    agree(x->nrow);
    agree(x->ncol);
    agree(x->d);
    agree(x->nzmax);
    agree(x->xtype);
    agree(x->dtype);
    transcript_values("x", x->x, scalars_in(x, x->d * x->ncol), x->dtype);
    if (x->z)
        transcript_values("x's imaginary parts", x->z, x->d * x->ncol, x->dtype);
}

/* Frees B. */
static void solve_once(struct problem *problem, int system, cholmod_factor *l, cholmod_dense *b)
{
    cholmod_dense *x = CHOLMOD(solve)(system, l, b, &problem->common);
    agree_on_dense(problem, x != NULL, x);
    CHOLMOD(free_dense)(&x, &problem->common);
    CHOLMOD(free_dense)(&b, &problem->common);
}

static void solve_plainly(struct problem *problem, cholmod_factor *l)
{
    solve_once(problem, CHOLMOD_A, l, random_dense(problem, 2, 0, l->xtype));
}

static void start_factored(struct problem *problem, struct recipe recipe)
{
    problem_start(problem, recipe);
    require(CHOLMOD(factorize)(problem->a, problem->l, &problem->common));
}

/* X and the workspaces are kept from call to call, while B changes its shape. */
static void solve_with_workspaces(struct problem *problem)
{
    static const size_t widths[] = {1, 1, 5, 40, 3, 1, 2, 1, 4};
    cholmod_common *common = &problem->common;
    const int xtype = problem->l->xtype;
    cholmod_dense *x = problem->recipe.seed % 2 ? random_dense(problem, 1, 3, CHOLMOD_REAL) : NULL;
    cholmod_dense *y = NULL;
    cholmod_dense *e = NULL;
    for (int turn = 0; turn <= CHOLMOD_Pt; turn++) {
        const int system = (turn + (int)problem->recipe.seed) % (CHOLMOD_Pt + 1);
        cholmod_dense *b = random_dense(problem, widths[turn], turn % 3, xtype);
        common->status = CHOLMOD_DSMALL;
        int result = CHOLMOD(solve2)(system, problem->l, b, NULL, &x, NULL, &y, &e, common);
        agree_on_dense(problem, result, x);
        solve_once(problem, system, problem->l, b);
    }
    for (int system = CHOLMOD_A; system <= CHOLMOD_Lt; system++) {
        int result = CHOLMOD(solve2)(system, problem->l, x, NULL, &x, NULL, &y, &e, common);
        agree_on_dense(problem, result, x);
    }
    CHOLMOD(free_dense)(&x, common);
    CHOLMOD(free_dense)(&y, common);
    CHOLMOD(free_dense)(&e, common);
}

void solve_every_system(void)
{
    for (uint64_t seed = 800; seed < 828; seed++) {
        struct problem problem;
        start_factored(&problem, random_recipe(seed));
        solve_with_workspaces(&problem);
        problem_finish(&problem);
    }
}

static void solve_with_other_types(struct problem *problem)
{
    const int xtype = problem->l->xtype;
    const int other = xtype == CHOLMOD_REAL ? CHOLMOD_COMPLEX : CHOLMOD_REAL;
    solve_once(problem, CHOLMOD_A, problem->l, random_dense(problem, 3, 1, other));
    solve_once(problem, CHOLMOD_A, problem->l, random_dense(problem, 1, 0, CHOLMOD_ZOMPLEX));
    problem->common.prefer_zomplex = true;
    solve_once(problem, CHOLMOD_A, problem->l, random_dense(problem, 1, 0, CHOLMOD_COMPLEX));
    problem->common.prefer_zomplex = false;
}

static void solve_wrongly(struct problem *problem)
{
    solve_once(problem, CHOLMOD_A, problem->l, NULL);
    solve_once(problem, CHOLMOD_A, NULL, random_dense(problem, 1, 0, CHOLMOD_REAL));
    solve_once(problem, 99, problem->l, random_dense(problem, 1, 0, problem->l->xtype));
    solve_once(problem, CHOLMOD_A, problem->l,
               CHOLMOD(ones)(problem->l->n + 1, 1, problem->l->xtype + problem->l->dtype,
                             &problem->common));
}

/* A copy, its values and its permutation are the program's to change. Four of these are taken. */
static void solve_with_a_copy(struct problem *problem)
{
    cholmod_common *common = &problem->common;
    cholmod_factor *copy = CHOLMOD(copy_factor)(problem->l, common);
    require(copy);
    solve_plainly(problem, copy);
    if (copy->dtype)
        *(float *)copy->x *= 3;
    else
        *(double *)copy->x *= 3;
    solve_plainly(problem, copy);
    index_t *permutation = copy->Perm;
    index_t first = permutation[0];
    permutation[0] = permutation[copy->n - 1];
    permutation[copy->n - 1] = first;
    solve_plainly(problem, copy);
    if (copy->xtype == CHOLMOD_REAL) {
        cholmod_sparse *c = CHOLMOD(speye)(copy->n, 1, CHOLMOD_REAL + copy->dtype, common);
        require(CHOLMOD(updown)(true, c, copy, common));
        CHOLMOD(free_sparse)(&c, common);
    } else {
        require(CHOLMOD(change_factor)(copy->xtype, false, false, true, true, copy, common));
    }
    solve_plainly(problem, copy);
    CHOLMOD(free_factor)(&copy, common);
    solve_plainly(problem, problem->l);
}

/* That makes the factor simplicial. */
static void solve_for_one_row(struct problem *problem)
{
    cholmod_common *common = &problem->common;
    cholmod_dense *dense[4] = {random_dense(problem, 1, 0, problem->l->xtype)};
    cholmod_sparse *b_set = CHOLMOD(speye)(problem->l->n, 1, CHOLMOD_PATTERN, common);
    cholmod_sparse *x_set = NULL;
    agree_on_state(problem, CHOLMOD(solve2)(CHOLMOD_A, problem->l, dense[0], b_set, &dense[1],
                                            &x_set, &dense[2], &dense[3], common));
    agree(x_set ? ((index_t *)x_set->p)[1] : -1);
    for (int i = 0; i < 4; i++)
        CHOLMOD(free_dense)(&dense[i], common);
    CHOLMOD(free_sparse)(&b_set, common);
    CHOLMOD(free_sparse)(&x_set, common);
}

void solve_with_changed_factors(void)
{
    for (uint64_t seed = 850; seed < 862; seed++) {
        struct recipe recipe = random_recipe(seed);
        recipe.stype = -1;
        struct problem problem;
        problem_start(&problem, recipe);
        cholmod_common *common = &problem.common;
        solve_once(&problem, CHOLMOD_A, problem.l, random_dense(&problem, 1, 0, CHOLMOD_REAL));
        require(CHOLMOD(factorize)(problem.a, problem.l, common));
        solve_with_other_types(&problem);
        solve_wrongly(&problem);
        solve_with_a_copy(&problem);
        problem_scale_pivot(&problem, recipe.n - 1, -1);
        agree_on_state(&problem, CHOLMOD(factorize)(problem.a, problem.l, common));
        solve_plainly(&problem, problem.l);
        problem_scale_pivot(&problem, recipe.n - 1, -2);
        require(CHOLMOD(factorize)(problem.a, problem.l, common));
        solve_plainly(&problem, problem.l);
        solve_for_one_row(&problem);
        solve_plainly(&problem, problem.l);
        problem_finish(&problem);
    }
}
