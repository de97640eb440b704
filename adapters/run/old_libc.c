/* What a front would otherwise take from the static part of the C library that it was built on. */
#include <pthread.h>

/* glibc's own pthread_atfork is a call of this. A front is never unloaded, and so gives no owner.
 */
extern int register_fork_handlers(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                                  void *owner) __asm__("__register_atfork") __attribute__((weak));

__attribute__((visibility("hidden"))) int pthread_atfork(void (*prepare)(void),
                                                         void (*parent)(void), void (*child)(void))
{
    return register_fork_handlers ? register_fork_handlers(prepare, parent, child, NULL) : 0;
}
