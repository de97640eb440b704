/* Tables have units and fit a terminal; CSV and JSON keep their raw numbers. */
#include "formats/message.h"
#include "tests/support/support.h"
#include "tools/cli/table_writer.h"

/* Prints one row: a text, and then the numbers. The caller frees the result. */
static char *printed(enum format format, const char *columns, const char *text,
                     const double *numbers)
{
    char *output = NULL;
    size_t bytes;
    FILE *stream = open_memstream(&output, &bytes);
    struct table_writer table;
    table_begin(&table, stream, format, columns);
    write_text(&table, text);
    for (const char *comma = columns; (comma = strchr(comma + 1, ','));)
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): there is a number for each comma */
        write_real(&table, *numbers++);
    assert_ok(table_end(&table, &error));
    fclose(stream);
    return output;
}

static void expect(char *output, const char *expected)
{
    assert_string_equal(output, expected);
    free(output);
}

TEST(only_a_table_gives_numbers_their_units)
{
    const char *columns = "name,device_bytes,seconds,regret,speedup,m";
    const double numbers[] = {314572800, 4.2e-5, 0.049, 1.93, 4096};
    expect(printed(FORMAT_TABLE, columns, "a", numbers),
           "name  device_bytes  seconds  regret  speedup     m\n"
           "a           315 MB    42 µs    4.9%     1.9×  4096\n");
    expect(printed(FORMAT_CSV, columns, "a", numbers),
           "name,device_bytes,seconds,regret,speedup,m\na,314572800,4.2e-05,0.049,1.93,4096\n");
}

TEST(rounding_up_moves_to_the_next_unit)
{
    assert_string_equal(seconds_in_words(0.9996).text, "1 s");
    assert_string_equal(seconds_in_words(12345.6).text, "12346 s");
    assert_string_equal(bytes_in_words(999700).text, "1 MB");
    assert_string_equal(share_in_words(-1e-5).text, "0.0%");
}

TEST(a_wide_table_loses_nothing_within_120_columns)
{
    char columns[1024] = "name";
    char text[1024] = "";
    double numbers[20];
    for (int i = 0; i < COUNT(numbers); i++) {
        TEXT_ADD(columns, ",a_long_column_name_%d", i);
        TEXT_ADD(text, "wörd%d. ", i);
        numbers[i] = 7000 + i;
    }
    char *output = printed(FORMAT_TABLE, columns, text, numbers);
    for (int i = 0; i < COUNT(numbers); i++) {
        TEXT_SET(text, "wörd%d.", i);
        assert_non_null(strstr(output, text));
        TEXT_SET(text, " %d", 7000 + i);
        assert_non_null(strstr(output, text));
    }
    for (char *rest = output, *line; (line = strsep(&rest, "\n"));)
        assert_in_range(put_plain(NULL, line), 0, LINE_COLUMNS);
    free(output);
}

TEST(bytes_that_are_not_utf8_are_spelt_out)
{
    expect(printed(FORMAT_JSON, "name", "caf\xe9 é \xed\xa0\x80", (double[1]){0}),
           "[\n{\"name\": \"caf\\\\xe9 é \\\\xed\\\\xa0\\\\x80\"}\n]\n");
    expect(printed(FORMAT_TABLE, "name", "é\xc3", (double[1]){0}), "name\né\\xc3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_table_gives_numbers_their_units),
        cmocka_unit_test(rounding_up_moves_to_the_next_unit),
        cmocka_unit_test(a_wide_table_loses_nothing_within_120_columns),
        cmocka_unit_test(bytes_that_are_not_utf8_are_spelt_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
