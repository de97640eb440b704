/* Finds the definition that a call would have reached without accsplit.
 *
 * `caller` is an address in the calling module: RUN_CALLER in the entry point itself, or a function
 * of that module. Modules that were loaded locally, as Python's are, may each have their own. */
#ifndef ADAPTERS_RUN_DEFINITIONS_H
#define ADAPTERS_RUN_DEFINITIONS_H

#include <stdatomic.h>

#define RUN_CALLER __builtin_return_address(0)

/* A function that the adapter defines, and so hides. Keep one in a static for each. */
struct hidden {
    const char *name;
    _Atomic(void *) common; /* the definition, once it is known to be every caller's */
};

void *run_next_slowly(struct hidden *hidden, const void *caller);

/* The hidden definition. If there is none, it ends the process as the dynamic linker would have. */
static inline void *run_next(struct hidden *hidden, const void *caller)
{
    void *common = atomic_load_explicit(&hidden->common, memory_order_acquire);
    return common ? common : run_next_slowly(hidden, caller);
}

/* Any symbol as the caller's module sees it, past accsplit's adapters, or NULL. It takes some
 * microseconds. */
void *run_symbol(const char *name, const void *caller);

/* A symbol of the module that holds `definition`, or of those that it links; or NULL. */
void *run_symbol_beside(const char *name, const void *definition);

/* How many modules have been unloaded. An address that was found is good while this stays. */
unsigned long long run_unloads(void);

#endif
