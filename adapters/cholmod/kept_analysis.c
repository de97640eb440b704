/* Keeps a symbolic factor with the pattern and the settings that it came from. */
#include "adapters/cholmod/kept_analysis.h"

#include <stdlib.h>
#include <string.h>

#include "base/indices.h"
#include "base/util.h"

/* All numbers, so that there is no padding to compare. */
struct analysis_settings {
    double zrelax[3], supernodal_switch;
    uint64_t nrelax[3], original, nrow, ncol, fsize;
    int64_t supernodal, postorder, stype, threads;
};

struct analysis_key {
    const struct analyze_call *call;
    struct analysis_settings settings;
};

struct kept_analysis {
    struct cache_entry entry;
    size_t bytes;
    struct analysis_settings settings;
    struct kept_outcome outcome;
    /* The columns of `fset`; then for each of the matrix's, its count and its rows. */
    int32_t *pattern;
};

static struct analysis_key key_of(const struct analyze_call *call, int threads)
{
    const struct common *c = call->common;
    bool has_set = !call->a->stype && call->fset;
    return (struct analysis_key){call,
                                 {{c->zrelax[0], c->zrelax[1], c->zrelax[2]},
                                  c->supernodal_switch,
                                  {c->nrelax[0], c->nrelax[1], c->nrelax[2]},
                                  (uintptr_t)call->original,
                                  call->a->nrow,
                                  call->a->ncol,
                                  has_set ? call->fsize + 1 : 0,
                                  c->supernodal,
                                  c->postorder,
                                  call->a->stype,
                                  threads}};
}

static int64_t set_size(const struct analysis_settings *settings)
{
    return settings->fsize ? (int64_t)settings->fsize - 1 : 0;
}

static int64_t column_count(const struct sparse *a, int bytes, int64_t column)
{
    return a->packed ? index_at(a->p, bytes, column + 1) - index_at(a->p, bytes, column)
                     : index_at(a->nz, bytes, column);
}

/* Copies some indices to `*next`, or compares them with it, and moves that on. */
static inline bool pass_indices(int32_t **next, bool copies, const void *from, int bytes,
                                int64_t first, int64_t count)
{
    int64_t differs = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t index = index_at(from, bytes, first + i);
        if (copies)
            (*next)[i] = (int32_t)index;
        differs |= (*next)[i] ^ index;
    }
    *next += count;
    return !differs;
}

static bool pass_pattern(int32_t *next, bool copies, const struct analysis_key *key)
{
    const struct sparse *a = key->call->a;
    int bytes = index_bytes_of(key->call);
    bool same = pass_indices(&next, copies, key->call->fset, bytes, 0, set_size(&key->settings));
    for (int64_t column = 0; same && column < (int64_t)a->ncol; column++) {
        int64_t count = column_count(a, bytes, column);
        same = pass_indices(&next, copies, &count, sizeof count, 0, 1) &&
               pass_indices(&next, copies, a->i, bytes, index_at(a->p, bytes, column), count);
    }
    return same;
}

static bool analysis_matches(const struct cache_entry *entry, const void *asked)
{
    const struct kept_analysis *kept = (const struct kept_analysis *)entry;
    const struct analysis_key *key = asked;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
    return !memcmp(&kept->settings, &key->settings, sizeof key->settings) &&
           pass_pattern(kept->pattern, false, key);
}

static size_t analysis_bytes(const struct cache_entry *entry)
{
    return ((const struct kept_analysis *)entry)->bytes;
}

static void free_analysis(struct cache_entry *entry)
{
    free(entry);
}

static const struct cache_kind analysis_kind = {analysis_matches, analysis_bytes, free_analysis};

struct kept_outcome *kept_analysis_find(struct cache *cache, const struct analyze_call *call,
                                        int threads)
{
    struct analysis_key key = key_of(call, threads);
    struct kept_analysis *kept = (struct kept_analysis *)cache_find(cache, &analysis_kind, &key);
    return kept ? &kept->outcome : NULL;
}

/* Moves a symbolic factor's arrays to `storage`, or only measures them without it. */
static size_t move_arrays(struct factor *l, size_t index_bytes, char *storage)
{
    const struct {
        void **array;
        size_t count;
    } arrays[] = {{&l->Perm, l->n},        {&l->ColCount, l->n},    {&l->super, l->nsuper + 1},
                  {&l->pi, l->nsuper + 1}, {&l->px, l->nsuper + 1}, {&l->s, l->ssize}};
    size_t used = 0;
    for (int i = 0; l->is_super && i < COUNT(arrays); used += arrays[i++].count * index_bytes)
        if (storage)
            *arrays[i].array =
                memcpy(storage + used, *arrays[i].array, arrays[i].count * index_bytes);
    return used;
}

void kept_analysis_add(struct cache *cache, const struct analyze_call *call, int threads,
                       const struct factor *l)
{
    struct analysis_key key = key_of(call, threads);
    const struct common *common = call->common;
    struct kept_outcome outcome = {l ? *l : (struct factor){0},
                                   {common->fl, common->lnz, common->anz}};
    int index_bytes = index_bytes_of(call);
    size_t indices = (size_t)set_size(&key.settings) + call->a->ncol;
    for (int64_t column = 0; column < (int64_t)call->a->ncol; column++)
        indices += (size_t)column_count(call->a, index_bytes, column);
    size_t factor_bytes = move_arrays(&outcome.l, (size_t)index_bytes, NULL);
    size_t bytes = sizeof(struct kept_analysis) + factor_bytes + indices * sizeof(int32_t);
    struct kept_analysis *kept = bytes <= cache->limit_bytes ? pages_allocate(bytes) : NULL;
    if (!kept)
        return;
    char *storage = (char *)(kept + 1);
    move_arrays(&outcome.l, (size_t)index_bytes, storage);
    *kept = (struct kept_analysis){.bytes = bytes,
                                   .settings = key.settings,
                                   .outcome = outcome,
                                   .pattern = (int32_t *)(storage + factor_bytes)};
    if (pass_pattern(kept->pattern, true, &key))
        cache_add(cache, &analysis_kind, &kept->entry);
    else
        free(kept);
}
