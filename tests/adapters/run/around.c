/* Linked with --wrap for the function that AROUND names, it makes each call of that as an awkward
 * program would: on a stack of 128 KB, with errno set and a dlerror pending. It prints what became
 * of those. The function's arguments and result must be integers or pointers. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef AROUND
#define AROUND "dgemm_"
#endif

#define FOUR(x) long x##1, long x##2, long x##3, long x##4
#define PASS(x) x##1, x##2, x##3, x##4
#define FROM(i) words[i], words[(i) + 1], words[(i) + 2], words[(i) + 3]

long wrapper(FOUR(a), FOUR(b), FOUR(c), FOUR(d)) __asm__("__wrap_" AROUND);
long wrapped(FOUR(a), FOUR(b), FOUR(c), FOUR(d)) __asm__("__real_" AROUND);

static void *call(void *arguments)
{
    long *words = arguments;
    char expected[256];
    if (dlopen("/absent.so", RTLD_NOW))
        abort();
    snprintf(expected, sizeof expected, "%s", dlerror());
    if (dlopen("/absent.so", RTLD_NOW))
        abort();
    errno = ENOTTY;
    words[0] = wrapped(FROM(0), FROM(4), FROM(8), FROM(12));
    int number = errno;
    const char *pending = dlerror();
    printf("dlerror was %s\n", pending && strcmp(pending, expected) == 0 ? "kept" : "lost");
    printf("errno was %s\n", number == ENOTTY ? "kept" : "lost");
    return NULL;
}

long wrapper(FOUR(a), FOUR(b), FOUR(c), FOUR(d))
{
    long words[] = {PASS(a), PASS(b), PASS(c), PASS(d)};
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, 128 << 10) ||
        pthread_create(&thread, &attributes, call, words) || pthread_join(thread, NULL))
        abort();
    return words[0];
}
