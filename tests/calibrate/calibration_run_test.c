/* A whole calibration of this node's host, as another command would start one. */
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "calibrate/calibration_run.h"
#include "tests/support/support.h"

static struct calibration_run brief_run(void)
{
    return (struct calibration_run){
        .targets = {{{DEVICE_NONE, 0}}, {1}, .device_count = 1, .thread_count = 1},
        .db = "p.db",
        .deadline = clock_seconds() + LEAST_BUDGET};
}

static accsplit_status make_profiles(struct calibration_run *run)
{
    accsplit_status status = calibration_run_open(run, &error);
    if (!status)
        status = calibration_run_make_profiles(run, &error);
    calibration_run_close(run);
    return status;
}

TEST(a_run_without_a_listener_stores_a_profile_and_prints_nothing)
{
    int saved[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    int file = open("printed", O_WRONLY | O_CREAT, 0600);
    require(file >= 0 && saved[0] >= 0 && saved[1] >= 0, "the output cannot be captured");
    fflush(NULL);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    struct calibration_run run = brief_run();
    accsplit_status status = make_profiles(&run);
    fflush(NULL);
    dup2(saved[0], STDOUT_FILENO);
    dup2(saved[1], STDERR_FILENO);
    assert_ok(status);
    assert_int_equal(lseek(file, 0, SEEK_END), 0);
    accsplit_model *model;
    assert_ok(accsplit_open(&(accsplit_selection){.db = "p.db"}, &model, &error));
    assert_true(model_has(model, CPU_PANEL_UPDATE) && model_has(model, CPU_BLOCK_GETRF));
    assert_true(model->correction[0].plans > 1);
    accsplit_close(model);
}

TEST(a_rank_that_is_alone_waits_for_no_other)
{
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", "1", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "2", 1);
    struct calibration_run run = brief_run();
    run.is_alone = true;
    assert_ok(make_profiles(&run));
    assert_non_null(strstr(run.path, "p.db.d/"));
    assert_int_equal(access(run.path, R_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_run_without_a_listener_stores_a_profile_and_prints_nothing),
        IN_SCRATCH(a_rank_that_is_alone_waits_for_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
