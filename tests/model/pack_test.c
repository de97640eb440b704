/* A model as bytes. */
#include "tests/support/support.h"

static accsplit_model *open_on(const char *device, char type)
{
    accsplit_model *model;
    publish_for_this_node("a.db", "it's", device, 4);
    assert_ok(accsplit_open(
        &(accsplit_selection){.db = "a.db", .profile = "it's", .threads = 5, .type = type}, &model,
        &error));
    return model;
}

static unsigned char *packed(const accsplit_model *model, size_t *count)
{
    *count = accsplit_pack(model, NULL, 0);
    unsigned char *bytes = calloc(*count + 1, 1);
    require(bytes, "out of memory");
    assert_int_equal(accsplit_pack(model, bytes, *count - 1), *count);
    assert_int_equal(bytes[0], 0);
    assert_int_equal(accsplit_pack(model, bytes, *count), *count);
    return bytes;
}

static void assert_survives(accsplit_model *model)
{
    size_t count;
    accsplit_model *copy;
    assert_ok(variant_read("Tile8", model->choices.variant[0][1], &error));
    unsigned char *bytes = packed(model, &count);
    assert_ok(accsplit_unpack(bytes, count, &copy, &error));
    assert_memory_equal(copy, model, sizeof *model);
    free(bytes);
    accsplit_close(copy);
    accsplit_close(model);
}

TEST(an_unpacked_model_is_the_same_in_every_byte)
{
    assert_survives(open_on("cuda:0", 'd'));
    assert_survives(open_on("none", 's'));
    assert_int_equal(accsplit_pack(NULL, NULL, 0), 0);
}

static void assert_refused(const void *bytes, size_t count, const char *words)
{
    accsplit_model *model;
    assert_fails(accsplit_unpack(bytes, count, &model, &error), ACCSPLIT_DAMAGED, words);
    assert_null(model);
}

TEST(damage_is_refused)
{
    size_t count;
    accsplit_model *model = open_on("cuda:0", 'd');
    unsigned char *bytes = packed(model, &count);
    for (size_t at = 0; at < count; at += at < 64 || at + 1010 > count ? 1 : 997) {
        bytes[at] ^= 1 << at % 8;
        assert_refused(bytes, count, at >= 8 && at < 16 ? "another version" : "damaged");
        bytes[at] ^= 1 << at % 8;
        assert_refused(bytes, at, "damaged");
    }
    assert_refused(bytes, count + 1, "length");
    free(bytes);
    accsplit_close(model);
}

TEST(wrong_values_under_a_right_checksum_are_refused_or_harmless)
{
    size_t count;
    int refused = 0;
    accsplit_model *model = open_on("cuda:0", 'd');
    unsigned char *bytes = packed(model, &count);
    accsplit_close(model);
    for (size_t at = 24; at < 2000; at++) {
        bytes[at] ^= 0xff;
        uint64_t sum = checksum(bytes, count - sizeof sum);
        memcpy(bytes + count - sizeof sum, &sum, sizeof sum);
        if (accsplit_unpack(bytes, count, &model, &error))
            refused++;
        else
            assert_between(accsplit_cpu_seconds(model, 1, 1, 1), 1e-15, ACCSPLIT_NEVER);
        accsplit_close(model);
        bytes[at] ^= 0xff;
    }
    assert_between(refused, 50, 1900);
    free(bytes);
}

/* A record is a name in 44 bytes, a length and a value. The header ends with the whole length. */
TEST(a_later_releases_records_are_skipped)
{
    enum { HEADER = 24 };
    const struct {
        char name[44];
        uint32_t bytes;
        double value[5];
    } later[] = {{"acc_fused_update", 40, {7, 0, 0, 0, 0}}, {"acc_fused_update.table", 40, {1}}};
    size_t count;
    accsplit_model *copy;
    accsplit_model *model = open_on("pool:3", 'd');
    unsigned char *bytes = packed(model, &count);
    uint64_t longer = count + sizeof later;
    unsigned char *grown = malloc(longer);
    require(grown, "out of memory");
    memcpy(grown, bytes, HEADER);
    memcpy(grown + HEADER - sizeof longer, &longer, sizeof longer);
    memcpy(grown + HEADER, later, sizeof later);
    memcpy(grown + HEADER + sizeof later, bytes + HEADER, count - HEADER);
    uint64_t sum = checksum(grown, longer - sizeof sum);
    memcpy(grown + longer - sizeof sum, &sum, sizeof sum);
    assert_ok(accsplit_unpack(grown, longer, &copy, &error));
    assert_memory_equal(copy, model, sizeof *model);
    assert_true(copy->traits.shares_memory && copy->traits.lanes == 3);
    free(bytes);
    free(grown);
    accsplit_close(copy);
    accsplit_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(an_unpacked_model_is_the_same_in_every_byte),
        IN_SCRATCH(damage_is_refused),
        IN_SCRATCH(a_later_releases_records_are_skipped),
        IN_SCRATCH(wrong_values_under_a_right_checksum_are_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
