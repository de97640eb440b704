/* Finds the definition that a call would have reached without accsplit.
 *
 * `caller` is an address in the calling module: RUN_CALLER in the entry point itself, or a function
 * of that module. Modules that were loaded locally, as Python's are, may each have their own. */
#ifndef ADAPTERS_RUN_DEFINITIONS_H
#define ADAPTERS_RUN_DEFINITIONS_H

#include <stdbool.h>
#include <stdint.h>

struct definition {
    void *symbol;
    bool is_common;       /* it is every caller's, for good */
    uintptr_t first, end; /* else the callers that it is for */
};

/* `global` is what dlsym found in the global scope. With `guesses`, any module's definition is
 * better than none. */
struct definition run_find_definition(const char *name, void *global, const void *caller,
                                      bool guesses);

/* Any symbol as the caller's module sees it, past accsplit's adapters, or NULL. It takes some
 * microseconds. */
void *run_symbol(const char *name, const void *caller);

/* A symbol of the module that holds `definition`, or of those that it links; or NULL. */
void *run_symbol_beside(const char *name, const void *definition);

/* How many modules are loaded now, and how many were when the front was. */
int run_count_modules(void);
int run_modules_at_start(void);

/* How many modules have been unloaded. An address that was found is good while this stays. */
unsigned long long run_unloads(void);

#endif
