/* The front of an adapter: the part that stands in the program's way, preloaded or linked.
 *
 * It defines the foreign functions, passes on the calls that are not worth taking, and loads the
 * private module (module.h) for the others. It uses only what an old C library has, so the program
 * starts anywhere. Of client.h it has run_settings and the accounts. */
#ifndef ADAPTERS_RUN_FRONT_H
#define ADAPTERS_RUN_FRONT_H

#include <stdatomic.h>

#include "adapters/run/client.h"

/* ---- The functions that it defines ---- */

/* Follows the declaration of each. A preloaded one gets a hidden symbol version: calls are bound to
 * it, but dlsym passes over it, and so tells a program the truth about what it has. */
#ifdef FRONT_IS_PRELOADED
#define FRONT_EXPORT(function) __asm__(".symver " #function ", " #function "@ACCSPLIT, remove");
#else
#define FRONT_EXPORT(function)
#endif

#define RUN_CALLER __builtin_return_address(0)

/* A function that the adapter defines, and so hides. Keep one in a static for each. */
struct hidden {
    const char *name;
    bool may_be_absent;
    _Atomic(void *) common; /* the definition, once it is known to be every caller's */
};

void *run_next_slowly(struct hidden *hidden, const void *caller);

/* The definition that a call from `caller` would have reached. If there is none, and it may not be
 * absent, this ends the process as the dynamic linker would have. */
static inline void *run_next(struct hidden *hidden, const void *caller)
{
    void *common = atomic_load_explicit(&hidden->common, memory_order_acquire);
    return common ? common : run_next_slowly(hidden, caller);
}

/* ---- The private module ---- */

/* A table of functions that the module exports as `name`. Keep one in a static for each. */
struct module_table {
    const char *name;
    atomic_bool was_sought;
    _Atomic(const void *) calls;
};

/* Those functions. The first call loads the module. If it does not load, the reason has been noted
 * and the result is NULL from then on. */
const void *front_module(enum adapter adapter, struct module_table *table);

/* The calling thread's errno and pending dlerror. Every call into the module or the dynamic linker
 * goes between these two. */
struct program_errors {
    int number;
    void *dynamic;
};

struct program_errors front_save_errors(void);
void front_restore_errors(const struct program_errors *saved);

/* The value of `call`, which is made between those two. */
#define FRONT_GUARDED(call)                                                                        \
    __extension__({                                                                                \
        __attribute__((cleanup(front_restore_errors),                                              \
                       unused)) struct program_errors saved_errors = front_save_errors();          \
        (call);                                                                                    \
    })

#endif
