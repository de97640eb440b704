/* A stack for each of a block's threads, so that one can stop at a barrier while the others run.
 *
 * swapcontext makes a system call each time, which would take most of a test. So a context only
 * gets a fiber going, and the compiler's own jumps switch between them. */
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/device/cuda/double_hooks.h"
#include "tests/device/cuda/double_parts.h"

namespace
{

constexpr size_t STACK_BYTES = size_t{256} << 10;

using Jump = void *[5];

struct Fiber {
    bool exists;
    Jump jump;
    void (*body)(void *);
    void *argument;
    int line; /* of the barrier that it waits at */
};

/* Only the host thread that holds the double's lock uses these. */
Fiber fibers[fake::MOST_BLOCK_THREADS];
Fiber *current;
Jump scheduler;

char *stacks()
{
    static void *const all = mmap(nullptr, STACK_BYTES * fake::MOST_BLOCK_THREADS, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (all == MAP_FAILED)
        fake::stop("the host is out of memory");
    return static_cast<char *>(all);
}

__attribute__((noinline)) void jump_to(Jump to)
{
    __builtin_longjmp(to, 1);
}

__attribute__((noinline)) void switch_over(Jump from, Jump to)
{
    if (!__builtin_setjmp(from))
        jump_to(to);
}

void serve()
{
    for (;;) {
        current->body(current->argument);
        fake::barrier(0);
    }
}

/* The lowest part of each stack stays closed, as a guard. */
__attribute__((noinline)) void create(unsigned number)
{
    constexpr size_t GUARD_BYTES = size_t{64} << 10;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = stacks() + number * STACK_BYTES + GUARD_BYTES;
    context.uc_stack.ss_size = STACK_BYTES - GUARD_BYTES;
    fake::protect(fake::range_of(context.uc_stack.ss_sp, context.uc_stack.ss_size),
                  PROT_READ | PROT_WRITE);
    makecontext(&context, serve, 0);
    if (!__builtin_setjmp(scheduler))
        setcontext(&context);
}

} // namespace

void fake::barrier(int line)
{
    current->line = line;
    switch_over(current->jump, scheduler);
}

int fake::start_fiber(unsigned number, void (*body)(void *), void *argument)
{
    current = &fibers[number];
    current->body = body;
    current->argument = argument;
    if (current->exists)
        return resume_fiber(number);
    current->exists = true;
    create(number);
    return current->line;
}

int fake::resume_fiber(unsigned number)
{
    current = &fibers[number];
    switch_over(scheduler, current->jump);
    return current->line;
}

fake::Range fake::fiber_stacks()
{
    return range_of(stacks(), STACK_BYTES * MOST_BLOCK_THREADS);
}
