/* The fuzzer's seeds and what it has found: those named good-* parse, and the others are refused.
 */
#include <glob.h>

#include "tests/robust/fuzz/harness.h"
#include "tests/support/support.h"

TEST(each_kept_input_is_parsed_or_refused)
{
    char pattern[PATH_MAX];
    glob_t found;
    TEXT_SET(pattern, "%s/tests/robust/fuzz/corpus/*", environment("SOURCE"));
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        size_t count;
        char *bytes = read_file(found.gl_pathv[i], &count);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, count);
        free(bytes);
        require((fuzz_accepted > 0) == (strstr(found.gl_pathv[i], "/good-") != NULL), "%s",
                found.gl_pathv[i]);
    }
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kept_input_is_parsed_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
