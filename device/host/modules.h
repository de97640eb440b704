/* The shared objects that the process has loaded. None is ever loaded here. */
#ifndef DEVICE_HOST_MODULES_H
#define DEVICE_HOST_MODULES_H

#include <stdbool.h>

/* A handle of the library that holds an address, or NULL for the program itself. It is never
 * closed, so that the library stays for as long as its routines may be called. */
void *module_of(const void *address);

/* How many have been loaded so far. It only grows. */
unsigned long long modules_loaded(void);

bool modules_include(const char *part_of_name);

/* Calls `visit` with a handle of each, in every namespace. One that it returns true for stays
 * loaded. False when out of memory. */
bool modules_each(bool (*visit)(void *context, void *handle), void *context);

#endif
