/* The readers of traces and CSV: files as people save them, and messages for those that are wrong.
 */
#include "formats/sample_csv.h"
#include "formats/trace.h"
#include "tests/support/support.h"

static struct trace trace;
static struct samples samples;

static accsplit_status read_trace(const char *text)
{
    trace_free(&trace);
    write_file("t.trace", text);
    return trace_read("t.trace", &trace, &error);
}

static accsplit_status read_samples(const char *text)
{
    samples_free(&samples);
    write_file("s.csv", text);
    return samples_read("s.csv", &samples, &error);
}

TEST(a_trace_reads_the_same_however_it_was_saved)
{
    const char *files[] = {"8 2 3 4 1 5\n2 1 6 3 1 2 3\n",
                           "\357\273\2778 2 3 4 1 5\r\n\r\n2 1 6 3 1 2 3",
                           "# comment\r8\t2\t3\t4\t1\t5 # more\r  2 1 6 3 1 2 3  \r",
                           "Updates of matrix 7\n8;2;3;4;1;5;\n;;;\n2, 1, 6.0, 3, 1, 2, 3\n"};
    for (int i = 0; i < COUNT(files); i++) {
        assert_ok(read_trace(files[i]));
        assert_int_equal(trace.count, 2);
        assert_true(trace.updates[0].k == 8 && trace.updates[1].k == 2);
        assert_true(trace.updates[0].l.count == 2 && trace.updates[1].u.count == 3);
        assert_memory_equal(trace.ends, ((int32_t[]){3, 7, 5, 6, 1, 3, 6}), 7 * sizeof(int32_t));
    }
}

TEST(a_bad_trace_line_is_named)
{
    const char *cases[][2] = {
        {"1 1 1 1 1\n4 2 3\n", "t.trace, line 2: the line ends"},
        {"4 1 -3 1 3\n", "line 1: an L block's rows is -3, but cannot be negative"},
        {"4 1 3 1 3 9\n", "'9' follows the last U block"},
        {"4 1 3 1 x\n", "a U block's columns is 'x'"},
        {"4 1 2.5 1 3\n", "whole number"},
        {"4 1 1.000 1 3\n", "thousands or decimals"},
        {"4 2 2000000000 2000000000 1 3\n", "add up to more"},
        {"4 1000001 1\n", "up to 1000000"},
        {"1 1 1 1 1\nthe end\n", "line 2"},
        {"words\n", "line 1: not an update"},
        {"# nothing\n", "holds no updates"}};
    for (int i = 0; i < COUNT(cases); i++)
        assert_fails(read_trace(cases[i][0]), ACCSPLIT_INVALID, cases[i][1]);
    trace_free(&trace);
    assert_fails(trace_read("absent", &trace, &error), ACCSPLIT_IO, "absent: No such file");
}

TEST(a_grid_deals_blocks_cyclically)
{
    assert_ok(read_trace("8 5 1 2 3 4 5 4 10 20 30 40\n2 1 6 2 7 8\n"));
    trace_deal(&trace, 2, 3);
    assert_true(trace.updates[0].l.count == 3 && blocks_total(&trace.updates[0].l) == 1 + 3 + 5);
    assert_true(trace.updates[0].u.count == 2 && blocks_total(&trace.updates[0].u) == 10 + 40);
    assert_true(blocks_total(&trace.updates[1].l) == 6 && blocks_total(&trace.updates[1].u) == 7);
}

TEST(samples_read_the_same_however_they_were_saved)
{
    const char *files[] = {"kernel,type,threads,m,n,k,block,bytes,seconds\ncpu_gemm,d,4,10,20,30,,,"
                           "0.0015\nh2d,,,,,,,1024,2e-6\n",
                           "\xef\xbb\xbfSeconds;KERNEL;M;N;K;Threads;Bytes\r\n0,0015;CPU_GEMM;10;"
                           "20;30;4;\r\n;;;;;;\r\n2,00E-06;h2d;;;;;1024",
                           "Node 7, with m and "
                           "n\n\nkernel\tm\tn\tk\tthreads\tbytes\tseconds\tnote\ncpu_gemm\t10."
                           "0\t20\t30\t4\tNA\t1.5e-3\t\"two\nlines\"\n"
                           "# comment\nh2d\t\t\t\t\t1.024E+03\t2e-6\n",
                           " kernel , m , n , k , threads, bytes, seconds\n\"cpu_gemm\", 10, 20, "
                           "30, 4, 0, \"0.0015\"\n"
                           "kernel,m,n,k,threads,bytes,seconds\nh2d,0,0,0,0,1024,2e-6,,\n",
                           "kernel   m  n  k threads bytes seconds\ncpu_gemm 10 20 30 4 NA "
                           "0.0015\nh2d NA NA NA NA 1024 2e-6\n"};
    for (int i = 0; i < COUNT(files); i++) {
        assert_ok(read_samples(files[i]));
        assert_int_equal(samples.count, 2);
        const struct sample *s = samples.items;
        assert_true(s[0].kernel == CPU_GEMM && s[0].type == 'd' && s[0].threads == 4 &&
                    s[0].seconds == 0.0015);
        assert_true(s[0].shape.m == 10 && s[0].shape.n == 20 && s[0].shape.k == 30);
        assert_true(s[1].kernel == H2D && !s[1].type && s[1].shape.bytes == 1024 &&
                    s[1].seconds == 2e-6);
    }
}

TEST(a_row_with_a_mode_is_a_whole_update)
{
    assert_ok(read_samples("trace,m,n,k,L blocks,u_blocks,mode,acc-blocks,Acc Cols,seconds\n"
                           "x,90,80,4,9,8,roundtrip,2,20,1e-4\n"));
    assert_true(samples.items[0].kernel == UPDATE_ROUNDTRIP && samples.items[0].acc_cols == 20);
}

TEST(a_bad_row_is_named)
{
    const char *cases[][2] = {{"gemm,d,1,1,1,1", "s.csv, line 2: unknown kernel 'gemm'"},
                              {"cpu_gemm,q,1,1,1,1", "unknown type 'q'"},
                              {"cpu_gemm,d,1,,1,1", "needs 'n'"},
                              {"cpu_gemm,d,-4,1,1,1", "m is -4, but cannot be negative"},
                              {"cpu_gemm,d,\"1,024\",1,1,1", "thousands or decimals"},
                              {"cpu_gemm,d,1,1,1,0,5", "7 cells under a header of 6"},
                              {"cpu_gemm,d,1,1,1,3 ms", "not a number"},
                              {"cpu_gemm,d,1,1,1,nan", "not a number"},
                              {"cpu_gemm,d,1,1,1,0", "'seconds' must lie between"},
                              {"cpu_gemm,d,1,1,1", "'seconds' is empty"},
                              {"cpu_gemm,d,1,1,1,\"1", "line 2: a quote is never closed"},
                              {"update_resident,d,1,1,1,1", "needs 'l_blocks'"},
                              {"#REF!,d,1,1,1,1", "unknown kernel '#REF!'"},
                              {"", "no samples"}};
    for (int i = 0; i < COUNT(cases); i++) {
        char text[256];
        TEXT_SET(text, "kernel,type,m,n,k,seconds\n%s\n", cases[i][0]);
        assert_fails(read_samples(text), ACCSPLIT_INVALID, cases[i][1]);
    }
    assert_fails(read_samples("m,n,k\n1,2,3\n"), ACCSPLIT_INVALID, "'kernel' and 'seconds'");
    assert_fails(read_samples("kernel,m,M,seconds\n"), ACCSPLIT_INVALID,
                 "two columns are named 'm'");
    struct text_file file;
    assert_fails(text_file_of(&file, "wide", "k\0e\0", 4, &error), ACCSPLIT_INVALID, "UTF-16");
    text_file_close(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_trace_reads_the_same_however_it_was_saved),
        IN_SCRATCH(a_bad_trace_line_is_named),
        IN_SCRATCH(a_grid_deals_blocks_cyclically),
        IN_SCRATCH(samples_read_the_same_however_they_were_saved),
        IN_SCRATCH(a_row_with_a_mode_is_a_whole_update),
        IN_SCRATCH(a_bad_row_is_named),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    trace_free(&trace);
    samples_free(&samples);
    return failed;
}
