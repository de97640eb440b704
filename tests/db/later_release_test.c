/* A profile from a made-up next release opens, and nothing of it is lost. */
#include "db/choose.h"
#include "db/merge.h"
#include "formats/sample_csv.h"
#include "tests/support/support.h"
#include "tools/cli/sample_table.h"

#define LATER_TRAITS "gpu+has_fp4+lanes=200"

static void publish_samples(const char *path, const char *name, const struct samples *samples,
                            const char *replaces)
{
    struct publication publication = {.profile.device = IMPORTED, .samples = samples};
    TEXT_SET(publication.profile.name, "%s", name);
    TEXT_SET(publication.replaces, "%s", replaces);
    assert_ok(profile_publish(path, &publication, &error));
}

static const char *const additions[] = {
    "INSERT INTO fitted VALUES (1, 'd', 'model.fusion', 1, x'0000803f')",
    ("INSERT INTO fitted_kernel VALUES (1, 'd', 'acc_fused', 1, NULL, NULL, NULL);"
     "INSERT INTO fitted VALUES (1, 'd', 'acc_fused.table', 1, x'0000803f');"
     "INSERT INTO fitted_variant VALUES (1, 'd', 'acc_fused_trial', 0, 'all', 'wide')"),
    "UPDATE profile SET types = 'dh'; INSERT INTO fitted VALUES (1, 'h', 'model.start', 1, x'00')",
    ("CREATE TABLE fitted_power (profile_id INTEGER NOT NULL REFERENCES profile ON DELETE CASCADE, "
     "watts REAL); INSERT INTO fitted_power VALUES (1, 700)")};

static void add_to(const char *path, const char *sql)
{
    struct edit edit;
    edit_begin(&edit, path, NULL);
    db_script(&edit.db, sql);
    assert_ok(edit_commit(&edit, &error));
}

static void publish_plain(const char *path, bool with_later_samples)
{
    const struct sample cells = {.type = 'd', .shape = {.m = 9, .n = 8}, .seconds = 0.5};
    struct sample half = {.type = 'h', .shape = {.m = 9, .n = 8, .k = 7}, .seconds = 0.25};
    struct samples samples = {.traits = {LATER_TRAITS}};
    if (with_later_samples)
        assert_ok(samples_add_stored(&samples, "acc_fused", &cells, &error));
    add_exact_samples(&samples, &fast_link, 'd', 10);
    if (with_later_samples) {
        assert_ok(samples_add_stored(&samples, "acc_gemm", &half, &error));
        half.type = 'd';
        TEXT_SET(half.variant, "merged_twice");
        assert_ok(samples_add_stored(&samples, "acc_gemm", &half, &error));
    }
    publish_samples(path, "next", &samples, "");
    samples_free(&samples);
}

static void publish_later(const char *path)
{
    publish_plain(path, true);
    for (int i = 0; i < COUNT(additions); i++)
        add_to(path, additions[i]);
}

static void assert_all_is_there(const char *path)
{
    struct db db;
    assert_ok(db_open(&db, path));
    int64_t id = profile_find(&db, "next");
    assert_int_equal(
        db_run(&db,
               "SELECT (SELECT count(*) FROM fitted WHERE profile_id = ?1 AND (part GLOB '*fus*' "
               "OR type = 'h')) + (SELECT count(*) FROM sample WHERE profile_id = ?1 AND (kernel = "
               "'acc_fused' OR type = 'h' OR variant = 'merged_twice')) + (SELECT watts FROM "
               "fitted_power WHERE profile_id = ?1) + (SELECT types = 'dh' FROM profile WHERE id = "
               "?1) + (SELECT count(*) FROM variants WHERE variant = 'wide')",
               "l", id),
        3 + 3 + 700 + 1 + 1);
    assert_string_equal(profile_read_traits(&db, id).text, LATER_TRAITS);
    assert_ok(db_close(&db, &error));
}

TEST(it_gives_the_answers_of_its_known_parts)
{
    accsplit_model *later;
    accsplit_model *plain;
    publish_later("a.db");
    publish_plain("b.db", false);
    assert_ok(accsplit_open(&(accsplit_selection){.db = "a.db"}, &later, &error));
    assert_ok(accsplit_open(&(accsplit_selection){.db = "b.db"}, &plain, &error));
    TEXT_SET(plain->text[ACCSPLIT_FIELD_FILE], "a.db");
    assert_memory_equal(later, plain, sizeof *plain);
    assert_true(later->traits.is_gpu && later->traits.lanes == 200);
    accsplit_close(later);
    accsplit_close(plain);
}

TEST(writing_beside_it_and_merging_lose_nothing)
{
    struct merge merge;
    publish_later("a.db");
    publish_for_this_node("a.db", "today", "none", 2);
    assert_all_is_there("a.db");
    publish_for_this_node("site.db", "other", "none", 2);
    merge_begin(&merge, "site.db", NULL);
    merge_add(&merge, "a.db");
    assert_ok(merge_end(&merge, true, &error));
    assert_all_is_there("site.db");
}

static void read_next(const char *path, struct profile *profile, struct samples *samples)
{
    struct db db;
    assert_ok(db_open(&db, path));
    profile_read(&db, profile_find(&db, "next"), profile);
    profile_read_samples(&db, profile->id, samples);
    assert_ok(db_close(&db, &error));
}

static char *exported(const char *path, const char *csv)
{
    struct profile profile;
    struct samples samples = {0};
    size_t bytes;
    read_next(path, &profile, &samples);
    FILE *file = fopen(csv, "we");
    require(file, "cannot write");
    assert_ok(print_samples(file, FORMAT_CSV, &samples, &error));
    fclose(file);
    samples_free(&samples);
    return read_file(csv, &bytes);
}

TEST(export_and_import_keep_every_row_in_its_place)
{
    struct samples samples = {0};
    publish_later("a.db");
    char *first = exported("a.db", "a.csv");
    assert_non_null(strstr(first, "device_traits\nacc_fused,d,,9,8,,,,0.5,,,,,,,," LATER_TRAITS));
    assert_non_null(strstr(first, "\nacc_gemm,h,,9,8,7,,,0.25,"));
    assert_non_null(strstr(first, ",merged_twice,"));
    assert_ok(samples_read("a.csv", &samples, &error));
    publish_samples("b.db", "next", &samples, "");
    char *second = exported("b.db", "b.csv");
    assert_string_equal(first, second);
    samples_free(&samples);
    free(first);
    free(second);
}

TEST(refining_keeps_a_profile_that_could_not_be_fitted_again)
{
    for (int i = 0; i <= COUNT(additions); i++) {
        struct profile profile;
        struct samples samples = {0};
        struct db db;
        remove("a.db");
        publish_plain("a.db", true);
        if (i < COUNT(additions))
            add_to("a.db", additions[i]);
        read_next("a.db", &profile, &samples);
        publish_samples("a.db", "next", &samples, profile.uid);
        samples_free(&samples);
        assert_ok(db_open(&db, "a.db"));
        assert_int_equal(db_run(&db, "SELECT count(*) FROM samples WHERE kernel = 'acc_fused'", ""),
                         i < COUNT(additions) ? 2 : 1);
        assert_ok(db_close(&db, &error));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(it_gives_the_answers_of_its_known_parts),
        IN_SCRATCH(writing_beside_it_and_merging_lose_nothing),
        IN_SCRATCH(export_and_import_keep_every_row_in_its_place),
        IN_SCRATCH(refining_keeps_a_profile_that_could_not_be_fitted_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
