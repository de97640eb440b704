/* CHOLMOD's analysis with accsplit's ordering: what the front calls in the private module. */
#ifndef ADAPTERS_CHOLMOD_ANALYZE_H
#define ADAPTERS_CHOLMOD_ANALYZE_H

#include "adapters/cholmod/library.h"

typedef struct factor *analyze_function(int for_whom, struct sparse *a, void *permutation,
                                        void *fset, size_t fsize, struct common *common);

struct analyze_call {
    analyze_function *original;
    bool wide;
    struct sparse *a;
    void *fset;
    size_t fsize;
    struct common *common;
};

static inline int index_bytes_of(const struct analyze_call *call)
{
    return call->wide ? sizeof(int64_t) : sizeof(int32_t);
}

/* CHOLMOD makes a factor simplicial if its columns are less tall than the switch, on average, and
 * that accepts indefinite matrices. Orderings differ in this, so ours is used only well above. */
static inline double least_height(const struct common *common)
{
    return common->supernodal >= CHOICE_SUPERNODAL ? 0 : 2 * common->supernodal_switch;
}

/* The columns of a plane mesh's factor are a third as tall as the mesh is wide. */
static inline double least_width(const struct common *common)
{
    return 3 * least_height(common);
}

#define REASON_NEAR_SWITCH "the factor may be simplicial, or is too small to gain"

struct analyze_calls {
    /* NULL if the original is yet to do it. Either way the call has been counted. */
    struct factor *(*analyze)(const struct analyze_call *call);
};

ACCSPLIT_API extern const struct analyze_calls accsplit_cholmod_analyze_calls;

#endif
