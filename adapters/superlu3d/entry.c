/* The functions of SuperLU_DIST that the adapter stands in front of. Each calls the original. */
#include "adapters/run/front.h"
#include "adapters/superlu3d/hooks.h"

static _Thread_local struct forest *forest;
static _Thread_local struct run_work work; /* of the factorization that is under way */
static _Thread_local bool reached;

/* Declares an entry point, and opens its body with the hidden definition as `original`. */
#define ENTRY(type, function, ...)                                                                 \
    ACCSPLIT_API type function(__VA_ARGS__);                                                       \
    FRONT_EXPORT(function)                                                                         \
    type function(__VA_ARGS__)                                                                     \
    {                                                                                              \
        static struct hidden hidden = {.name = #function};                                         \
        type (*original)(__VA_ARGS__) = run_next(&hidden, RUN_CALLER);

#define END }

/* Arguments that are only passed on. */
#define WORDS3(x) word x##1, word x##2, word x##3
#define PASS3(x) x##1, x##2, x##3
#define WORDS6(x) WORDS3(x##a), WORDS3(x##b)
#define PASS6(x) PASS3(x##a), PASS3(x##b)

/* NULL if the solver is left alone. */
static const struct superlu_calls *module(void)
{
    static struct module_table table = {.name = "accsplit_superlu_calls"};
    return run_settings(ADAPTER_SUPERLU) ? front_module(ADAPTER_SUPERLU, &table) : NULL;
}

#define IN_MODULE(call) FRONT_GUARDED(module()->call)

static void advise_3d(char type)
{
    if (!run_settings(ADAPTER_SUPERLU))
        return;
    run_count_passed(ADAPTER_SUPERLU, STAGE_FACTORIZATION);
    run_explain(ADAPTER_SUPERLU, OBSTACLE_ADVICE,
                "the program uses the 2-D driver, of which only the GEMM calls are reached; the "
                "3-D driver, p%cgssvx3d, would gain more, also on a grid of one layer",
                type);
}

static void account(void)
{
    if (work.seconds > 0)
        run_account(ADAPTER_SUPERLU, &work);
    else if (run_settings(ADAPTER_SUPERLU))
        run_count_passed(ADAPTER_SUPERLU, STAGE_FACTORIZATION);
    work = (struct run_work){0};
    reached = true;
}

static void explain_unreached(void)
{
    run_count_passed(ADAPTER_SUPERLU, STAGE_FACTORIZATION);
    run_explain(ADAPTER_SUPERLU, OBSTACLE_UNSUPPORTED,
                "SuperLU_DIST is left alone: its calls to itself do not go through the dynamic "
                "linker; link it without -Bsymbolic-functions");
}

/* clang-format off */
#define DRIVERS(t, real)                                                                           \
    ENTRY(word, p##t##gstrf, WORDS3(a), real norm, WORDS3(b), word info)                           \
        advise_3d(#t[0]);                                                                          \
        return original(PASS3(a), norm, PASS3(b), info);                                           \
    END                                                                                            \
    ENTRY(word, p##t##gstrf3d, WORDS3(a), real norm, WORDS6(b))                                    \
        word result = original(PASS3(a), norm, PASS6(b));                                          \
        account();                                                                                 \
        return result;                                                                             \
    END                                                                                            \
    ENTRY(void, p##t##gssvx3d, WORDS6(a), WORDS3(b), word errors, void *statistics, word info)     \
        bool known = module() && IN_MODULE(solver_is_known(original));                             \
        double before = known ? module()->solver_factor_seconds(statistics) : 0;                   \
        reached = false;                                                                           \
        original(PASS6(a), PASS3(b), errors, statistics, info);                                    \
        if (known && !reached && module()->solver_factor_seconds(statistics) != before)            \
            explain_unreached();                                                                   \
    END

#define FACTORIZATION(t)                                                                           \
    ENTRY(word, t##sparseTreeFactor_ASYNC, WORDS6(a), WORDS6(b), word width, void *packed,         \
          void *lu, void *grid, word statistics, double threshold, WORDS3(c))                      \
        forest = module() ? IN_MODULE(forest_begin(#t[0], original, lu, packed, grid)) : NULL;     \
        word result = original(PASS6(a), PASS6(b), width, packed, lu, grid, statistics, threshold, \
                               PASS3(c));                                                          \
        if (forest)                                                                                \
            IN_MODULE(forest_end(forest, &work));                                                  \
        forest = NULL;                                                                             \
        return result;                                                                             \
    END                                                                                            \
    ENTRY(word, t##DiagFactIBCast, word k, WORDS6(a), WORDS3(b), word options, double threshold,   \
          WORDS3(c), word timers, word tags)                                                       \
        if (forest)                                                                                \
            IN_MODULE(forest_fetch(forest, k));                                                    \
        return original(k, PASS6(a), PASS3(b), options, threshold, PASS3(c), timers, tags);        \
    END                                                                                            \
    ENTRY(word, t##SchurComplementSetupGPU, word k, word messages, void *indices, WORDS6(a),       \
          WORDS3(b), word packed)                                                                  \
        word result = original(k, messages, indices, PASS6(a), PASS3(b), packed);                  \
        if (forest)                                                                                \
            IN_MODULE(forest_note_packed(forest, k, indices));                                     \
        return result;                                                                             \
    END

DRIVERS(s, float)
DRIVERS(d, double)
DRIVERS(z, double)
FACTORIZATION(s)
FACTORIZATION(d)
FACTORIZATION(z)

ENTRY(word, scuStatUpdate, word width, WORDS3(a))
    word result = original(width, PASS3(a));
    if (forest)
        IN_MODULE(forest_update(forest));
    return result;
END
    /* clang-format on */
