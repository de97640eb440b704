/* Remembers, for each thread and calling module, the definition that a front hides. */
#include <dlfcn.h>
#include <unistd.h>

#include "adapters/run/definitions.h"
#include "adapters/run/front.h"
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

void *run_next_slowly(struct hidden *hidden, const void *caller)
{
    enum { KEPT = 24 };
    static _Thread_local struct kept_definition {
        const struct hidden *hidden;
        struct definition found;
        unsigned long long unloads;
    } kept[KEPT];
    static _Thread_local unsigned oldest;

    unsigned long long unloads = run_unloads();
    for (const struct kept_definition *k = kept; k < kept + KEPT; k++)
        if (k->hidden == hidden && k->unloads == unloads && (uintptr_t)caller >= k->found.first &&
            (uintptr_t)caller < k->found.end)
            return k->found.symbol;

    struct definition found = FRONT_GUARDED(
        run_find_definition(hidden->name, dlsym(RTLD_NEXT, hidden->name), caller, true));
    if (!found.symbol && !hidden->may_be_absent) {
        print_message("the program calls %s, but none of its shared libraries defines it; "
                      "'accsplit run --only' can leave this adapter out",
                      hidden->name);
        _exit(127);
    }
    if (found.is_common)
        atomic_store(&hidden->common, found.symbol);
    kept[oldest++ % KEPT] = (struct kept_definition){hidden, found, unloads};
    return found.symbol;
}
