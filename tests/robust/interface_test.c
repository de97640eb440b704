/* The public structs and constants, as released. A program built against them must keep working. */
#include "accsplit/acc_aux.h"
#include "tests/support/support.h"

#define AT(type, member, offset) assert_int_equal(offsetof(type, member), offset)
#define SIZE(type, bytes) assert_int_equal(sizeof(type), bytes)

TEST(structs_keep_their_layouts)
{
    SIZE(accsplit_error, 1024);
    AT(accsplit_error, status, 0);
    AT(accsplit_error, message, 4);
    SIZE(accsplit_selection, 64);
    AT(accsplit_selection, db, 0);
    AT(accsplit_selection, profile, 8);
    AT(accsplit_selection, device, 16);
    AT(accsplit_selection, threads, 24);
    AT(accsplit_selection, type, 28);
    SIZE(accsplit_shape, 24);
    AT(accsplit_shape, m, 0);
    AT(accsplit_shape, n, 4);
    AT(accsplit_shape, k, 8);
    AT(accsplit_shape, block, 12);
    AT(accsplit_shape, bytes, 16);
    SIZE(accsplit_estimate, 32);
    AT(accsplit_estimate, seconds, 0);
    AT(accsplit_estimate, low, 8);
    AT(accsplit_estimate, high, 16);
    AT(accsplit_estimate, extrapolated, 24);
    SIZE(accsplit_blocks, 16);
    AT(accsplit_blocks, ends, 0);
    AT(accsplit_blocks, count, 8);
    AT(accsplit_blocks, stride, 12);
    SIZE(accsplit_update, 40);
    AT(accsplit_update, l, 0);
    AT(accsplit_update, u, 16);
    AT(accsplit_update, k, 32);
    SIZE(accsplit_options, 96);
    AT(accsplit_options, mode, 0);
    AT(accsplit_options, end, 4);
    AT(accsplit_options, host_busy_seconds, 8);
    AT(accsplit_options, acc_queued_seconds, 16);
    AT(accsplit_options, async_seconds, 24);
    AT(accsplit_options, buffer_bytes, 32);
    AT(accsplit_options, host_only_blocks, 40);
    AT(accsplit_options, triangular, 44);
    AT(accsplit_options, cpu_scale, 48);
    AT(accsplit_options, acc_scale, 56);
    SIZE(accsplit_split, 40);
    AT(accsplit_split, acc_blocks, 0);
    AT(accsplit_split, acc_cols, 4);
    AT(accsplit_split, host_threads, 8);
    AT(accsplit_split, reason, 12);
    AT(accsplit_split, cpu_seconds, 16);
    AT(accsplit_split, acc_seconds, 24);
    AT(accsplit_split, seconds, 32);
    SIZE(accsplit_tracker, 64);
    AT(accsplit_tracker, log_scale, 0);
    AT(accsplit_tracker, recent_seconds, 16);
    SIZE(accsplit_meter, 32);
    AT(accsplit_meter, flops, 0);
    AT(accsplit_meter, seconds, 8);
    AT(accsplit_meter, started, 16);
    AT(accsplit_meter, running, 24);
    SIZE(Ublock_info_t, 28);
    AT(Ublock_info_t, rukp, 0);
    AT(Ublock_info_t, iukp, 4);
    AT(Ublock_info_t, jb, 8);
    AT(Ublock_info_t, full_u_cols, 12);
    AT(Ublock_info_t, eo, 16);
    AT(Ublock_info_t, ncols, 20);
    AT(Ublock_info_t, StCol, 24);
    SIZE(Remain_info_t, 24);
    AT(Remain_info_t, lptr, 0);
    AT(Remain_info_t, ib, 4);
    AT(Remain_info_t, eo, 8);
    AT(Remain_info_t, nrows, 12);
    AT(Remain_info_t, FullRow, 16);
    AT(Remain_info_t, StRow, 20);
    SIZE(mdwin_t, 14072);
    AT(mdwin_t, cpu_bandwidth, 0);
    AT(mdwin_t, communication_overlap, 8);
    AT(mdwin_t, acc_async_cost, 16);
    AT(mdwin_t, fixed_partition, 24);
    AT(mdwin_t, frac, 32);
    AT(mdwin_t, CpuDgemmLookUp, 40);
    AT(mdwin_t, PhiDgemmLookUp, 4648);
    AT(mdwin_t, PhiBWLookUp, 9256);
    AT(mdwin_t, MicPciBandwidth, 9320);
    AT(mdwin_t, MicScatterBW, 9464);
}

TEST(constants_keep_their_values)
{
    assert_int_equal(ACCSPLIT_OK, 0);
    assert_int_equal(ACCSPLIT_INVALID, 1);
    assert_int_equal(ACCSPLIT_NO_MEMORY, 2);
    assert_int_equal(ACCSPLIT_IO, 3);
    assert_int_equal(ACCSPLIT_NO_PROFILE, 4);
    assert_int_equal(ACCSPLIT_DAMAGED, 5);
    assert_int_equal(ACCSPLIT_NO_KERNEL, 6);
    assert_int_equal(ACCSPLIT_DEVICE, 7);
    assert_int_equal(ACCSPLIT_MISUSE, 8);
    assert_int_equal(ACCSPLIT_FIELD_PROFILE, 0);
    assert_int_equal(ACCSPLIT_FIELD_FILE, 1);
    assert_int_equal(ACCSPLIT_FIELD_DEVICE, 2);
    assert_int_equal(ACCSPLIT_FIELD_NO_DEVICE, 3);
    assert_int_equal(ACCSPLIT_FIELD_MISMATCH, 4);
    assert_int_equal(ACCSPLIT_RESIDENT, 0);
    assert_int_equal(ACCSPLIT_ROUNDTRIP, 1);
    assert_int_equal(ACCSPLIT_LEADING, 0);
    assert_int_equal(ACCSPLIT_TRAILING, 1);
    assert_int_equal(ACCSPLIT_REASON_EMPTY, 0);
    assert_int_equal(ACCSPLIT_REASON_NO_DEVICE, 1);
    assert_int_equal(ACCSPLIT_REASON_TOO_SMALL, 2);
    assert_int_equal(ACCSPLIT_REASON_HOST_FASTER, 3);
    assert_int_equal(ACCSPLIT_REASON_ACC_FASTER, 4);
    assert_int_equal(ACCSPLIT_REASON_SHARED, 5);
    assert_int_equal(ACCSPLIT_REASON_BUFFER, 6);
    assert_int_equal(ACCSPLIT_REASON_RESIDENCY, 7);
    assert_int_equal(ACCSPLIT_REASON_AS_ASKED, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(structs_keep_their_layouts),
        cmocka_unit_test(constants_keep_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
