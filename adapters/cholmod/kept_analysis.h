/* What an analysis gave, kept in the executor's cache for the next with the same pattern. */
#ifndef ADAPTERS_CHOLMOD_KEPT_ANALYSIS_H
#define ADAPTERS_CHOLMOD_KEPT_ANALYSIS_H

#include "adapters/cholmod/analyze.h"
#include "exec/plan/cache.h"

struct analysis_statistics {
    double fl, lnz, anz;
};

struct kept_outcome {
    /* A symbolic factor that CHOLMOD does not own, but can copy. It is not supernodal if the call
     * was left to the original. */
    struct factor l;
    struct analysis_statistics statistics;
};

/* NULL unless the same CHOLMOD has had this pattern with the same settings and threads. It is valid
 * until the cache changes. */
struct kept_outcome *kept_analysis_find(struct cache *cache, const struct analyze_call *call,
                                        int threads);

/* `l` is NULL for a call that was left to the original. Without memory, nothing is kept. */
void kept_analysis_add(struct cache *cache, const struct analyze_call *call, int threads,
                       const struct factor *l);

#endif
