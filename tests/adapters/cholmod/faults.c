/* Fails allocations, and checks what CHOLMOD's caller sees. */
#include "tests/adapters/cholmod/faults.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/adapters/cholmod/problem.h"

static int countdown; /* the allocation that takes it to 0 fails */

static void *counted_malloc(size_t bytes)
{
    return --countdown == 0 ? NULL : malloc(bytes);
}

static void use_counted_malloc(void)
{
#if SUITESPARSE_MAIN_VERSION >= 7
    SuiteSparse_config_malloc_func_set(counted_malloc);
#else
    SuiteSparse_config.malloc_func = counted_malloc;
#endif
}

/* How a failed call ends. */
struct ending {
    int result, status, calls, told, xtype, minor;
};

static bool same_ending(struct ending a, struct ending b)
{
    return a.result == b.result && a.status == b.status && a.calls == b.calls && a.told == b.told &&
           a.xtype == b.xtype && a.minor == b.minor;
}

void fail_cholmods_allocations(void)
{
    use_counted_malloc();
    for (uint64_t seed = 700; seed < 706; seed++) {
        struct recipe recipe = random_recipe(seed);
        recipe.stype = (int)(seed % 3) - 1;
        recipe.n = 80;
        /* The two sides allocate different workspace, so the same count is not the same call. */
        struct ending last = {0};
        for (int failing = 1;; failing++) {
            struct problem problem;
            problem_start(&problem, recipe);
            countdown = failing;
            int result = CHOLMOD(factorize)(problem.a, problem.l, &problem.common);
            bool failed = countdown <= 0;
            countdown = 0;
            struct ending ending = {result,         problem.common.status, handled.count,
                                    handled.status, problem.l->xtype,      (int)problem.l->minor};
            if (failed && !same_ending(ending, last))
                agree_on_state(&problem, result);
            last = ending;
            handled = (struct handler_calls){0};
            if (failing == 1 || !failed)
                agree_on_factor(&problem,
                                CHOLMOD(factorize)(problem.a, problem.l, &problem.common));
            problem_finish(&problem);
            if (!failed)
                break;
        }
    }
}

enum { NONE_FAILED = 3 };

/* In a child, so that every allocation of a first call is reached. */
static int factor_with_failure(struct problem *problem, const cholmod_factor *expected,
                               long failing)
{
    long (*set_countdown)(long) = (long (*)(long))dlsym(RTLD_DEFAULT, "failing_malloc_countdown");
    if (!set_countdown)
        return NONE_FAILED;
    alarm(100);
    set_countdown(failing);
    for (int round = 0; round < 2; round++) {
        require(CHOLMOD(factorize)(problem->a, problem->l, &problem->common));
        require(problem->common.status == CHOLMOD_OK && handled.count == 0);
        size_t count = factor_scalars(expected);
        require(first_difference(problem->l->x, expected->x, count, false) == count);
    }
    return set_countdown(0) > 0 ? NONE_FAILED : 0;
}

void fail_accsplits_allocations(void)
{
    struct recipe recipe = {.seed = 800, .n = 300, .xtype = CHOLMOD_REAL, .stype = 1};
    struct problem first;
    struct problem problem;
    problem_start(&first, recipe);
    problem_start(&problem, recipe);
    agree_on_factor(&first, CHOLMOD(factorize)(first.a, first.l, &first.common));
    long failing = 0;
    for (int status = 0; status == 0;) {
        transcript_case("accsplit's allocation %ld", ++failing);
        require(fflush(NULL) == 0);
        pid_t child = fork();
        if (child == 0)
            _exit(factor_with_failure(&problem, first.l, failing));
        require(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
        require(status == 0 || WEXITSTATUS(status) == NONE_FAILED);
    }
    printf("%ld allocations failed\n", failing - 1);
    problem_finish(&problem);
    problem_finish(&first);
}
