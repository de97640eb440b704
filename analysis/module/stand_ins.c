/* What METIS gets in place of the C library's functions. This module is the first in a namespace of
 * its own, so its definitions are the ones that METIS finds, and nothing else sees them.
 *
 * METIS draws on rand, which all threads would share, and it raises a signal when an allocation
 * fails. Here each thread has its own numbers, and a failed allocation ends the call. */
#include "analysis/module/stand_ins.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "base/random.h"

#define STAND_IN __attribute__((visibility("default")))

struct allocation {
    _Alignas(max_align_t) struct allocation *before, *after;
    size_t bytes;
};

struct guarded_call {
    jmp_buf way_out;
    struct allocation ring; /* of all that it holds */
    uint64_t random;
};

static struct allocator program;
static _Thread_local struct guarded_call *current;

void stand_ins_open(struct allocator allocator)
{
    program = allocator;
}

static bool completes(bool (*call)(void *argument), void *argument)
{
    if (setjmp(current->way_out))
        return false;
    return call(argument);
}

bool stand_ins_run(bool (*call)(void *argument), void *argument)
{
    struct guarded_call guarded = {.ring = {&guarded.ring, &guarded.ring, 0}};
    current = &guarded;
    bool done = completes(call, argument);
    current = NULL;
    for (struct allocation *left = guarded.ring.after, *next; left != &guarded.ring; left = next) {
        next = left->after;
        program.release(left);
    }
    return done;
}

/* Outside a call, only the constructors of this namespace's libraries can ask, and get nothing. */
STAND_IN void *malloc(size_t size)
{
    if (!current)
        return NULL;
    struct allocation *ring = &current->ring;
    struct allocation *block = size < SIZE_MAX / 2 ? program.allocate(sizeof *block + size) : NULL;
    if (!block)
        longjmp(current->way_out, 1);
    *block = (struct allocation){ring, ring->after, size};
    ring->after = block;
    block->after->before = block;
    return block + 1;
}

STAND_IN void free(void *ptr)
{
    if (!ptr)
        return;
    struct allocation *block = (struct allocation *)ptr - 1;
    block->before->after = block->after;
    block->after->before = block->before;
    program.release(block);
}

STAND_IN void *calloc(size_t nmemb, size_t size)
{
    size_t bytes;
    void *memory = malloc(__builtin_mul_overflow(nmemb, size, &bytes) ? SIZE_MAX : bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

STAND_IN void *realloc(void *ptr, size_t size)
{
    size_t had = ptr ? ((struct allocation *)ptr - 1)->bytes : 0;
    if (ptr && size <= had)
        return ptr;
    void *memory = malloc(size);
    if (memory && ptr) {
        memcpy(memory, ptr, had);
        free(ptr);
    }
    return memory;
}

STAND_IN void srand(unsigned seed)
{
    current->random = seed;
}

STAND_IN int rand(void)
{
    return (int)(random_next(&current->random) >> 33);
}

STAND_IN int raise(int sig)
{
    (void)sig;
    longjmp(current->way_out, 1);
}
