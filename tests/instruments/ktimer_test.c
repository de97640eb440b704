/* The Kokkos connector, with its hooks called as a careless or demanding application would. */
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "instruments/kokkos/hooks.h"
#include "instruments/kokkos/tracker.h"
#include "tests/support/support.h"

static char *out, *err; /* what the last run printed */

static void start(void)
{
    static const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                        "SLURM_PROCID"};
    for (int i = 0; i < COUNT(ranks); i++)
        unsetenv(ranks[i]);
    setenv("ACCSPLIT_KTIMER_DB", "k.db", 1);
    setenv("ACCSPLIT_DB", "profiles.db", 1);
    kokkosp_init_library(0, 0, 0, NULL);
}

static int redirect(int descriptor, const char *path)
{
    int kept = dup(descriptor);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    fflush(NULL);
    dup2(file, descriptor);
    close(file);
    return kept;
}

static void read_outputs(void)
{
    size_t bytes;
    free(out);
    free(err);
    out = read_file("out", &bytes);
    err = read_file("err", &bytes);
}

static void finish(void)
{
    int kept[] = {redirect(STDOUT_FILENO, "out"), redirect(STDERR_FILENO, "err")};
    kokkosp_finalize_library();
    for (int i = 0; i < COUNT(kept); i++) {
        dup2(kept[i], STDOUT_FILENO + i);
        close(kept[i]);
    }
    read_outputs();
}

static double stored(const char *value, const char *condition)
{
    struct db db;
    char sql[512];
    double result = NAN;
    TEXT_SET(sql, "SELECT %s FROM kokkos WHERE %s", value, condition);
    db_open(&db, "k.db");
    for (sqlite3_stmt *row = db_query(&db, sql, ""); db_row(&db, row);)
        result = sqlite3_column_type(row, 0) == SQLITE_NULL ? NAN : sqlite3_column_double(row, 0);
    assert_ok(db_close(&db, &error));
    return result;
}

#define assert_stored(value, condition, expected)                                                  \
    assert_near(stored(value, condition), expected, 1e-9)
#define assert_has(text, words) require(strstr(text, words), "'%s' lacks '%s'", text, words)

static void kernel(const char *label, int microseconds)
{
    uint64_t id;
    kokkosp_begin_parallel_for(label, 1U << 24, &id);
    if (microseconds)
        usleep((useconds_t)microseconds);
    kokkosp_end_parallel_for(id);
}

static void begin_copy(const char *from, const char *to, const char *label, uint64_t bytes)
{
    struct Kokkos_Profiling_SpaceHandle spaces[2] = {0};
    memcpy(spaces[0].name, from, strnlen(from, sizeof spaces[0].name));
    memcpy(spaces[1].name, to, strnlen(to, sizeof spaces[1].name));
    kokkosp_begin_deep_copy(spaces[1], "dst", NULL, spaces[0], label, NULL, bytes);
}

static void copy(const char *from, const char *to, const char *label, uint64_t bytes)
{
    begin_copy(from, to, label, bytes);
    usleep(1000);
    kokkosp_end_deep_copy();
}

/* Sleeps only ever run over, so each time is held between its sleeps and a clock outside it. */
static void check_times(void)
{
    double before = clock_seconds();
    start();
    kokkosp_push_profile_region("outer");
    usleep(3000);
    kokkosp_push_profile_region("inner");
    kernel("a", 4000);
    begin_copy("Host", "Host", "src", 8);
    kernel("in the copy", 2000);
    usleep(5000);
    kokkosp_end_deep_copy();
    kokkosp_pop_profile_region();
    kokkosp_pop_profile_region();
    double all = clock_seconds() - before;
    finish();
    double kernels = stored("sum(seconds)", "kind = 'for'");
    double outer = stored("seconds", "path = 'outer'");
    double copying = stored("seconds", "kind = 'direction'");
    assert_between(outer, 0.0139, all * 1.01);
    assert_between(kernels, 0.0059, outer - 0.0079);
    assert_between(copying, 0.0069, outer - 0.0069);
    assert_stored("outside_kernels_seconds", "path = 'outer'", outer - kernels);
    assert_stored("uncovered_seconds", "path = 'outer'",
                  outer - copying - stored("seconds", "label = 'a'"));
    assert_stored("depth", "path = 'outer/inner'", 2);
    assert_stored("sum(share)", "kind = 'for'", 1);
    assert_string_equal(err, "");
}

TEST(times_add_up_by_the_cycle_counter)
{
    check_times();
}

TEST(times_add_up_by_the_system_clock)
{
    setenv("ACCSPLIT_NODE_ROOT", "nowhere", 1);
    check_times();
    unsetenv("ACCSPLIT_NODE_ROOT");
}

TEST(a_kernel_keeps_its_time_while_many_others_come_and_go)
{
    uint64_t id;
    char label[] = "long";
    start();
    kokkosp_begin_parallel_scan(label, 0, &id);
    for (int i = 0; i < 5 * QUEUED; i++) {
        label[0] = (char)('a' + i % 2);
        kernel(label, 0);
    }
    usleep(2000);
    kokkosp_end_parallel_scan(id);
    finish();
    assert_between(stored("seconds", "label = 'long' AND kind = 'scan'"), 0.0019, 600);
    assert_stored("count", "label = 'bong'", 2.5 * QUEUED);
}

TEST(unmatched_and_open_ranges_do_no_harm)
{
    uint64_t id;
    kernel("before the start", 0);
    start();
    kokkosp_pop_profile_region();
    kokkosp_end_deep_copy();
    kokkosp_end_parallel_for(0);
    kokkosp_end_parallel_reduce(UINT64_MAX);
    kokkosp_begin_parallel_for("no id", 0, NULL);
    kokkosp_begin_parallel_reduce("ended twice", 0, &id);
    kokkosp_end_parallel_reduce(id);
    kokkosp_end_parallel_reduce(id);
    kokkosp_push_profile_region("open");
    for (int i = 0; i < 10000; i++)
        kokkosp_push_profile_region("deep");
    for (int i = 0; i < 10000; i++)
        kokkosp_pop_profile_region();
    kokkosp_push_profile_region("after");
    for (int i = 0; i < 5000; i++)
        kokkosp_begin_parallel_for("never ended", 0, &id);
    begin_copy("Host", "Host", "open", 1);
    kernel("still timed", 1000);
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
    finish();
    fedisableexcept(FE_ALL_EXCEPT);
    assert_has(out, "5003 left open and closed here, 5 ends without a beginning, 9745 nested");
    assert_stored("count", "label = 'never ended'", 5000);
    assert_stored("count", "label = 'ended twice'", 1);
    assert_stored("count(*)", "label = 'deep'", MOST_DEPTH - 1);
    assert_stored("count(*)", "seconds > 0.0009 AND (path = 'open/after' OR label = 'still timed')",
                  2);
    kernel("after the end", 0);
    finish();
    assert_string_equal(out, "");
}

TEST(labels_of_any_kind_stay_text)
{
    enum { LONG = 1 << 20 };
    static char label[LONG + 1];
    start();
    kernel(NULL, 0);
    kernel("", 0);
    kernel("%s%n'); DROP TABLE kokkos_result; --\033[2J\n", 0);
    /* Every length up to a few pieces of the hash, each with a change in every place. */
    for (int length = 1; length <= 40; length++) {
        memset(label, 'x', (size_t)length);
        for (int at = 0; at < length; at++) {
            label[at] = 'y';
            kernel(label, 0);
            label[at] = 'x';
        }
    }
    memset(label, 'z', LONG);
    kernel(label, 0);
    label[LONG - 1] = '!';
    kernel(label, 0);
    kokkosp_push_profile_region(label);
    kokkosp_push_profile_region(label);
    kokkosp_push_profile_region(NULL);
    copy(label, label, label, 0);
    copy("", "Host", NULL, 0);
    finish();
    assert_stored("count", "kind = 'for' AND label = '(no label)'", 2);
    assert_stored("count(DISTINCT label)", "label LIKE '%y%' AND kind = 'for'", 40.0 * 41 / 2);
    assert_stored("count(DISTINCT label)", "label LIKE 'zz%' AND kind = 'for'", 2);
    assert_between(stored("max(length(label))", "1"), LABEL_BYTES, LABEL_BYTES + 20);
    assert_stored("count(*)", "label LIKE '%DROP TABLE%' || char(27) || '[2J' || char(10)", 1);
    assert_has(out, "%s%n'); DROP TABLE kokkos_result; --\\x1b[2J\\x0a\n");
}

TEST(labels_beyond_the_limit_are_counted_together)
{
    enum { BEYOND = 1000 };
    start();
    unsetenv("ACCSPLIT_KTIMER_DB");
    for (int i = 0; i < MOST_ENTRIES - KINDS + BEYOND; i++) {
        char label[16];
        TEXT_SET(label, "k%d", i);
        kernel(label, 0);
    }
    finish();
    const char *line = strstr(out, "(other labels)");
    require(line, "no line for the other labels");
    while (line[-1] != '\n')
        line--;
    assert_int_equal(strtol(line + strlen("for"), NULL, 10), BEYOND);
    assert_int_equal(access("k.db", F_OK), -1);
}

enum { THREADS = 4, ROUNDS = 5000 };

static void *work(void *name)
{
    for (int i = 0; i < ROUNDS; i++) {
        kokkosp_push_profile_region(name);
        kokkosp_push_profile_region("step");
        kernel("shared", 0);
        begin_copy("Host", "Host", name, 3);
        kokkosp_end_deep_copy();
        kokkosp_pop_profile_region();
        kokkosp_pop_profile_region();
    }
    return NULL;
}

TEST(threads_lose_no_count_and_keep_their_own_regions)
{
    pthread_t threads[THREADS];
    char names[THREADS][2] = {"a", "b", "c", "d"};
    start();
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, names[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    finish();
    assert_stored("count", "label = 'shared'", THREADS * ROUNDS);
    assert_stored("bytes", "kind = 'direction'", 3 * THREADS * ROUNDS);
    assert_stored("count(*)", "kind = 'region'", 2 * THREADS);
    assert_stored("min(count)", "path LIKE '_/step'", ROUNDS);
}

static void cross_the_link(void)
{
    start();
    copy("Host", "Cuda", "small", 4096);
    copy("Host", "Cuda", "small", 4096);
    copy("Host", "Cuda", "huge", UINT64_C(1) << 44);
    copy("Cuda", "CudaHostPinned", "back", 1 << 20);
    copy("Host", "CudaUVM", "managed", 4096);
    finish();
}

TEST(copies_stand_beside_their_calibrated_times)
{
    accsplit_model *model;
    accsplit_estimate small;
    publish_for_this_node("profiles.db", "here", "cuda:0", 1);
    cross_the_link();
    assert_ok(accsplit_open(NULL, &model, &error));
    const char *sending = model_has(model, H2D_PAGEABLE) ? "h2d_pageable" : "h2d";
    assert_ok(
        accsplit_estimate_kernel(model, sending, &(accsplit_shape){.bytes = 4096}, &small, &error));
    assert_stored("calibrated_seconds", "label = 'small -> dst'", 2 * small.seconds);
    assert_near(
        stored("calibrated_seconds", "label = 'Cuda -> CudaHostPinned' AND profile = 'here'"),
        accsplit_receive_seconds(model, 1 << 20), 1e-3);
    assert_stored(
        "calibrated_seconds", "label = 'Host -> Cuda'",
        stored("sum(calibrated_seconds)", "kind = 'copy' AND direction = 'Host -> Cuda'"));
    assert_true(isnan(stored("calibrated_seconds", "label = 'managed -> dst'")));
    assert_has(out, "slow    small -> dst\n");
    assert_has(out, "        huge -> dst\n");
    assert_has(out, "from profile 'here'");
    assert_string_equal(err, "");
    accsplit_close(model);
}

TEST(a_missing_profile_costs_one_line)
{
    cross_the_link();
    assert_has(err, "profiles.db does not exist");
    assert_string_equal(strchr(err, '\n'), "\n");
    assert_has(out, "Host -> Cuda\n");
    assert_stored("bytes", "label = 'small -> dst'", 8192);
}

TEST(an_exit_without_finalize_reports_and_a_forked_child_does_not)
{
    for (int starts_again = 0; starts_again < 2; starts_again++) {
        start();
        kernel("the parent's", 0);
        fflush(NULL);
        pid_t child = fork();
        if (child == 0) {
            redirect(STDOUT_FILENO, "out");
            redirect(STDERR_FILENO, "err");
            if (starts_again)
                start();
            kernel("the child's", 0);
            exit(0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        assert_int_equal(status, 0);
        read_outputs();
        assert_null(strstr(out, "the parent's"));
        assert_int_equal(strstr(out, "the child's") != NULL, starts_again);
        finish();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(times_add_up_by_the_cycle_counter),
        IN_SCRATCH(times_add_up_by_the_system_clock),
        IN_SCRATCH(a_kernel_keeps_its_time_while_many_others_come_and_go),
        IN_SCRATCH(unmatched_and_open_ranges_do_no_harm),
        IN_SCRATCH(labels_of_any_kind_stay_text),
        IN_SCRATCH(labels_beyond_the_limit_are_counted_together),
        IN_SCRATCH(threads_lose_no_count_and_keep_their_own_regions),
        IN_SCRATCH(copies_stand_beside_their_calibrated_times),
        IN_SCRATCH(a_missing_profile_costs_one_line),
        IN_SCRATCH(an_exit_without_finalize_reports_and_a_forked_child_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
