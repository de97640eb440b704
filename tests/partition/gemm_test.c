/* The split of a lone GEMM, on a simulated machine. */
#include "partition/update/gemm.h"
#include "tests/support/support.h"

static struct gemm_split split_of(const accsplit_model *model, int side, int k, bool in_team)
{
    return gemm_split_tuned(
        model, &(struct lone_gemm){side, side, k, .in_team = in_team, .copies_hold_host = true});
}

TEST(only_calls_that_repay_their_pageable_transfers_are_offloaded)
{
    struct simulation costs = fast_gpu_on_slow_link;
    accsplit_model *model = calibrated_model(&costs, 2, NULL);
    /* Pageable transfers run at 1 GB/s here, and the host at 200 Gflop/s. */
    assert_int_equal(split_of(model, 30, 30, false).acc_cols, 0);
    assert_int_equal(split_of(model, 4000, 400, false).acc_cols, 0);
    assert_between(split_of(model, 4000, 400, true).acc_cols, 3000, 4000);
    struct gemm_split deep = split_of(model, 12000, 12000, false);
    assert_between(deep.acc_cols, 10000, 12000);
    assert_between(deep.saved_seconds, 0.1 * deep.host_only_seconds, deep.host_only_seconds);
    accsplit_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_calls_that_repay_their_pageable_transfers_are_offloaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
