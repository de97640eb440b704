/* An ordinary CHOLMOD program, which is run without accsplit and then with it.
 *
 *   cases record|compare FILE GROUP
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/random.h"
#include "tests/adapters/cholmod/faults.h"
#include "tests/adapters/cholmod/problem.h"
#include "tests/adapters/cholmod/solves.h"

static int factorize(struct problem *problem)
{
    return CHOLMOD(factorize)(problem->a, problem->l, &problem->common);
}

/* With a shift, and of a wide A with two columns in three. */
static int factorize_shifted(struct problem *problem)
{
    index_t *columns = calloc(problem->a->ncol, sizeof *columns);
    require(columns);
    size_t count = 0;
    for (size_t j = 0; j < problem->a->ncol; j++)
        if (j % 3 || j < problem->a->nrow)
            columns[count++] = (index_t)j;
    int result = CHOLMOD(factorize_p)(problem->a, (double[2]){1.5, 77}, columns, count, problem->l,
                                      &problem->common);
    free(columns);
    return result;
}

static void random_patterns(void)
{
    for (uint64_t seed = 0; seed < 70; seed++) {
        struct problem problem;
        problem_start(&problem, random_recipe(seed));
        agree_on_factor(&problem, factorize(&problem));
        problem_scale_pivot(&problem, 0, 3);
        agree_on_factor(&problem, factorize_shifted(&problem));
        agree_on_solution(&problem);
        problem_finish(&problem);
    }
}

/* Calls the numeric factorization itself, which then gets untidy columns as they are. */
static void direct_calls(void)
{
    for (uint64_t seed = 100; seed < 128; seed++) {
        struct recipe recipe = random_recipe(seed);
        recipe.natural = recipe.no_postorder = true;
        recipe.stype = seed % 3 ? -1 : 0;
        struct problem problem;
        problem_start(&problem, recipe);
        cholmod_common *common = &problem.common;
        cholmod_sparse *f = recipe.stype ? NULL : CHOLMOD(transpose)(problem.a, 2, common);
        double beta[2] = {0.25, 9};
        common->status = CHOLMOD_DSMALL;
        agree_on_factor(&problem, CHOLMOD(super_numeric)(problem.a, f, beta, problem.l, common));
        CHOLMOD(free_sparse)(&f, common);
        problem_finish(&problem);
    }
}

/* Every form that a factor can be left in, and then an update and a downdate of it. */
static void later_uses(void)
{
    for (uint64_t form = 0; form < 32; form++) {
        struct recipe recipe = random_recipe(200 + form);
        recipe.xtype = form % 3 ? CHOLMOD_REAL : recipe.xtype;
        struct problem problem;
        problem_start(&problem, recipe);
        cholmod_common *common = &problem.common;
        common->final_asis = form < 2;
        common->final_super = form % 8 == 7;
        common->final_ll = (form & 2) != 0;
        common->final_pack = (form & 8) != 0;
        common->final_resymbol = (form & 16) != 0;
        agree_on_factor(&problem, factorize_shifted(&problem));
        for (int update = 1; update >= 0 && recipe.xtype == CHOLMOD_REAL; update--) {
            cholmod_sparse *c =
                CHOLMOD(speye)(recipe.n, 3, CHOLMOD_REAL + problem.l->dtype, common);
            agree_on_factor(&problem, CHOLMOD(updown)(update, c, problem.l, common));
            CHOLMOD(free_sparse)(&c, common);
        }
        agree_on_solution(&problem);
        problem_finish(&problem);
    }
}

static void bad_pivots(void)
{
    /* A small positive diagonal entry turns negative only through its updates. */
    const double factors[] = {-1, 1e-9, 0, 1e-9};
    for (uint64_t seed = 300; seed < 356; seed++) {
        struct recipe recipe = random_recipe(seed);
        recipe.stype = seed % 2 ? 1 : -1;
        struct problem problem;
        problem_start(&problem, recipe);
        problem.common.quick_return_if_not_posdef = seed % 3 == 0;
        problem.common.try_catch = seed % 11 == 0;
        problem.common.final_asis = seed % 13 != 0;
        if (seed % 5 == 0)
            agree_on_factor(&problem, factorize(&problem));
        for (uint64_t i = 0; i <= seed % 3; i++) {
            size_t column = random_below(&problem.random, recipe.n);
            problem_scale_pivot(&problem, seed % 9 == 0 ? 0 : column, factors[seed % 4]);
        }
        problem_scale_pivot(&problem, recipe.n - 1, -1);
        agree_on_factor(&problem, factorize(&problem));
        agree_on_factor(&problem, CHOLMOD(factorize_p)(problem.a, (double[2]){2000}, NULL, 0,
                                                       problem.l, &problem.common));
        problem_finish(&problem);
    }
}

static struct recipe plain_recipe(uint64_t seed, int n)
{
    return (struct recipe){.seed = seed, .n = n, .xtype = CHOLMOD_REAL, .stype = -1};
}

static void wrong_calls(void)
{
    struct problem problem;
    struct problem other;
    problem_start(&other, plain_recipe(1, 90));
    problem_start(&problem, plain_recipe(2, 100));
    cholmod_common *common = &problem.common;
    cholmod_sparse *a = problem.a;
    cholmod_factor *l = problem.l;
    double zero[2] = {0};
    agree_on_factor(&problem, CHOLMOD(factorize)(NULL, l, common));
    agree_on_factor(&problem, CHOLMOD(factorize)(a, NULL, common));
    agree_on_factor(&problem, CHOLMOD(factorize)(a, l, NULL));
    agree_on_factor(&problem, CHOLMOD(factorize)(other.a, l, common));
    agree_on_factor(&problem, CHOLMOD(super_numeric)(other.a, NULL, zero, l, common));
    for (a->stype = 1; a->stype >= 0; a->stype--)
        agree_on_factor(&problem, CHOLMOD(super_numeric)(a, NULL, zero, l, common));
    a->stype = 0;
    agree_on_factor(&problem, CHOLMOD(super_numeric)(a, other.a, zero, l, common));
    a->stype = -1;
    agree_on_factor(&problem, factorize(&problem));
    for (int xtype = CHOLMOD_COMPLEX; xtype >= CHOLMOD_PATTERN; xtype -= 2) {
        require(CHOLMOD(sparse_xtype)(xtype, a, common));
        agree_on_factor(&problem, factorize(&problem));
    }
    problem_finish(&problem);
    problem_finish(&other);
}

/* What such input gives is not defined, but it must come back, and write nothing out of place. */
static void strange_entries(void)
{
    for (uint64_t seed = 400; seed < 406; seed++) {
        struct problem problem;
        struct problem other;
        problem_start(&other, plain_recipe(seed + 50, 300));
        problem_start(&problem, plain_recipe(seed, 300));
        agree(CHOLMOD(factorize)(other.a, problem.l, &problem.common));
        problem_finish(&other);
        handled = (struct handler_calls){0};
        agree_on_factor(&problem, factorize(&problem));
        problem_scale_pivot(&problem, 40 * (seed - 399), seed % 2 ? NAN : INFINITY);
        agree_on_state(&problem, factorize(&problem));
        problem_finish(&problem);
    }
}

/* Patterns take turns in one factor's memory, so that its address tells nothing. */
static void alternating_patterns(void)
{
    for (int round = 0; round < 30; round++) {
        struct problem problem;
        problem_start(&problem, plain_recipe(500 + round % (round < 9 ? 3 : 10), 200));
        problem_scale_pivot(&problem, round, 2);
        agree_on_factor(&problem, factorize(&problem));
        problem_finish(&problem);
    }
}

/* ---- At the same time ---- */

enum { THREADS = 4, ROUNDS = 12, CHILDREN = 6 };
static cholmod_factor *expected[2];

static void factor_again(uint64_t which)
{
    struct problem problem;
    problem_start(&problem, plain_recipe(600 + which, 500));
    for (int round = 0; round < ROUNDS; round++) {
        require(factorize(&problem) && problem.common.status == CHOLMOD_OK);
        size_t count = factor_scalars(problem.l);
        require(first_difference(problem.l->x, expected[which]->x, count, false) == count);
    }
    problem_finish(&problem);
}

static void *factor_on_thread(void *number)
{
    factor_again(*(uint64_t *)number % 2);
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    uint64_t numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        require(pthread_create(&threads[i], NULL, factor_on_thread, &numbers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void run_children(void)
{
    for (uint64_t i = 0; i < CHILDREN; i++) {
        require(fflush(NULL) == 0);
        pid_t child = fork();
        if (child == 0) {
            alarm(100);
            factor_again(i % 2);
            _exit(0);
        }
        factor_again(i % 2);
        int status;
        require(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    }
}

static void after_first_factors(void (*run)(void))
{
    struct problem problems[2];
    for (int i = 0; i < 2; i++) {
        problem_start(&problems[i], plain_recipe(600 + i, 500));
        agree_on_factor(&problems[i], factorize(&problems[i]));
        expected[i] = problems[i].l;
    }
    run();
    for (int i = 0; i < 2; i++)
        problem_finish(&problems[i]);
}

static void threads(void)
{
    after_first_factors(run_threads);
}

static void children(void)
{
    after_first_factors(run_children);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } groups[] = {
        {"random", random_patterns},
        {"direct", direct_calls},
        {"later", later_uses},
        {"pivots", bad_pivots},
        {"wrong", wrong_calls},
        {"strange", strange_entries},
        {"turns", alternating_patterns},
        {"solves", solve_every_system},
        {"changed", solve_with_changed_factors},
        {"threads", threads},
        {"children", children},
        {"cholmod-memory", fail_cholmods_allocations},
        {"accsplit-memory", fail_accsplits_allocations},
    };
    require(argc == 4);
    transcript_open(argv[2], strcmp(argv[1], "record") == 0);
    for (int i = 0; i < COUNT(groups); i++) {
        if (strcmp(argv[3], groups[i].name) == 0) {
            groups[i].run();
            transcript_close();
            return 0;
        }
    }
    transcript_fail("there is no group %s", argv[3]);
}
