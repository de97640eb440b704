/* The functions that stand in front of CHOLMOD's solves. */
#include "adapters/cholmod/solve.h"
#include "adapters/run/front.h"

typedef struct dense *solve_function(int system, struct factor *l, struct dense *b,
                                     struct common *common);
typedef int solve2_function(int system, struct factor *l, struct dense *b, struct sparse *b_set,
                            struct dense **x, struct sparse **x_set, struct dense **y,
                            struct dense **e, struct common *common);

ACCSPLIT_API solve_function cholmod_solve, cholmod_l_solve;
ACCSPLIT_API solve2_function cholmod_solve2, cholmod_l_solve2;
FRONT_EXPORT(cholmod_solve)
FRONT_EXPORT(cholmod_l_solve)
FRONT_EXPORT(cholmod_solve2)
FRONT_EXPORT(cholmod_l_solve2)

/* By width of index. */
static struct hidden solve_of[2] = {{.name = "cholmod_solve"}, {.name = "cholmod_l_solve"}};
static struct hidden solve2_of[2] = {{.name = "cholmod_solve2"}, {.name = "cholmod_l_solve2"}};

/* The original cholmod_solve may come back as cholmod_solve2, which is not judged or counted again.
 */
static _Thread_local const struct factor *solve_passed_on;

static bool is_forced(void)
{
    const struct run_settings *settings = run_settings(ADAPTER_CHOLMOD);
    return settings && settings->force > 0;
}

/* The others are not even counted, which would show in a tiny solve's time. Their factorization has
 * given the reason, or they only copy or permute B. */
static inline bool is_worth_a_look(int system, const struct factor *l)
{
    return l && l->is_super && (unsigned)system <= SYSTEM_LT &&
           (l->xsize >= FEWEST_FACTOR_ENTRIES || is_forced());
}

static bool module_solves(const struct solve_call *call, int *result)
{
    static struct module_table table = {.name = "accsplit_cholmod_solve_calls"};
    const struct run_settings *settings = run_settings(ADAPTER_CHOLMOD);
    if (!settings || settings->observe)
        return false;
    const struct cholmod_solve_calls *module = front_module(ADAPTER_CHOLMOD, &table);
    const char *reason =
        module ? FRONT_GUARDED(module->solve(call, result)) : "accsplit could not be loaded";
    if (reason)
        run_decline(ADAPTER_CHOLMOD, STAGE_SOLVE, reason);
    return !reason;
}

/* It is kept out of line, so that the others reach the original by a jump. */
__attribute__((noinline)) static struct dense *offer_solve(solve_function *original, bool wide,
                                                           int system, struct factor *l,
                                                           struct dense *b, struct common *common)
{
    struct dense *x = NULL;
    int result;
    if (module_solves(&(struct solve_call){original, wide, system, l, b, &x, common}, &result))
        return x;
    solve_passed_on = l;
    x = original(system, l, b, common);
    solve_passed_on = NULL;
    return x;
}

/* The result, or -1 if the call is for the original. */
__attribute__((noinline)) static int offer_solve2(solve2_function *original, bool wide, int system,
                                                  struct factor *l, struct dense *b,
                                                  const struct sparse *b_set, struct dense **x,
                                                  struct common *common)
{
    int result;
    if (solve_passed_on == l)
        solve_passed_on = NULL;
    else if (b_set)
        run_decline(ADAPTER_CHOLMOD, STAGE_SOLVE, "only some rows are asked for");
    else if (module_solves(&(struct solve_call){original, wide, system, l, b, x, common}, &result))
        return result;
    return -1;
}

static inline struct dense *solve_anew(const void *caller, bool wide, int system, struct factor *l,
                                       struct dense *b, struct common *common)
{
    solve_function *original = run_next(&solve_of[wide], caller);
    return is_worth_a_look(system, l) ? offer_solve(original, wide, system, l, b, common)
                                      : original(system, l, b, common);
}

__attribute__((always_inline)) static inline int
solve_into(const void *caller, bool wide, int system, struct factor *l, struct dense *b,
           struct sparse *b_set, struct dense **x, struct sparse **x_set, struct dense **y,
           struct dense **e, struct common *common)
{
    solve2_function *original = run_next(&solve2_of[wide], caller);
    int result = is_worth_a_look(system, l) && x && y && e
                     ? offer_solve2(original, wide, system, l, b, b_set, x, common)
                     : -1;
    return result >= 0 ? result : original(system, l, b, b_set, x, x_set, y, e, common);
}

struct dense *cholmod_solve(int system, struct factor *l, struct dense *b, struct common *common)
{
    return solve_anew(RUN_CALLER, false, system, l, b, common);
}

struct dense *cholmod_l_solve(int system, struct factor *l, struct dense *b, struct common *common)
{
    return solve_anew(RUN_CALLER, true, system, l, b, common);
}

int cholmod_solve2(int system, struct factor *l, struct dense *b, struct sparse *b_set,
                   struct dense **x, struct sparse **x_set, struct dense **y, struct dense **e,
                   struct common *common)
{
    return solve_into(RUN_CALLER, false, system, l, b, b_set, x, x_set, y, e, common);
}

int cholmod_l_solve2(int system, struct factor *l, struct dense *b, struct sparse *b_set,
                     struct dense **x, struct sparse **x_set, struct dense **y, struct dense **e,
                     struct common *common)
{
    return solve_into(RUN_CALLER, true, system, l, b, b_set, x, x_set, y, e, common);
}
