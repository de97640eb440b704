/* Harwell-Boeing and Rutherford-Boeing files give the values that Fortran would read. */
#include "formats/matrix/matrix.h"
#include "tests/support/support.h"

enum { ORDER = 2 };

/* Column-major, with the real and the imaginary part side by side. */
static double dense[2 * ORDER * ORDER];

static accsplit_status parse(const char *text)
{
    struct contents contents = {.bytes = strdup(text), .count = strlen(text)};
    cholmod_common common;
    cholmod_sparse *a;
    require(contents.bytes, "out of memory");
    cholmod_l_start(&common);
    memset(dense, 0, sizeof dense);
    accsplit_status status = matrix_parse(&contents, "a.rb", &common, &a, &error);
    for (int col = 0; !status && a->ncol == ORDER && col < ORDER; col++) {
        for (int64_t i = ((int64_t *)a->p)[col]; i < ((int64_t *)a->p)[col + 1]; i++) {
            double *entry = dense + 2 * (((int64_t *)a->i)[i] + (int64_t)ORDER * col);
            int parts = a->xtype == CHOLMOD_COMPLEX ? 2 : 1;
            entry[0] = 1;
            if (a->xtype != CHOLMOD_PATTERN)
                memcpy(entry, (double *)a->x + parts * i, (size_t)parts * sizeof *entry);
        }
    }
    cholmod_l_free_sparse(&a, &common);
    cholmod_l_finish(&common);
    free(contents.bytes);
    return status;
}

static accsplit_status parse_values(const char *format, const char *lines)
{
    char text[1024];
    TEXT_SET(text, "Title\n3 1 1 1\nRUA 2 2 4 0\n(3I2) (4I1) %s\n 1 3 5\n1212\n%s\n", format,
             lines);
    return parse(text);
}

#define assert_dense(...)                                                                          \
    assert_memory_equal(dense, ((double[COUNT(dense)]){__VA_ARGS__}), sizeof dense)

TEST(every_way_to_write_the_values_gives_the_same_ones)
{
    static const char *const ways[][2] = {
        {"(4E10.3)", " 0.250E+02-0.150E+01 0.000E+00 0.125E+00"},
        {"(4E10.3)", " 0.250E 02-0.150E 01 0.000E 00 0.125E 00"},
        {"(4E12.3)", "   0.250E 02  -0.150E 01   0.000E 00   0.125E 00"},
        {"(4ES10.3)", " 2.500E+01-1.500E+00 0.000E+00 1.250E-01"},
        {"(2EN12.3E3)", " 25.000E+000 -1.500E+000\n  0.000E+000125.000E-003"},
        {"(1P,4D10.3)", " 2.500D+01-1.500d+00 0.000D+00 1.250D-01"},
        {"(1p4e10.3)", " 2.500+001-1.500+000 0.000+000 1.250-001"},
        {"(1P4F6.2)", "250.00-15.00  0.00  1.25"},
        {"(-1P,4F6.4)", "2.5000-.1500 .0000 .0125"},
        {"(4F5.3)", "25000-1500       125"},
        {"(BZ,4F6.4)", "25    -15        0  1250"},
        {"(4G7.3)", "25.    -1.5   0.     125E0"},
        {"(2(1X,F6.3),2F6.3)", " 25.000 -1.500 0.000 0.125"},
        {"( 3 F 6 . 3 )", "25.000-1.500 0.000\n\n 0.125  "},
        {"(4F6.3)", "25.000-1.500 0.000 0.125                                                "
                    "00000007"},
        /* Not in the format's columns. */
        {"(3E11.3)", " 2.500E+01 -1.500E+00 -0.000E+00\n 1.250E-01"},
        {"(4E16.8)", "25\t-1.5\n0 .125"},
        {"(4E16.8)", "25 -1.5 0\n125e-3"},
        {"(4F4.1)", "25.0 -1.50 0.0 0.125"},
        {"(2F5.1)", " 25.0 -1.5  0.0 .125"},
    };
    for (int i = 0; i < COUNT(ways); i++) {
        printf("%s %s\n", ways[i][0], ways[i][1]);
        assert_ok(parse_values(ways[i][0], ways[i][1]));
        assert_true(dense[0] == 25 && dense[2] == -1.5 && dense[4] == 0 && dense[6] == 0.125);
    }
}

TEST(each_symmetry_is_mirrored_and_rows_need_not_ascend)
{
#define LOWER(type, values) "\n3 1 1 1\n" type " 2 2 3\n(3I2)(3I2)(6F3.0)\n 1 3 4\n 2 1 2\n" values
    assert_ok(parse(LOWER("rsa", " 2. 1. 3.")));
    assert_dense(1, 0, 2, 0, 2, 0, 3, 0);
    assert_ok(parse(LOWER("RUA", " 2. 1. 3.")));
    assert_dense(1, 0, 2, 0, 0, 0, 3, 0);
    assert_ok(parse(LOWER("RZA", " 2. 0. 0.")));
    assert_dense(0, 0, 2, 0, -2, 0, 0, 0);
    assert_ok(parse(LOWER("CHA", " 2. 5. 1. 0. 3. 0.")));
    assert_dense(1, 0, 2, 5, 2, -5, 3, 0);
    assert_ok(parse(LOWER("CSA", " 2. 5. 1. 0. 3. 0.")));
    assert_dense(1, 0, 2, 5, 2, 5, 3, 0);
    assert_ok(parse("Upper\r\n2 1 1 0\r\nPSA 2 2 1 0\r\n(3I2) (3I2)\r\n 1 1 2\r\n 1\r\n"));
    assert_dense(0, 0, 1, 0, 1, 0, 0, 0);
    assert_ok(parse("With a right-hand side\n4 1 1 1 1\nIUA 2 2 2 0\n(3I2) (3I2) (2I2) (2I2)\n"
                    "F 1 0\n 1 2 3\n 1 2\n 7-8\n 9 9\n"));
    assert_dense(7, 0, 0, 0, 0, 0, -8, 0);
}

TEST(a_fault_is_named_with_its_line)
{
#define FILE_OF(sizes, numbers) "Title\n2 1 1 0\n" sizes "\n(3I2) (4I2)\n" numbers
    static const char *const faults[][2] = {
        {FILE_OF("PUA 2 2 2", " 1 2 3\n 1 3\n"), "line 6: 3 is among the row indices"},
        {FILE_OF("PUA 2 2 2", " 1 2 3\n 1\n"), "cut short: it lacks 1 of its row indices"},
        {FILE_OF("PUA 2 2 2", " 1 3 2\n 1 2\n"), "line 5: the column pointers must ascend"},
        {FILE_OF("PUA 2 2 2", " 1 3 3\n 1 1\n"), "an entry twice"},
        {FILE_OF("PSA 2 2 2", " 1 2 3\n 2 1\n"), "both sides of the diagonal"},
        {FILE_OF("PUA 2 2 99999999999999", " 1 2 3\n"), "must ascend"},
        {FILE_OF("PUA 2 2", ""), "line 3: the number of entries is missing"},
        {FILE_OF("PRA 2 3 2", ""), "not square"},
        {FILE_OF("PSE 2 2 2", ""), "finite elements"},
        {FILE_OF("SUA 2 2 2", ""), "'SUA' is no type"},
        {FILE_OF("RUA 2 2 2", ""), "line 4: a Fortran format"},
    };
    for (int i = 0; i < COUNT(faults); i++)
        assert_fails(parse(faults[i][0]), ACCSPLIT_INVALID, faults[i][1]);
    assert_fails(parse_values("(4F4.1)", " 1.0**** 1.0 1.0"), ACCSPLIT_INVALID,
                 "line 7: '****' is among the values");
    static const char *const formats[] = {"(4A8)",          "(4F4.1",  "(0(F4.1))",
                                          "(999F4.1)",      "(4F0.1)", "(9999(9999(9999X)))",
                                          "((((((I2))))))", "()"};
    for (int i = 0; i < COUNT(formats); i++)
        assert_fails(parse_values(formats[i], "1 1 1 1"), ACCSPLIT_INVALID, "a Fortran format");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_way_to_write_the_values_gives_the_same_ones),
        IN_SCRATCH(each_symmetry_is_mirrored_and_rows_need_not_ascend),
        IN_SCRATCH(a_fault_is_named_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
