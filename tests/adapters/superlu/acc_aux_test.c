/* The drop-in, built once for each width of int_t. Most tests stand for a fault that upstream has.
 */
#include <fcntl.h>
#include <unistd.h>

#include "accsplit/acc_aux.h"
#include "tests/support/support.h"

enum { BLOCKS = 12 };

static Ublock_info_t u[BLOCKS];
static Remain_info_t l[BLOCKS];

/* Returns what the library wrote to standard error; valid until the next call. */
static const char *init(int rank)
{
    static char said[2048];
    size_t bytes;
    int kept = dup(STDERR_FILENO);
    int file = open("stderr.txt", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    dup2(file, STDERR_FILENO);
    LookUpTableInit(rank);
    dup2(kept, STDERR_FILENO);
    close(file);
    close(kept);
    char *text = read_file("stderr.txt", &bytes);
    TEXT_SET(said, "%s", text);
    free(text);
    return said;
}

static void load_profile(void)
{
    struct samples samples = {0};
    struct simulation costs = weak_gpu_beside_many_cores;
    add_exact_samples(&samples, &costs, 'd', 60);
    add_exact_samples(&samples, &costs, 'z', 60);
    assert_ok(profile_publish(
        "a.db", &(struct publication){.profile.device = IMPORTED, .samples = &samples}, &error));
    samples_free(&samples);
    setenv("ACCSPLIT_DB", "a.db", 1);
    assert_string_equal(init(0), "");
}

static int_t set_blocks(int rows, int cols)
{
    for (int i = 0; i < BLOCKS; i++) {
        l[i] = (Remain_info_t){
            .lptr = -1, .nrows = rows, .FullRow = (int_t)rows * (i + 1), .StRow = -1};
        u[i] = (Ublock_info_t){
            .jb = -1, .ncols = cols, .full_u_cols = (int_t)cols * (i + 1), .eo = -1};
    }
    return l[BLOCKS - 1].FullRow;
}

TEST(without_a_profile_rank_0_warns_once_and_everything_stays_on_the_host)
{
    int_t m = set_blocks(256, 256);
    assert_int_equal(tuned_partition(BLOCKS, u, l, BLOCKS, 0, m, 256), 0);
    assert_string_equal(init(3), "");
    assert_non_null(strstr(init(0), "accsplit calibrate"));
    assert_string_equal(init(0), "");
    assert_int_equal(tuned_partition(BLOCKS, u, l, BLOCKS, 0, m, 256), 0);
    assert_int_equal(fixed_cpu_acc_partition(u, BLOCKS, m, 256), 0);
    assert_true(estimate_acc_time(9, 9, 9) > estimate_cpu_time(9, 9, 9));
    assert_int_equal(accsplit_superlu_tables(&(mdwin_t){0}), 1);
}

TEST(estimates_follow_n_and_do_not_round_up_to_a_cell)
{
    load_profile();
    struct sample gemm = {
        .kernel = ACC_GEMM, .type = 'd', .shape = {.m = 3000, .n = 130, .k = 100}};
    assert_near(estimate_acc_gemm_time(3000, 130, 100),
                simulated_sample_seconds(&weak_gpu_beside_many_cores, &gemm), 0.02);
    assert_near(estimate_acc_time(3000, 130, 100),
                estimate_acc_gemm_time(3000, 130, 100) + estimate_acc_scatter_time(3000, 130, 100),
                1e-5);
    assert_true(estimate_acc_scatter_time(16, 16, 1) > 0 && estimate_cpu_time(0, 5, 5) == 0);
    assert_near(acc_data_send_time(22000000), 1e-3, 0.02);
    assert_near(get_acc_async_cost(), 9e-6, 0.02);
    double real = estimate_acc_gemm_time(3000, 3000, 256);
    setenv("ACCSPLIT_TYPE", "Z", 1);
    init(0);
    assert_near(estimate_acc_gemm_time(3000, 3000, 256), 4 * real, 0.03);
    assert_int_equal(accsplit_superlu_set_type('x'), 1);
    assert_int_equal(accsplit_superlu_set_type('d'), 0);
    assert_near(estimate_acc_gemm_time(3000, 3000, 256), real, 0);
}

TEST(the_tuned_partition_is_the_librarys_and_can_take_all_or_none)
{
    load_profile();
    accsplit_model *model;
    assert_ok(accsplit_open(NULL, &model, &error));
    int shared = 0;
    for (int cols = 1; cols <= 600; cols += 1 + cols / 2) {
        int32_t ends[2][BLOCKS];
        int_t m = set_blocks(300, cols);
        accsplit_update update = {blocks_even(ends[0], BLOCKS, (int)m),
                                  blocks_even(ends[1], BLOCKS, BLOCKS * cols), 200};
        accsplit_split split;
        assert_ok(accsplit_split_tuned(model, &update, NULL, &split));
        assert_int_equal(tuned_partition(BLOCKS, u, l, BLOCKS, 0, m, 200), split.acc_blocks);
        assert_int_equal(tuned_partition(BLOCKS, u, l, BLOCKS, 10, m, 200), BLOCKS);
        shared += split.acc_blocks > 0 && split.acc_blocks < BLOCKS;
    }
    assert_true(shared > 3);
    assert_int_equal(tuned_partition(2, u, l, 2, 0, set_blocks(2, 2) / 6, 2), 0);
    assert_int_equal(tuned_partition(0, NULL, l, BLOCKS, 0, 24, 2), 0);
    assert_int_equal(tuned_partition(BLOCKS, u, NULL, 0, 0, 0, 2), 0);
    assert_int_equal(fixed_cpu_acc_partition(NULL, 0, 24, 2), 0);
    accsplit_close(model);
}

static int_t fixed_with(const char *name, const char *value)
{
    setenv(name, value, 1);
    init(1);
    return fixed_cpu_acc_partition(u, BLOCKS, set_blocks(100, 100), 200);
}

TEST(upstreams_variables_are_honoured)
{
    load_profile();
    assert_int_equal(get_max_buffer_size(), 256000000);
    assert_int_equal(fixed_with("CPU_ACC_WORK_PARTITION", "0.25"), BLOCKS);
    assert_int_equal(fixed_with("FIXED_PARTITION", "1"), 8);
    assert_int_equal(fixed_with("CPU_ACC_WORK_PARTITION", ""), 0);
    assert_int_equal(fixed_with("CPU_ACC_WORK_PARTITION", "0.5"), 5);
    assert_int_equal(fixed_with("MAX_BUFFER_SIZE", "360000"), 3); /* words, not bytes */
    assert_int_equal(fixed_with("SUPERLU_MAX_BUFFER_SIZE", "960000"), 5);
    assert_int_equal(tuned_partition(BLOCKS, u, l, BLOCKS, 10, 1200, 200), 8);
    assert_int_equal(fixed_with("ACC_ASYNC_COST", "0.004"), 0);
    assert_near(get_acc_async_cost(), 0.004, 0);
    assert_int_equal(tuned_partition(BLOCKS, u, l, BLOCKS, 0, 1200, 200), 0);
}

TEST(upstreams_table_files_replace_what_they_cover)
{
    load_profile();
    double host = estimate_cpu_time(900, 800, 70);
    write_file("acc.txt",
               "100, 100, 1, 50\n6400, 100, 16, 50\n100, 6400, 256, 50\n6400, 6400, 256, 50\n");
    setenv("ACC_DGEMM_PERF_TABLE", "acc.txt", 1);
    init(1);
    assert_near(estimate_acc_gemm_time(900, 800, 70), 2e-9 * 900 * 800 * 70 / 50, 0.05);
    assert_near(estimate_cpu_time(900, 800, 70), host, 0.05);

    /* With no profile, and two sides that are equally fast. */
    write_file("link.txt", "1000,1000\n1000000000,1000\n");
    write_file("scatter.txt", "100, 20, 0\n5000, 20, 0\n");
    const char *settings[][2] = {{"ACCSPLIT_DB", "absent.db"},
                                 {"CPU_DGEMM_PERF_TABLE", "acc.txt"},
                                 {"CPU_BANDWIDTH", "20"},
                                 {"ACC_PCI_BW_TABLE", "link.txt"},
                                 {"ACC_SCATTER_PERF_TABLE", "scatter.txt"}};
    for (int i = 0; i < COUNT(settings); i++)
        setenv(settings[i][0], settings[i][1], 1);
    init(1);
    assert_int_equal(tuned_partition(BLOCKS, u, l, BLOCKS, 0, set_blocks(128, 128), 128),
                     BLOCKS / 2);
}

TEST(upstreams_tables_are_filled_from_the_profile)
{
    load_profile();
    mdwin_t tables;
    assert_int_equal(accsplit_superlu_tables(&tables), 0);
    assert_near(tables.PhiDgemmLookUp[5][1][8],
                2e-9 * 3200 * 200 * 256 / estimate_acc_gemm_time(3200, 200, 256), 1e-4);
    assert_near(tables.MicPciBandwidth[17], 22, 0.02);
    assert_between(tables.CpuDgemmLookUp[7][7][8], 500, 1200);
    assert_between(tables.MicScatterBW[23][23], 500, 750);
    assert_true(tables.MicScatterBW[0][0] < tables.MicScatterBW[23][23] &&
                tables.PhiBWLookUp[0] > 0);
    assert_between(tables.cpu_bandwidth, 200, 260);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(without_a_profile_rank_0_warns_once_and_everything_stays_on_the_host),
        IN_SCRATCH(estimates_follow_n_and_do_not_round_up_to_a_cell),
        IN_SCRATCH(the_tuned_partition_is_the_librarys_and_can_take_all_or_none),
        IN_SCRATCH(upstreams_variables_are_honoured),
        IN_SCRATCH(upstreams_table_files_replace_what_they_cover),
        IN_SCRATCH(upstreams_tables_are_filled_from_the_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
