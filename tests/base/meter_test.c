/* The flop-rate meter. */
#include <unistd.h>

#include "tests/support/support.h"

static void spend(accsplit_meter *meter)
{
    assert_ok(accsplit_meter_start(meter));
    usleep(2000);
    assert_ok(accsplit_meter_stop(meter));
}

TEST(time_adds_up_over_pairs)
{
    accsplit_meter meter = {0};
    for (int pair = 1; pair <= 3; pair++) {
        double before = accsplit_meter_seconds(&meter);
        spend(&meter);
        assert_true(accsplit_meter_seconds(&meter) >= before + 0.002);
    }
    assert_ok(accsplit_meter_add_flops(&meter, UINT64_C(6000000000)));
    assert_near(accsplit_meter_gflops(&meter), 6 / accsplit_meter_seconds(&meter), 1e-12);
}

TEST(reset_clears_everything)
{
    accsplit_meter meter = {0};
    spend(&meter);
    assert_ok(accsplit_meter_add_flops(&meter, 5));
    assert_ok(accsplit_meter_start(&meter));
    accsplit_meter_reset(&meter);
    assert_int_equal(accsplit_meter_flops(&meter), 0);
    assert_true(accsplit_meter_seconds(&meter) == 0 && accsplit_meter_gflops(&meter) == 0);
    assert_int_equal(accsplit_meter_stop(&meter), ACCSPLIT_MISUSE);
}

TEST(misuse_returns_a_status_and_changes_nothing)
{
    accsplit_meter meter = {0};
    assert_int_equal(accsplit_meter_stop(&meter), ACCSPLIT_MISUSE);
    assert_ok(accsplit_meter_start(&meter));
    assert_int_equal(accsplit_meter_start(&meter), ACCSPLIT_MISUSE);
    assert_ok(accsplit_meter_add_flops(&meter, UINT64_MAX - 1));
    assert_int_equal(accsplit_meter_add_flops(&meter, 2), ACCSPLIT_INVALID);
    assert_int_equal(accsplit_meter_flops(&meter), UINT64_MAX - 1);
    assert_int_equal(accsplit_meter_start(NULL), ACCSPLIT_INVALID);
}

TEST(the_report_goes_to_the_callers_stream)
{
    char text[128] = "";
    accsplit_meter meter = {.flops = 3000000000, .seconds = 2};
    FILE *stream = fmemopen(text, sizeof text, "w");
    assert_ok(accsplit_meter_report(&meter, stream));
    fclose(stream);
    assert_string_equal(text, "3 Gflop in 2 s: 1.5 Gflop/s\n");
    stream = fmemopen(text, sizeof text, "r");
    assert_int_equal(accsplit_meter_report(&meter, stream), ACCSPLIT_IO);
    fclose(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_adds_up_over_pairs),
        cmocka_unit_test(reset_clears_everything),
        cmocka_unit_test(misuse_returns_a_status_and_changes_nothing),
        cmocka_unit_test(the_report_goes_to_the_callers_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
