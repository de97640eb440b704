/* A library to preload, which fails one of the allocations that accsplit's own code makes. */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#pragma GCC visibility push(default)
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *old, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

void *malloc(size_t bytes);
void *calloc(size_t count, size_t bytes);
void *realloc(void *old, size_t bytes);
void *aligned_alloc(size_t alignment, size_t bytes);
int posix_memalign(void **memory, size_t alignment, size_t bytes);

/* The allocation that takes the count to 0 fails. Returns what was left of the earlier count. */
long failing_malloc_countdown(long count);
#pragma GCC visibility pop

static atomic_long countdown;

long failing_malloc_countdown(long count)
{
    return atomic_exchange(&countdown, count);
}

static bool fails(const void *caller)
{
    Dl_info module;
    return countdown > 0 && dladdr(caller, &module) && strstr(module.dli_fname, "/libaccsplit") &&
           atomic_fetch_sub(&countdown, 1) == 1;
}

void *malloc(size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, bytes);
}

void *realloc(void *old, size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(old, bytes);
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, bytes);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    *memory = fails(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, bytes);
    return *memory ? 0 : ENOMEM;
}
