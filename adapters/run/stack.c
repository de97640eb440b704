/* Room on the stack for deep work.
 *
 * Another thread would not do: the caller may be a constructor, and then holds the dynamic linker's
 * lock. */
#include "adapters/run/stack.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { ENOUGH_BYTES = 256 << 10, STACK_BYTES = 8 << 20, GUARD_BYTES = 64 << 10 };

static _Thread_local struct deep_work {
    void (*work)(void *context);
    void *context;
} pending;

static bool has_enough_stack(void)
{
    static _Thread_local void *lowest;
    pthread_attr_t attributes;
    size_t bytes;
    if (!lowest && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &bytes);
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest >= ENOUGH_BYTES;
}

static void do_pending(void)
{
    pending.work(pending.context);
}

static bool switch_to(char *stack)
{
    ucontext_t caller;
    ucontext_t callee;
    if (mprotect(stack, GUARD_BYTES, PROT_NONE) != 0 || getcontext(&callee) != 0)
        return false;
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, do_pending, 0);
    return swapcontext(&caller, &callee) == 0;
}

void run_with_large_stack(void (*work)(void *context), void *context)
{
    char *stack = has_enough_stack() ? MAP_FAILED
                                     : mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    pending = (struct deep_work){work, context};
    if (stack == MAP_FAILED || !switch_to(stack))
        work(context);
    if (stack != MAP_FAILED)
        munmap(stack, STACK_BYTES);
}
