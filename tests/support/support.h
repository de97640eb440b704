/* What the tests share: assertions, scratch files, and profiles with known costs. */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/random.h"
#include "db/publish.h"
#include "partition/update/blocks.h"
#include "tests/support/simulated.h"

/* Where a test's calls put their messages. */
extern accsplit_error error;

/* cmocka's own failures do not return either, but do not say so to the analyser. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_ok(call) require((call) == ACCSPLIT_OK, "%s: %s", #call, error.message)

/* The call fails with this status, and a message that holds these words. */
#define assert_fails(call, expected, words)                                                        \
    do {                                                                                           \
        error = (accsplit_error){0};                                                               \
        assert_int_equal(call, expected);                                                          \
        require(strstr(error.message, words), "'%s' lacks '%s'", error.message, words);            \
    } while (0)

#define assert_near(value, expected, share)                                                        \
    require(fabs((value) - (expected)) <= (share)*fabs((double)(expected)),                        \
            "%s is %.6g, not %.6g", #value, (double)(value), (double)(expected))

#define assert_between(value, least, most)                                                         \
    do {                                                                                           \
        const double once = (double)(value);                                                       \
        require(once >= (least) && once <= (most), "%s is %.6g, not from %g to %g", #value, once,  \
                (double)(least), (double)(most));                                                  \
    } while (0)

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A test that starts in a new, empty folder, with none of accsplit's variables set. */
#define IN_SCRATCH(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)
int scratch_enter(void **state);
int scratch_leave(void **state);

/* Creates the folders on the way, too. */
void write_file(const char *path, const char *text);
/* The caller frees the bytes, which end in a zero. */
char *read_file(const char *path, size_t *bytes);

/* Noise-free samples of a simulated machine's kernels, at random shapes. */
void add_exact_samples(struct samples *samples, const struct simulation *costs, char type,
                       int each);

/* A model of type d from a simulated calibration. The samples are kept if that is not NULL. */
accsplit_model *calibrated_model(struct simulation *costs, double budget, struct samples *kept);

/* Stores a small profile of types s and d, as if this node had been calibrated like this. */
void publish_for_this_node(const char *path, const char *name, const char *device, int threads);
void publish_from_source(const char *path, const char *name, const char *device, int threads,
                         const char *source);

enum { MOST_RANDOM_BLOCKS = 40 };

struct random_update {
    accsplit_update update;
    int32_t ends[2][MOST_RANDOM_BLOCKS];
};

/* Rectangular, with unlike blocks of up to `widest`. */
void random_update(uint64_t *random, int widest, struct random_update *drawn);

/* As in a factorization, most updates are tiny and a few hold the flops. */
void random_updates(uint64_t *random, int count, struct random_update *drawn,
                    accsplit_update *updates);

#endif
