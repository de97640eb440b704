/* Shuffled turns, and the interval of a median. */
#include "base/error.h"
#include "base/random.h"
#include "evaluate/turns/turns.h"
#include "tests/support/support.h"

enum { WAYS = 5, ROUNDS = 8 * WAYS };

struct turn_log {
    int turns, failing_turn;
    int in_round[ROUNDS][WAYS], in_place[WAYS][WAYS], after[WAYS][WAYS], last;
};

static accsplit_status note(void *context, int way, int round, accsplit_error *why)
{
    struct turn_log *log = context;
    assert_int_equal(round, log->turns / WAYS);
    log->in_round[round][way]++;
    log->in_place[log->turns % WAYS][way]++;
    log->after[log->last][way]++;
    log->last = way;
    return ++log->turns == log->failing_turn ? FAIL(why, ACCSPLIT_IO, "it broke") : ACCSPLIT_OK;
}

static void each_way_takes_each_place_and_follows_each_other_way(void **state)
{
    (void)state;
    struct turn_log log = {0};
    assert_int_equal(turns_take(WAYS, ROUNDS, note, &log, NULL), ACCSPLIT_OK);
    for (int way = 0; way < WAYS; way++) {
        for (int round = 0; round < ROUNDS; round++)
            assert_int_equal(log.in_round[round][way], 1);
        for (int other = 0; other < WAYS; other++) {
            assert_int_equal(log.in_place[other][way], ROUNDS / WAYS);
            assert_true(other == way || log.after[other][way] > 0);
        }
    }
}

static void a_failed_turn_is_the_last(void **state)
{
    (void)state;
    struct turn_log log = {.failing_turn = 7};
    assert_int_equal(turns_take(WAYS, ROUNDS, note, &log, NULL), ACCSPLIT_IO);
    assert_int_equal(turns_take(WAYS, 0, note, &log, NULL), ACCSPLIT_INVALID);
    assert_int_equal(log.turns, 7);
}

static void the_interval_holds_the_true_ratio_as_often_as_it_says(void **state)
{
    (void)state;
    enum { REPEATS = 4000, MOST = 60 };
    const int counts[] = {1, 2, 3, 5, 8, 21, MOST};
    uint64_t random = 1;
    for (int i = 0; i < COUNT(counts); i++) {
        struct median_interval ratio;
        int held = 0;
        for (int trial = 0; trial < REPEATS; trial++) {
            double over[MOST];
            double under[MOST];
            for (int round = 0; round < counts[i]; round++) {
                double drift = 1 + 9 * random_unit(&random);
                over[round] = 1.5 * drift * (1 + 0.1 * random_unit(&random));
                under[round] = drift * (1 + 0.1 * random_unit(&random));
            }
            ratio = turns_ratio(over, under, counts[i]);
            assert_true(ratio.low > 1.5 / 1.1 && ratio.low <= ratio.median);
            assert_true(ratio.high < 1.5 * 1.1 && ratio.high >= ratio.median);
            held += ratio.low <= 1.5 && 1.5 <= ratio.high;
        }
        assert_true(fabs((double)held / REPEATS - ratio.confidence) < 0.03);
        assert_true(counts[i] < 5 || (ratio.confidence >= 0.9 && ratio.confidence < 0.97));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_takes_each_place_and_follows_each_other_way),
        cmocka_unit_test(a_failed_turn_is_the_last),
        cmocka_unit_test(the_interval_holds_the_true_ratio_as_often_as_it_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
