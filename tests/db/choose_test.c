/* Which file and which profile a reader gets. */
#include "tests/support/support.h"

static accsplit_model *model;

static accsplit_status open_with(accsplit_selection selection)
{
    accsplit_close(model);
    return accsplit_open(&selection, &model, &error);
}

#define assert_chooses(name, ...)                                                                  \
    do {                                                                                           \
        assert_ok(open_with((accsplit_selection){__VA_ARGS__}));                                   \
        assert_string_equal(accsplit_describe(model, ACCSPLIT_FIELD_PROFILE), name);               \
    } while (0)

static const char *mismatch(void)
{
    return accsplit_describe(model, ACCSPLIT_FIELD_MISMATCH);
}

TEST(the_nearest_in_threads_wins_and_then_the_newest)
{
    publish_for_this_node("a.db", "old-8", "cuda:0", 8);
    publish_for_this_node("a.db", "new-8", "cuda:0", 8);
    publish_for_this_node("a.db", "32", "cuda:0", 32);
    assert_chooses("new-8", .db = "a.db", .threads = 8);
    assert_string_equal(mismatch(), "");
    assert_chooses("32", .db = "a.db", .threads = 20);
    assert_string_equal(mismatch(), "it is for 32 threads, not 20");
    setenv("OMP_NUM_THREADS", "30,1", 1);
    assert_chooses("32", .db = "a.db");
    setenv("ACCSPLIT_PROFILE", "old-8", 1);
    assert_chooses("old-8", .db = "a.db");
    assert_chooses("32", .db = "a.db", .profile = "32");
    assert_fails(open_with((accsplit_selection){.db = "a.db", .profile = "x"}), ACCSPLIT_NO_PROFILE,
                 "'new-8'");
}

TEST(a_gpu_is_preferred_and_a_pool_must_be_asked_for)
{
    publish_for_this_node("a.db", "pool", "pool:1", 2);
    assert_fails(open_with((accsplit_selection){.db = "a.db"}), ACCSPLIT_NO_PROFILE, "--device");
    publish_for_this_node("a.db", "gpu1", "cuda:1", 2);
    publish_for_this_node("a.db", "gpu0", "cuda:0", 2);
    publish_for_this_node("a.db", "host", "none", 2);
    assert_chooses("gpu0", .db = "a.db", .threads = 2);
    assert_chooses("gpu1", .db = "a.db", .threads = 2, .device = "cuda:1");
    assert_chooses("gpu0", .db = "a.db", .threads = 2, .device = "cuda:3");
    assert_string_equal(mismatch(), "");
    assert_chooses("pool", .db = "a.db", .device = "pool:1");
    assert_chooses("host", .db = "a.db", .device = "none");
    assert_string_equal(accsplit_describe(model, ACCSPLIT_FIELD_NO_DEVICE), "the test has none");
    assert_fails(open_with((accsplit_selection){.db = "a.db", .type = 'z'}), ACCSPLIT_NO_KERNEL,
                 "--types z");
}

static void assert_is_gone(const char *name)
{
    assert_fails(open_with((accsplit_selection){.db = "a.db", .profile = name}),
                 ACCSPLIT_NO_PROFILE, name);
}

TEST(a_provisional_profile_serves_only_until_there_is_a_better_one)
{
    publish_from_source("a.db", "pool", "pool:1", 2, PROVISIONAL);
    publish_from_source("a.db", "two", "none", 2, PROVISIONAL);
    assert_chooses("two", .db = "a.db", .threads = 8);
    publish_from_source("a.db", "eight", "none", 8, PROVISIONAL);
    assert_is_gone("two");
    publish_from_source("a.db", "four", "none", 4, PROVISIONAL);
    assert_chooses("eight", .db = "a.db", .threads = 8);
    publish_for_this_node("a.db", "import", IMPORTED, 4);
    assert_chooses("import", .db = "a.db", .threads = 8);

    publish_for_this_node("a.db", "calibrated", "none", 1);
    assert_is_gone("eight");
    assert_is_gone("four");
    assert_chooses("pool", .db = "a.db", .device = "pool:1");
    publish_from_source("a.db", "same", "none", 1, PROVISIONAL);
    publish_from_source("a.db", "nearer", "cuda:0", 8, PROVISIONAL);
    assert_chooses("calibrated", .db = "a.db", .threads = 8);
    assert_chooses("nearer", .db = "a.db", .profile = "nearer");
}

TEST(a_lone_import_serves_any_node_but_a_calibration_only_its_own)
{
    publish_for_this_node("import.db", "import", IMPORTED, 4);
    assert_chooses("import", .db = "import.db");
    publish_for_this_node("import.db", "second", IMPORTED, 4);
    assert_fails(open_with((accsplit_selection){.db = "import.db"}), ACCSPLIT_NO_PROFILE,
                 "--profile");

    publish_for_this_node("a.db", "here", "cuda:0", 4);
    write_file("arm/proc/cpuinfo", "CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n");
    setenv("ACCSPLIT_NODE_ROOT", "arm", 1);
    assert_fails(open_with((accsplit_selection){.db = "a.db"}), ACCSPLIT_NO_PROFILE,
                 "no profile for this node");
    assert_chooses("here", .db = "a.db", .profile = "here");
    assert_non_null(strstr(mismatch(), "other hardware"));
}

TEST(files_are_tried_in_order)
{
    assert_fails(open_with((accsplit_selection){0}), ACCSPLIT_NO_PROFILE,
                 "accsplit/profiles.db does not exist");
    publish_for_this_node(".local/share/accsplit/profiles.db", "users-import", IMPORTED, 2);
    assert_chooses("users-import", 0);
    publish_for_this_node("site.db", "sites", "cuda:0", 2);
    publish_from_source(".local/share/accsplit/profiles.db", "hurried", "cuda:0", 2, PROVISIONAL);
    assert_chooses("sites", 0);
    publish_for_this_node(".local/share/accsplit/profiles.db", "users", "cuda:0", 2);
    assert_chooses("users", 0);
    setenv("ACCSPLIT_DB", "named.db", 1);
    assert_fails(open_with((accsplit_selection){0}), ACCSPLIT_NO_PROFILE, "named.db");

    struct node node;
    char own[PATH_MAX];
    node_identify("", &node);
    TEXT_SET(own, "named.db.d/%s.db", node.host);
    publish_for_this_node(own, "own", "cuda:0", 2);
    publish_for_this_node("named.db.d/another-host.db", "another", "cuda:0", 2);
    assert_chooses("own", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_nearest_in_threads_wins_and_then_the_newest),
        IN_SCRATCH(a_gpu_is_preferred_and_a_pool_must_be_asked_for),
        IN_SCRATCH(a_provisional_profile_serves_only_until_there_is_a_better_one),
        IN_SCRATCH(a_lone_import_serves_any_node_but_a_calibration_only_its_own),
        IN_SCRATCH(files_are_tried_in_order),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    accsplit_close(model);
    return failed;
}
