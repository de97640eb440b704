/* A library to preload, which prints at exit how many seconds CHOLMOD's analyses took. */
#include "accsplit.h"
#include "adapters/run/front.h"
#include "base/clock.h"

typedef void *analyze_function(int for_whom, void *a, void *order, void *fset, size_t fsize,
                               void *common);
ACCSPLIT_API analyze_function cholmod_l_analyze_p2;

static double seconds;

/* Every form of the analysis ends up here. */
void *cholmod_l_analyze_p2(int for_whom, void *a, void *order, void *fset, size_t fsize,
                           void *common)
{
    static struct hidden hidden = {.name = "cholmod_l_analyze_p2"};
    analyze_function *original = run_next(&hidden, RUN_CALLER);
    double start = clock_seconds();
    void *factor = original(for_whom, a, order, fset, fsize, common);
    seconds += clock_seconds() - start;
    return factor;
}

__attribute__((destructor)) static void report(void)
{
    if (seconds > 0)
        printf("%.4f\n", seconds);
}
