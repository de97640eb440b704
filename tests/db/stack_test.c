/* A solver may open a model on a thread with a small stack. */
#include <pthread.h>

#include "tests/support/support.h"

enum { STACK_BYTES = 1 << 20, ALLOWED_BYTES = 40 << 10, PAINT = 0x5a };

struct attempt {
    const char *db;
    accsplit_status status;
    const char *top;
};

static void *open_model(void *context)
{
    struct attempt *attempt = context;
    accsplit_model *model;
    attempt->top = __builtin_frame_address(0);
    attempt->status = accsplit_open(&(accsplit_selection){.db = attempt->db}, &model, &error);
    accsplit_close(model);
    return NULL;
}

static void assert_opening_is_shallow(const char *db, accsplit_status expected)
{
    struct attempt attempt = {.db = db};
    pthread_attr_t attributes;
    pthread_t thread;
    char *stack = pages_allocate(STACK_BYTES);
    require(stack, "out of memory");
    memset(stack, PAINT, STACK_BYTES);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_BYTES);
    assert_int_equal(pthread_create(&thread, &attributes, open_model, &attempt), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(attempt.status, expected);
    const char *deepest = stack;
    while (*deepest == PAINT)
        deepest++;
    printf("%s: %td bytes of stack\n", db, attempt.top - deepest);
    assert_between(attempt.top - deepest, 1024, ALLOWED_BYTES);
    free(stack);
}

TEST(opening_takes_under_a_third_of_128_kilobytes)
{
    publish_for_this_node("a.db", "a", "cuda:0", 2);
    publish_for_this_node("pool.db", "a", "pool:1", 2);
    write_file("text.db", "This is no database, but it is long enough to be read as one.");
    assert_opening_is_shallow("a.db", ACCSPLIT_OK);
    assert_opening_is_shallow("pool.db", ACCSPLIT_NO_PROFILE);
    assert_opening_is_shallow("missing.db", ACCSPLIT_NO_PROFILE);
    assert_opening_is_shallow("text.db", ACCSPLIT_DAMAGED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_SCRATCH(opening_takes_under_a_third_of_128_kilobytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
