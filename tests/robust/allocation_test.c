/* Each allocation of the library and of SQLite fails in turn. Under ASan, any leak fails the test.
 */
#include <unistd.h>

#include "tests/support/support.h"

static long countdown; /* to the allocation that fails; negative after it */
static sqlite3_mem_methods usual;

static bool fails(void)
{
    return --countdown == 0;
}

void *__real_calloc(size_t count, size_t bytes);
void *__real_reallocarray(void *memory, size_t count, size_t bytes);
void *__wrap_calloc(size_t count, size_t bytes);
void *__wrap_reallocarray(void *memory, size_t count, size_t bytes);

void *__wrap_calloc(size_t count, size_t bytes)
{
    return fails() ? NULL : __real_calloc(count, bytes);
}

void *__wrap_reallocarray(void *memory, size_t count, size_t bytes)
{
    return fails() ? NULL : __real_reallocarray(memory, count, bytes);
}

static void *sqlite_malloc(int bytes)
{
    return fails() ? NULL : usual.xMalloc(bytes);
}

static void *sqlite_realloc(void *memory, int bytes)
{
    return fails() ? NULL : usual.xRealloc(memory, bytes);
}

/* Fails allocation 1, then 2 and so on, until the call makes fewer. Returns how many failed it. */
static int fail_each(accsplit_status (*call)(void))
{
    int failures = 0;
    sqlite3_int64 used = sqlite3_memory_used();
    for (long n = 1;; n++) {
        countdown = n;
        accsplit_status status = call();
        bool reached = countdown <= 0;
        countdown = 0;
        require(status == ACCSPLIT_OK || (reached && status == ACCSPLIT_NO_MEMORY),
                "allocation %ld: %s", n, error.message);
        assert_int_equal(sqlite3_memory_used(), used);
        failures += status != ACCSPLIT_OK;
        if (!reached)
            return failures;
    }
}

static accsplit_status open_pack_and_unpack(void)
{
    static char packed[1 << 20];
    accsplit_model *model;
    accsplit_status status = accsplit_open(&(accsplit_selection){.db = "a.db"}, &model, &error);
    if (status)
        return status;
    long before = countdown;
    accsplit_split split;
    int32_t ends[] = {200, 400};
    assert_ok(accsplit_split_tuned(model, &(accsplit_update){{ends, 2, 0}, {ends, 2, 0}, 99}, NULL,
                                   &split));
    assert_true(split.seconds > 0 && accsplit_cpu_seconds(model, 9, 9, 9) < 1);
    assert_int_equal(countdown, before); /* queries do not allocate */
    size_t bytes = accsplit_pack(model, packed, sizeof packed);
    accsplit_close(model);
    status = accsplit_unpack(packed, bytes, &model, &error);
    accsplit_close(model);
    return status;
}

TEST(opening_survives_each_failure)
{
    publish_for_this_node("a.db", "a", "cuda:0", 4);
    assert_true(fail_each(open_pack_and_unpack) > 100);
}

static struct samples samples;

static accsplit_status fit(void)
{
    accsplit_model *model;
    accsplit_status status = model_fit(&samples, 'd', false, &model, &error);
    accsplit_close(model);
    return status;
}

TEST(fitting_survives_each_failure)
{
    add_exact_samples(&samples, &fast_link, 'd', 2);
    assert_ok(samples_add(&samples,
                          &(struct sample){.kernel = UPDATE_RESIDENT,
                                           .type = 'd',
                                           .shape = {.m = 90, .n = 90, .k = 9},
                                           .l_blocks = 3,
                                           .u_blocks = 3,
                                           .seconds = 1e-4},
                          &error));
    assert_true(fail_each(fit) > 30);
    samples_free(&samples);
}

static accsplit_status publish(void)
{
    struct sample sample = {.kernel = H2D, .shape.bytes = 8, .seconds = 1e-6};
    unlink("b.db");
    accsplit_status status = profile_publish(
        "b.db",
        &(struct publication){.profile.device = IMPORTED,
                              .samples = &(struct samples){.items = &sample, .count = 1}},
        &error);
    assert_int_equal(access("b.db", F_OK) == 0, status == ACCSPLIT_OK);
    return status;
}

TEST(publishing_survives_each_failure)
{
    assert_true(fail_each(publish) > 100);
}

int main(void)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &usual);
    sqlite3_mem_methods failing = usual;
    failing.xMalloc = sqlite_malloc;
    failing.xRealloc = sqlite_realloc;
    if (sqlite3_config(SQLITE_CONFIG_MALLOC, &failing) != SQLITE_OK ||
        sqlite3_initialize() != SQLITE_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(opening_survives_each_failure),
        IN_SCRATCH(fitting_survives_each_failure),
        IN_SCRATCH(publishing_survives_each_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
