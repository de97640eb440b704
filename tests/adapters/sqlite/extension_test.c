/* The SQL functions against the library. */
#include "tests/support/support.h"

static struct db db;

static void connect_to(const char *path)
{
    db_close(&db, NULL);
    db = (struct db){0};
    assert_int_equal(sqlite3_open(path, &db.handle), SQLITE_OK);
    sqlite3_enable_load_extension(db.handle, 1);
    for (int times = 0; times < 2; times++) /* the second replaces the first's functions */
        assert_int_equal(sqlite3_load_extension(db.handle, EXTENSION, NULL, NULL), SQLITE_OK);
}

/* NaN for NULL. */
static double value_of(const char *call, int m, int n, int k)
{
    char sql[256];
    double value = NAN;
    TEXT_SET(sql, "SELECT %s FROM (SELECT ? AS m, ? AS n, ? AS k)", call);
    sqlite3_stmt *row = db_query(&db, sql, "iii", m, n, k);
    while (db_row(&db, row))
        if (sqlite3_column_type(row, 0) != SQLITE_NULL)
            value = sqlite3_column_double(row, 0);
    assert_ok(db_status(&db, &error));
    return value;
}

#define assert_gives(call, expected) assert_true(value_of(call, m, n, k) == (expected))

static accsplit_model *model_of(const char *name, char type)
{
    accsplit_model *model;
    assert_ok(accsplit_open(&(accsplit_selection){.db = "a.db", .profile = name, .type = type},
                            &model, &error));
    return model;
}

TEST(the_answers_are_exactly_those_of_the_library)
{
    publish_for_this_node("a.db", "it's wide", "cuda:0", 4096);
    publish_for_this_node("a.db", "near", "cuda:0", 2);
    setenv("OMP_NUM_THREADS", "2", 1);
    accsplit_model *near = model_of("near", 'd');
    accsplit_model *wide = model_of("it's wide", 'd');
    accsplit_model *single = model_of("near", 's');
    uint64_t random = 1;
    connect_to("a.db");
    for (int i = 0; i < 200; i++) {
        int m = random_size(&random, 1, INT_MAX / 2) - 1;
        int n = random_size(&random, 1, 100000);
        int k = random_size(&random, 1, 2000);
        size_t bytes = (size_t)m * (size_t)n;
        assert_gives("estimate_cpu_time(m, n, k)", accsplit_cpu_seconds(near, m, n, k));
        assert_gives("estimate_cpu_time(m, n, k, 'it''s wide')",
                     accsplit_cpu_seconds(wide, m, n, k));
        assert_gives("estimate_cpu_time(m, n, k, NULL, 's')",
                     accsplit_cpu_seconds(single, m, n, k));
        assert_gives("estimate_acc_time('' || m, 1.0 * n, k)", accsplit_acc_seconds(near, m, n, k));
        assert_gives("estimate_acc_gemm_time(m, n, k)", accsplit_acc_gemm_seconds(near, m, n, k));
        assert_gives("estimate_acc_scatter_time(m, n, k)",
                     accsplit_acc_scatter_seconds(near, m, n));
        assert_gives("acc_data_send_time(m * n)", accsplit_send_seconds(near, bytes));
        assert_gives("acc_data_receive_time(m * n)", accsplit_receive_seconds(near, bytes));
        assert_gives("get_acc_async_cost()", accsplit_async_seconds(near));
    }
    accsplit_close(near);
    accsplit_close(wide);
    accsplit_close(single);
}

static void assert_error(const char *sql, const char *words)
{
    assert_int_equal(sqlite3_exec(db.handle, sql, NULL, NULL, NULL), SQLITE_ERROR);
    require(strstr(sqlite3_errmsg(db.handle), words), "%s", sqlite3_errmsg(db.handle));
}

TEST(another_database_uses_the_default_file_and_bad_arguments_are_errors)
{
    connect_to("shapes.db");
    db_script(&db, "CREATE TABLE profile (m, n, k)");
    assert_error("SELECT estimate_cpu_time(1, 1, 1)", "accsplit calibrate");
    publish_for_this_node("a.db", "host", "none", 2);
    setenv("ACCSPLIT_DB", "a.db", 1);
    assert_true(value_of("estimate_acc_time(m, n, k)", 1, 1, 1) == ACCSPLIT_NEVER);
    assert_true(isnan(value_of("estimate_cpu_time(m, NULL, k)", 1, 1, 1)));
    assert_error("SELECT estimate_cpu_time(1, 1, 1, 'absent')", "no profile named 'absent'");
    assert_error("SELECT estimate_cpu_time(1, 1, 1, NULL, 'double')", "s, d, c or z");
    assert_error("SELECT estimate_cpu_time(1, -1, 1)", "whole number");
    assert_error("SELECT estimate_cpu_time(1, 1.5, 1)", "whole number");
    assert_error("SELECT estimate_cpu_time(1, 1, 1 << 32)", "whole number");
    assert_error("SELECT acc_data_send_time('many')", "whole number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_answers_are_exactly_those_of_the_library),
        IN_SCRATCH(another_database_uses_the_default_file_and_bad_arguments_are_errors),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    db_close(&db, NULL);
    return failed;
}
