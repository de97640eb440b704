/* The weighted sample of a trace's updates. */
#include "evaluate/replay/strata.h"
#include "tests/support/support.h"

enum { COUNT_OF_PICKS = 5000 };

static accsplit_update updates[COUNT_OF_PICKS];
static struct pick picks[COUNT_OF_PICKS];

/* As in a factorization, the largest hundredth hold most of the time, which is 100 s in all. */
static size_t list_picks(void)
{
    double sum = 0;
    for (int i = 0; i < COUNT_OF_PICKS; i++)
        sum += pow(i + 10, -1.5);
    for (int i = 0; i < COUNT_OF_PICKS; i++) {
        double importance = pow(i + 10, -1.5) / sum;
        picks[i] = (struct pick){&updates[i], 1, importance, 100 * importance, 1};
    }
    return COUNT_OF_PICKS;
}

/* The share of the time that the picks from one of the updates on stand for. */
static double share_from(int first, size_t count)
{
    double share = 0;
    for (size_t i = 0; i < count; i++)
        share += picks[i].update - updates >= first ? picks[i].weight * picks[i].importance : 0;
    return share;
}

TEST(a_sample_fills_its_time_and_stands_for_every_size)
{
    const double small_share = share_from(100, list_picks());
    for (int seconds = 4; seconds < 100; seconds += 3) {
        double dropped;
        size_t count = picks_drop_long(picks, list_picks(), seconds / 4.0, &dropped);
        count = picks_thin(picks, count, seconds);
        assert_between(picks_seconds(picks, count), 0.7 * seconds, seconds);
        assert_true((dropped > 0) == (seconds < 21));
        assert_near(share_from(0, count), 1, 1e-9);
        assert_near(share_from(100, count), small_share, 0.1);
    }
}

TEST(with_time_for_all_each_stands_for_itself_and_with_none_a_middling_one_for_all)
{
    assert_int_equal(picks_thin(picks, list_picks(), INFINITY), COUNT_OF_PICKS);
    for (int i = 0; i < COUNT_OF_PICKS; i++)
        assert_true(picks[i].weight == 1);
    assert_int_equal(picks_thin(picks, COUNT_OF_PICKS, -1), 1);
    assert_near(share_from(0, 1), 1, 1e-9);
    assert_between(picks[0].update - updates, 10, COUNT_OF_PICKS / 2.0);
    assert_true(isnan(picks_sampling_error(&(struct picked_time){picks, 1}, 1)));
}

TEST(the_sampling_error_is_the_spread_of_the_totals)
{
    enum { ROUNDS = 400 };
    static struct picked_time times[COUNT_OF_PICKS];
    size_t count = picks_thin(picks, list_picks(), 3);
    uint64_t random = 1;
    double found = 0;
    double claimed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double total = 0;
        for (size_t i = 0; i < count; i++) {
            times[i] =
                (struct picked_time){&picks[i], picks[i].importance * (0.5 + random_unit(&random))};
            total += picks[i].weight * times[i].seconds;
        }
        found += pow(total - 1, 2) / ROUNDS;
        claimed += pow(picks_sampling_error(times, count), 2) / ROUNDS;
    }
    assert_near(sqrt(claimed), sqrt(found), 0.15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_fills_its_time_and_stands_for_every_size),
        cmocka_unit_test(
            with_time_for_all_each_stands_for_itself_and_with_none_a_middling_one_for_all),
        cmocka_unit_test(the_sampling_error_is_the_spread_of_the_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
