/* A damaged file or packed model gives an error or a valid model, and never anything between. */
#include "tests/robust/rounds.h"

static void assert_error_or_valid(accsplit_status status, accsplit_model *model, uint64_t *random,
                                  int *refused)
{
    *refused += status != ACCSPLIT_OK;
    if (status) {
        assert_null(model);
        assert_true(*error.message);
        return;
    }
    for (int i = 0; i < 8; i++) {
        struct random_update drawn;
        accsplit_split split;
        random_update(random, 300, &drawn);
        status =
            accsplit_split_tuned(model, &drawn.update, &(accsplit_options){.mode = i % 2}, &split);
        assert_true(status == ACCSPLIT_OK || status == ACCSPLIT_NO_KERNEL);
        assert_between(split.acc_blocks, 0, drawn.update.u.count);
        assert_between(split.seconds, 0, 1e20);
        assert_between(accsplit_acc_seconds(model, 100 * i + 1, 50, 7), 1e-20, ACCSPLIT_NEVER);
    }
    accsplit_close(model);
}

/* Cuts it short, or flips a few bits. Half the flips are near the start, where the structure is. */
static size_t damage(char *bytes, size_t count, uint64_t *random)
{
    if (random_below(random, 8) == 0)
        return (size_t)random_below(random, (int)count);
    for (int flips = 1 + random_below(random, 4); flips > 0; flips--)
        bytes[random_below(random, random_below(random, 2) ? (int)count : (int)count / 8)] ^=
            (char)(1 << random_below(random, 8));
    return count;
}

TEST(a_damaged_database)
{
    size_t count;
    uint64_t random = 1;
    int refused = 0;
    publish_for_this_node("good.db", "a", "cuda:0", 4);
    for (int round = 0; round < rounds(600); round++) {
        char *bytes = read_file("good.db", &count);
        FILE *file = fopen("bad.db", "w");
        fwrite(bytes, 1, damage(bytes, count, &random), file);
        fclose(file);
        free(bytes);
        accsplit_model *model;
        accsplit_status status =
            accsplit_open(&(accsplit_selection){.db = "bad.db"}, &model, &error);
        assert_error_or_valid(status, model, &random, &refused);
    }
    assert_between(refused, rounds(100), rounds(590));
}

TEST(a_damaged_packed_model)
{
    accsplit_model *good;
    uint64_t random = 2;
    int refused = 0;
    publish_for_this_node("good.db", "a", "cuda:0", 4);
    assert_ok(accsplit_open(&(accsplit_selection){.db = "good.db"}, &good, &error));
    size_t count = accsplit_pack(good, NULL, 0);
    char *bytes = malloc(count);
    for (int round = 0; round < rounds(300); round++) {
        accsplit_model *model;
        accsplit_pack(good, bytes, count);
        accsplit_status status =
            accsplit_unpack(bytes, damage(bytes, count, &random), &model, &error);
        assert_error_or_valid(status, model, &random, &refused);
    }
    assert_between(refused, rounds(299), rounds(300));
    free(bytes);
    accsplit_close(good);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_damaged_database),
        IN_SCRATCH(a_damaged_packed_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
