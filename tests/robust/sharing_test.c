/* Many processes on one file, and many threads on one model. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/robust/rounds.h"

enum { WRITERS = 8, READERS = 32, SAMPLES = 30, THREADS = 4 };

static bool publish(const char *name)
{
    struct sample items[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        items[i] = (struct sample){
            .kernel = H2D, .shape.bytes = 8 << i % 20, .seconds = 1e-6 * (1 + i % 20)};
    struct publication publication = {
        .profile.device = IMPORTED, .samples = &(struct samples){.items = items, .count = SAMPLES}};
    TEXT_SET(publication.profile.name, "%s", name);
    return profile_publish("a.db", &publication, &error) == ACCSPLIT_OK;
}

/* The number of profiles, or -1 if the file cannot be read or holds half of one. */
static int64_t whole_profiles(void)
{
    struct db db;
    accsplit_model *model;
    db_open(&db, "a.db");
    int64_t count = db_run(&db, "SELECT count(*) FROM profiles", "");
    bool whole = db_run(&db, "SELECT count(*) FROM samples", "") == count * SAMPLES &&
                 db_run(&db, "SELECT count(DISTINCT profile_id) FROM fitted", "") == count;
    if (db_close(&db, &error) ||
        accsplit_open(&(accsplit_selection){.db = "a.db", .profile = "first"}, &model, &error))
        return -1;
    accsplit_close(model);
    return whole ? count : -1;
}

static bool play(int role, int64_t all)
{
    for (int i = 0; role < WRITERS && i < rounds(4); i++)
        if (!publish(i % 2 ? "" : "taken by all"))
            return false;
    int64_t seen = 1;
    for (int turn = 0; role >= WRITERS && seen < all && turn < rounds(3000); turn++) {
        int64_t now = whole_profiles();
        if (now < seen)
            return false;
        seen = now;
        usleep(20000);
    }
    return true;
}

TEST(no_writer_loses_a_profile_and_no_reader_sees_half_of_one)
{
    const int64_t all = 1 + WRITERS * rounds(4);
    assert_true(publish("first"));
    for (int role = READERS + WRITERS - 1; role >= 0; role--) {
        if (fork() == 0) {
            bool played = play(role, all);
            if (!played)
                fprintf(stderr, "%s\n", error.message);
            _exit(!played);
        }
    }
    int failures = 0;
    for (int status; wait(&status) > 0;)
        failures += status != 0;
    assert_int_equal(failures, 0);
    assert_int_equal(whole_profiles(), all);
}

struct asker {
    const accsplit_model *shared;
    double sum;
};

static void *ask(void *context)
{
    struct asker *asker = context;
    accsplit_model *own = NULL;
    uint64_t random = 1;
    asker->sum = accsplit_open(&(accsplit_selection){.db = "a.db"}, &own, NULL) ? NAN : 0;
    for (int i = 0; i < rounds(2000) && own; i++) {
        struct random_update drawn;
        accsplit_split split;
        random_update(&random, 200, &drawn);
        accsplit_split_tuned(asker->shared, &drawn.update, &(accsplit_options){.mode = i % 2},
                             &split);
        asker->sum += split.seconds + accsplit_cpu_seconds(asker->shared, i, 9, 9) +
                      accsplit_send_seconds(own, (size_t)i);
    }
    accsplit_close(own);
    return NULL;
}

TEST(threads_share_a_model_and_get_the_same_answers)
{
    accsplit_model *model;
    pthread_t threads[THREADS];
    struct asker askers[THREADS];
    publish_for_this_node("a.db", "a", "cuda:0", 4);
    assert_ok(accsplit_open(&(accsplit_selection){.db = "a.db"}, &model, &error));
    for (int t = 0; t < THREADS; t++) {
        askers[t].shared = model;
        assert_int_equal(pthread_create(&threads[t], NULL, ask, &askers[t]), 0);
    }
    for (int t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        assert_true(askers[t].sum > 0 && askers[t].sum == askers[0].sum);
    }
    accsplit_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(no_writer_loses_a_profile_and_no_reader_sees_half_of_one),
        IN_SCRATCH(threads_share_a_model_and_get_the_same_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
