/* Publishing: whole or not at all, and never by changing the file that readers have. */
#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "db/choose.h"
#include "tests/support/support.h"

static void run_sql(const char *path, const char *sql)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static int64_t count_of(const char *path, const char *sql)
{
    struct db db;
    db_open(&db, path);
    int64_t count = db_run(&db, sql, "");
    assert_ok(db_close(&db, &error));
    return count;
}

static accsplit_status publish_one_sample(const char *path)
{
    struct sample sample = {.kernel = H2D, .shape.bytes = 8, .seconds = 1e-6};
    struct publication publication = {.profile.device = IMPORTED,
                                      .samples = &(struct samples){.items = &sample, .count = 1}};
    return profile_publish(path, &publication, &error);
}

TEST(a_stored_model_answers_exactly_as_the_fitted_one)
{
    struct simulation costs = fast_link;
    struct samples samples;
    accsplit_model *fitted = calibrated_model(&costs, 1, &samples);
    const char *path = "odd ?#%20 'name'.db";
    assert_ok(profile_publish(
        path, &(struct publication){.profile.device = IMPORTED, .samples = &samples}, &error));
    accsplit_model *loaded;
    assert_ok(accsplit_open(&(accsplit_selection){.db = path}, &loaded, &error));
    assert_memory_equal(loaded->mode, fitted->mode, sizeof fitted->mode);
    assert_memory_equal(loaded->pair, fitted->pair, sizeof fitted->pair);
    assert_memory_equal(&loaded->choices, &fitted->choices, sizeof fitted->choices);

    struct db db;
    struct samples stored = {0};
    db_open(&db, path);
    profile_read_samples(&db, 1, &stored);
    assert_ok(db_close(&db, &error));
    assert_int_equal(stored.count, samples.count);
    for (size_t i = 0; i < samples.count; i++) {
        const struct sample *a = &samples.items[i];
        const struct sample *b = &stored.items[i];
        accsplit_estimate estimates[2];
        assert_true(a->kernel == b->kernel && a->seconds == b->seconds && a->spread == b->spread &&
                    a->acc_cols == b->acc_cols && strcmp(a->variant, b->variant) == 0 &&
                    a->threads == b->threads);
        if (a->kernel >= TABLE_KERNELS)
            continue;
        assert_ok(accsplit_estimate_kernel(fitted, kernel_name(a->kernel), &a->shape, &estimates[0],
                                           &error));
        assert_ok(accsplit_estimate_kernel(loaded, kernel_name(b->kernel), &b->shape, &estimates[1],
                                           &error));
        assert_true(estimates[0].seconds == estimates[1].seconds &&
                    estimates[0].high == estimates[1].high);
    }
    samples_free(&samples);
    samples_free(&stored);
    accsplit_close(fitted);
    accsplit_close(loaded);
}

TEST(a_reused_name_keeps_the_earlier_profile)
{
    publish_for_this_node("a.db", "x'; DROP TABLE profile; --", "none", 2);
    publish_for_this_node("a.db", "x'; DROP TABLE profile; --", "none", 4);
    assert_int_equal(count_of("a.db", "SELECT threads FROM profiles WHERE profile LIKE '%--'"), 4);
    assert_int_equal(count_of("a.db", "SELECT threads FROM profiles WHERE profile LIKE '%--~1'"),
                     2);
}

TEST(a_writer_follows_links_keeps_the_mode_and_leaves_readers_their_file)
{
    assert_int_equal(symlink("store/real.db", "link.db"), 0);
    assert_ok(publish_one_sample("link.db"));
    assert_int_equal(chmod("store/real.db", 0640), 0);
    struct db reader;
    assert_ok(db_open(&reader, "link.db"));
    assert_ok(publish_one_sample("link.db"));
    assert_int_equal(db_run(&reader, "SELECT count(*) FROM profiles", ""), 1);
    assert_ok(db_close(&reader, &error));

    struct stat facts;
    assert_true(lstat("link.db", &facts) == 0 && S_ISLNK(facts.st_mode));
    assert_true(stat("store/real.db", &facts) == 0 && (facts.st_mode & 0777) == 0640);
    assert_int_equal(count_of("store/real.db", "SELECT count(*) FROM profiles"), 2);
    assert_int_not_equal(access("store/real.db.new", F_OK), 0);
}

static void assert_refused_and_untouched(const char *path, const char *words)
{
    size_t bytes[2];
    accsplit_model *model;
    char *before = read_file(path, &bytes[0]);
    assert_fails(accsplit_open(&(accsplit_selection){.db = path}, &model, &error), ACCSPLIT_DAMAGED,
                 words);
    assert_fails(publish_one_sample(path), ACCSPLIT_DAMAGED, words);
    assert_non_null(strstr(error.message, path));
    char *after = read_file(path, &bytes[1]);
    assert_int_equal(bytes[0], bytes[1]);
    assert_memory_equal(before, after, bytes[0]);
    free(before);
    free(after);
}

TEST(foreign_newer_and_damaged_files_are_refused_and_left_alone)
{
    write_file("notes.txt", "These are somebody's notes, and not a database at all.\n");
    assert_refused_and_untouched("notes.txt", "not an SQLite database");
    assert_int_not_equal(access("notes.txt.lock", F_OK), 0);
    run_sql("other.db", "CREATE TABLE profile (name)");
    assert_refused_and_untouched("other.db", "not an accsplit database");
    publish_for_this_node("newer.db", "a", IMPORTED, 2);
    run_sql("newer.db", "PRAGMA user_version = 99");
    assert_refused_and_untouched("newer.db", "version 99");
    publish_for_this_node("cut.db", "a", IMPORTED, 2);
    assert_int_equal(truncate("cut.db", 50000), 0);
    assert_refused_and_untouched("cut.db", "is damaged");
}

TEST(edited_tables_are_found_out)
{
    const char *edits[] = {
        "UPDATE fitted SET floats = zeroblob(length(floats)) WHERE length(floats)",
        "DELETE FROM fitted WHERE part = 'resident.pair'",
        "UPDATE fitted SET floats = substr(floats, 5) WHERE length(floats)",
        "UPDATE fitted_kernel SET kernel = 'x' || kernel",
        "UPDATE profile SET threads = 0",
        "DROP TABLE fitted"};
    for (int i = 0; i < COUNT(edits); i++) {
        accsplit_model *model;
        unlink("a.db");
        publish_for_this_node("a.db", "a", IMPORTED, 2);
        run_sql("a.db", edits[i]);
        assert_fails(accsplit_open(&(accsplit_selection){.db = "a.db"}, &model, &error),
                     ACCSPLIT_DAMAGED, "a.db is damaged");
        assert_null(model);
    }
}

static int lock_failure;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int flock(int file, int operation)
{
    errno = lock_failure;
    return lock_failure ? -1 : (int)syscall(SYS_flock, file, operation);
}

TEST(without_file_locks_only_a_nodes_own_file_is_written)
{
    lock_failure = ENOSYS;
    assert_ok(publish_one_sample("a.db.d/node7.db"));
    assert_fails(publish_one_sample("a.db"), ACCSPLIT_IO, "cannot lock a.db.lock");
    lock_failure = 0;
    assert_int_equal(count_of("a.db.d/node7.db", "SELECT count(*) FROM profiles"), 1);
}

TEST(whoever_may_write_the_folder_may_write_the_lock_as_nfs_needs)
{
    const mode_t modes[][2] = {{0755, 0600}, {0775, 0664}, {01777, 0666}};
    mode_t mask = umask(077);
    for (int i = 0; i < COUNT(modes); i++) {
        struct stat lock;
        unlink("a.db.lock");
        assert_int_equal(chmod(".", modes[i][0]), 0);
        assert_ok(publish_one_sample("a.db"));
        assert_int_equal(stat("a.db.lock", &lock), 0);
        assert_int_equal(lock.st_mode & 0777, modes[i][1]);
    }
    umask(mask);
    lock_failure = EBADF; /* what NFS gives for an earlier lock file that can only be read */
    assert_fails(publish_one_sample("a.db"), ACCSPLIT_IO, "have its owner make it writable");
    lock_failure = 0;
}

TEST(a_failure_halfway_publishes_nothing)
{
    assert_ok(publish_one_sample("a.db"));
    run_sql("a.db", "CREATE TRIGGER t BEFORE INSERT ON fitted BEGIN SELECT raise(FAIL, 'no'); END");
    assert_int_not_equal(publish_one_sample("a.db"), ACCSPLIT_OK);
    assert_int_equal(count_of("a.db", "SELECT count(*) FROM profile"), 1);
    assert_int_equal(count_of("a.db", "SELECT count(*) FROM sample"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_stored_model_answers_exactly_as_the_fitted_one),
        IN_SCRATCH(a_reused_name_keeps_the_earlier_profile),
        IN_SCRATCH(a_writer_follows_links_keeps_the_mode_and_leaves_readers_their_file),
        IN_SCRATCH(foreign_newer_and_damaged_files_are_refused_and_left_alone),
        IN_SCRATCH(edited_tables_are_found_out),
        IN_SCRATCH(without_file_locks_only_a_nodes_own_file_is_written),
        IN_SCRATCH(whoever_may_write_the_folder_may_write_the_lock_as_nfs_needs),
        IN_SCRATCH(a_failure_halfway_publishes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
