/* Keeps a thread's errno and pending dlerror from what an adapter does.
 *
 * Any call of the dynamic linker, even one that succeeds, frees the thread's pending message, and
 * no function sets one. So the pointer to it is put aside. glibc has exported that since 2.34. */
#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

#include "adapters/run/front.h"

/* Both are in the C library's block of thread-local variables, so this holds for every thread. It
 * is 0 if the pointer is not exported. */
static _Atomic ptrdiff_t pointer_from_errno;
static atomic_bool has_looked;

/* Before the program can have an error pending. */
__attribute__((constructor)) static void find_pointer(void)
{
    if (has_looked)
        return;
    int cause = errno;
    const char *pointer = dlsym(RTLD_DEFAULT, "__libc_dlerror_result");
    if (pointer)
        pointer_from_errno = pointer - (const char *)&errno;
    else
        dlerror();
    has_looked = true;
    errno = cause;
}

static void **pending_pointer(void)
{
    find_pointer();
    return pointer_from_errno ? (void **)((char *)&errno + pointer_from_errno) : NULL;
}

struct program_errors front_save_errors(void)
{
    void **pending = pending_pointer();
    struct program_errors saved = {errno, pending ? *pending : NULL};
    if (pending)
        *pending = NULL;
    return saved;
}

void front_restore_errors(const struct program_errors *saved)
{
    void **pending = pending_pointer();
    if (pending && *pending) {
        /* The first call hands our own message over, and the second frees it. */
        dlerror();
        dlerror();
    }
    if (pending)
        *pending = saved->dynamic;
    errno = saved->number;
}
