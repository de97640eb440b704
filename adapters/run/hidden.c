/* Remembers, for each calling module, the definition that a front hides. */
#include <dlfcn.h>
#include <unistd.h>

#include "adapters/run/definitions.h"
#include "adapters/run/front.h"
#include "base/util.h"
#include "formats/message.h"

static atomic_int modules_at_start;

/* Another library's constructor may call an adapter before this has run as one. */
__attribute__((constructor)) static void count_modules_at_start(void)
{
    if (!modules_at_start)
        modules_at_start = run_count_modules();
}

int run_modules_at_start(void)
{
    count_modules_at_start();
    return modules_at_start;
}

/* All threads share these, since a preloaded library's thread-local data comes out of every
 * thread's stack. Each has a sequence lock, so no thread waits. */
static struct kept_definition {
    atomic_uint version; /* odd while it is written */
    _Atomic(const struct hidden *) hidden;
    _Atomic(void *) symbol;
    atomic_uintptr_t first, end; /* of the calling module */
    atomic_ullong unloads;
} kept[64];

static bool recall_definition(const struct hidden *hidden, uintptr_t caller,
                              unsigned long long unloads, void **symbol)
{
    for (const struct kept_definition *k = kept; k < kept + COUNT(kept); k++) {
        unsigned version = k->version;
        if (k->hidden != hidden || k->unloads != unloads || caller < k->first || caller >= k->end)
            continue;
        *symbol = k->symbol;
        if (version % 2 == 0 && k->version == version)
            return true;
    }
    return false;
}

static void keep_definition(const struct hidden *hidden, const struct definition *found,
                            unsigned long long unloads)
{
    static atomic_uint oldest;
    struct kept_definition *k = &kept[oldest++ % COUNT(kept)];
    unsigned version = k->version & ~1U;
    if (!atomic_compare_exchange_strong(&k->version, &version, version + 1))
        return;
    k->hidden = hidden;
    k->symbol = found->symbol;
    k->first = found->first;
    k->end = found->end;
    k->unloads = unloads;
    k->version = version + 2;
}

void *run_next_slowly(struct hidden *hidden, const void *caller)
{
    unsigned long long unloads = run_unloads();
    void *symbol;
    if (recall_definition(hidden, (uintptr_t)caller, unloads, &symbol))
        return symbol;

    struct definition found = FRONT_GUARDED(
        run_find_definition(hidden->name, dlsym(RTLD_NEXT, hidden->name), caller, true));
    if (!found.symbol && !hidden->may_be_absent) {
        print_notice("the program calls %s, but none of its shared libraries defines it; "
                     "'accsplit run --only' can leave this adapter out",
                     hidden->name);
        _exit(127);
    }
    if (found.is_common)
        atomic_store(&hidden->common, found.symbol);
    keep_definition(hidden, &found, unloads);
    return found.symbol;
}
