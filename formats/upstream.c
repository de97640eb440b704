/* The table files of SuperLU_DIST's acc_aux. They give rates, from which times are worked out. */
#include "formats/upstream.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

enum { BINS = 24, BIN_STEP = 8, BLOCKS_ACROSS = 32 };

static const struct {
    const char *variable, *form;
    int least, most; /* numbers on a line */
} tables[UPSTREAM_TABLES] = {{"CPU_DGEMM_PERF_TABLE", "m, n, k, gflops", 4, 4},
                             {"ACC_DGEMM_PERF_TABLE", "m, n, k, gflops", 4, 4},
                             {"ACC_SCATTER_PERF_TABLE", "m, GB/s, deviation", 2, 3},
                             {"ACC_PCI_BW_TABLE", "bytes, GB/s", 2, 2},
                             {"ACC_SCATTER_BW_TABLE", "24 by 24 rates in GB/s", 1, BINS *BINS}};

struct reader {
    enum upstream_table table;
    char type;
    struct samples *samples;
    int cells; /* of the block table, so far */
};

static accsplit_status add(struct reader *r, enum kernel kernel, accsplit_shape shape,
                           const char *rate_text, accsplit_error *error)
{
    double rate = 0;
    TRY(parse_real(rate_text, "the rate", &rate, error));
    if (rate <= 0)
        return FAIL(error, ACCSPLIT_INVALID, "the rate is %s, but must be above 0", rate_text);
    double work = (double)shape.bytes;
    if (kernel_has(kernel, HAS_K))
        work = gemm_flops(r->type, shape.m, shape.n, shape.k);
    else if (kernel_has(kernel, HAS_MN))
        work = 3.0 * (double)type_bytes(r->type) * shape.m * shape.n;
    return samples_add(
        r->samples,
        &(struct sample){
            .kernel = kernel, .type = r->type, .shape = shape, .seconds = 1e-9 * work / rate},
        error);
}

static accsplit_status add_line(struct reader *r, char *const *words, int count,
                                accsplit_error *error)
{
    accsplit_shape shape = {0};
    if (r->table == BLOCK_TABLE) {
        /* A cell is the rate of a product of many such blocks, whose width is their geometric mean.
         */
        for (int i = 0; i < count; i++, r->cells++) {
            int rows = BIN_STEP * (r->cells / BINS % BINS + 1);
            shape.block = (int)lround(sqrt(rows * BIN_STEP * (r->cells % BINS + 1.0)));
            shape.m = shape.n = BLOCKS_ACROSS * shape.block;
            TRY(add(r, ACC_SCATTER, shape, words[i], error));
        }
        return ACCSPLIT_OK;
    }
    if (r->table == LINK_TABLE) {
        TRY(parse_size(words[0], "bytes", INT64_C(1) << 50, &shape.bytes, error));
        TRY(add(r, H2D, shape, words[1], error));
        return add(r, D2H, shape, words[1], error);
    }
    TRY(parse_int_size(words[0], "m", &shape.m, error));
    shape.n = shape.m;
    if (r->table == ACC_SCATTER_TABLE)
        return add(r, ACC_SCATTER, shape, words[1], error);
    TRY(parse_int_size(words[1], "n", &shape.n, error));
    TRY(parse_int_size(words[2], "k", &shape.k, error));
    return add(r, r->table == CPU_DGEMM_TABLE ? CPU_GEMM : ACC_GEMM, shape, words[3], error);
}

/* Such as "1,024 0.9" or "1024 1,5": blanks part the numbers, and yet a comma joins two. */
static bool has_doubtful_comma(const char *line)
{
    int runs = 0;
    bool doubtful = false;
    for (line += strspn(line, " \t"); *line; line += strspn(line, " \t"), runs++) {
        size_t length = strcspn(line, " \t");
        doubtful |= strspn(line, "0123456789,") == length && memchr(line, ',', length - 1);
        line += length;
    }
    return doubtful && runs > 1;
}

static accsplit_status read_line(struct reader *r, char *line, accsplit_error *error)
{
    /* Between semicolons or tabs, a comma inside a number is a decimal one. */
    const char *separators = strpbrk(line, ";\t") && !strstr(line, ",\t") && !strstr(line, ", ")
                                 ? " \t;\""
                                 : NUMBER_SEPARATORS;
    if (strchr(separators, ',') && tables[r->table].most < 4 && has_doubtful_comma(line))
        return FAIL(error, ACCSPLIT_INVALID,
                    "a comma could stand for thousands, for decimals or between numbers; write "
                    "numbers as 1024 and 0.9");
    char *words[BINS * BINS + 1] = {0};
    int count = 0;
    while (count < COUNT(words) && (words[count] = strtok_r(line, separators, &line)))
        count++;
    if (count < tables[r->table].least || count > tables[r->table].most)
        return FAIL(error, ACCSPLIT_INVALID, "%d numbers, where %s has %s", count,
                    tables[r->table].variable, tables[r->table].form);
    return add_line(r, words, count, error);
}

accsplit_status upstream_parse(struct text_file *file, enum upstream_table table, char type,
                               struct samples *samples, accsplit_error *error)
{
    struct reader r = {.table = table, .type = type, .samples = samples};
    size_t before = samples->count;
    for (char *line; (line = text_file_line(file));) {
        line[strcspn(line, "#")] = '\0';
        const char *start = line + strspn(line, NUMBER_SEPARATORS);
        if (*start && !(samples->count == before && is_title(start)))
            TRY(text_file_blame(file, read_line(&r, line, error), error));
    }
    if (samples->count == before || (table == BLOCK_TABLE && r.cells != BINS * BINS))
        return FAIL(error, ACCSPLIT_INVALID, "%s has too few or too many numbers: %s has %s",
                    file->name, tables[table].variable, tables[table].form);
    return ACCSPLIT_OK;
}

bool upstream_is_set(void)
{
    for (int table = 0; table < UPSTREAM_TABLES; table++)
        if (environment(tables[table].variable))
            return true;
    return false;
}

/* Upstream prices the host as one fast core: its GEMM rate holds for a block too, and its scatter
 * has one bandwidth. */
static accsplit_status complete_host(struct reader *r, size_t first, accsplit_error *error)
{
    for (size_t i = first, end = r->samples->count; i < end; i++) {
        struct sample block = r->samples->items[i];
        block.kernel = CPU_BLOCK_GEMM;
        TRY(samples_add(r->samples, &block, error));
    }
    const char *bandwidth = environment("CPU_BANDWIDTH");
    if (!bandwidth)
        return FAIL(error, ACCSPLIT_INVALID,
                    "CPU_DGEMM_PERF_TABLE needs CPU_BANDWIDTH, the host's scatter rate in GB/s");
    for (int m = 1; m <= 512; m *= 8)
        for (int n = 1; n <= 512; n *= 8)
            if (add(r, CPU_SCATTER, (accsplit_shape){.m = m, .n = n}, bandwidth, error))
                return FAIL(error, ACCSPLIT_INVALID,
                            "CPU_BANDWIDTH is '%.40s', but must be a rate in GB/s", bandwidth);
    return ACCSPLIT_OK;
}

accsplit_status upstream_read(char type, struct samples *samples, accsplit_error *error)
{
    for (enum upstream_table table = 0; table < UPSTREAM_TABLES; table++) {
        const char *path = environment(tables[table].variable);
        size_t first = samples->count;
        struct text_file file;
        if (!path)
            continue;
        accsplit_status status = text_file_open(&file, path, error);
        if (!status)
            status = upstream_parse(&file, table, type, samples, error);
        text_file_close(&file);
        TRY(status);
        if (table == CPU_DGEMM_TABLE)
            TRY(complete_host(&(struct reader){.type = type, .samples = samples}, first, error));
    }
    return ACCSPLIT_OK;
}
