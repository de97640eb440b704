/* Sends the memory benchmark's rows to the terminal, a file and the database. */
#include "tools/cli/membench_output.h"

#include <errno.h>
#include <stdlib.h>

#include "base/rank.h"
#include "db/locate.h"
#include "instruments/membench/membench.h"
#include "tools/cli/common.h"

static void write_unless(struct table_writer *table, int64_t value, bool absent)
{
    write_real(table, absent ? NAN : (double)value);
}

static accsplit_status print_rows(FILE *stream, enum format format, const char *device,
                                  const struct membench_rows *rows, accsplit_error *error)
{
    struct table_writer table;
    table_begin(&table, stream, format,
                "device,test,mode,pool,dtype,repeat,chunk,start_gib,size_gib,blocks,block_threads,"
                "bytes,seconds,gbytes_per_second,slow");
    for (const struct membench_row *r = rows->items; r < rows->items + rows->count; r++) {
        const char *names[] = {device, r->test, r->mode, r->pool, r->dtype};
        for (int i = 0; i < COUNT(names); i++)
            write_text(&table, names[i]);
        write_int(&table, r->repeat);
        write_unless(&table, r->chunk, r->chunk < 0);
        write_real(&table, r->chunk < 0 ? NAN : (double)r->start / GIB);
        write_real(&table, (double)r->size / GIB);
        write_unless(&table, r->blocks, !r->blocks);
        write_unless(&table, r->block_threads, !r->block_threads);
        write_int(&table, r->size * r->launches);
        write_real(&table, r->seconds);
        write_real(&table, membench_rate(r));
        write_text(&table, r->slow ? "yes" : "no");
    }
    return table_end(&table, error);
}

static bool holds_database(const char *path)
{
    struct db db;
    bool opens = db_open(&db, path) == ACCSPLIT_OK;
    db_close(&db, NULL);
    return opens;
}

static accsplit_status write_file(const char *named, const struct membench_place *place,
                                  const struct membench_rows *rows, accsplit_error *error)
{
    char path[64] = "benchmark_result";
    if (rank_from_launcher() > 0)
        TEXT_ADD(path, ".%d", rank_from_launcher());
    const char *name = named ? named : path;
    if (holds_database(name))
        return FAIL(error, ACCSPLIT_IO, "%s is a database; name another file with --output", name);
    FILE *file = fopen(name, "we");
    bool written = file && !print_rows(file, FORMAT_TSV, place->device, rows, NULL);
    if ((file && fclose(file) != 0) || !written)
        return FAIL(error, ACCSPLIT_IO, "cannot write %s: %s; name another file with --output",
                    name, strerror(errno));
    return ACCSPLIT_OK;
}

static accsplit_status store(const char *asked, const struct membench_place *place,
                             const struct membench_rows *rows, accsplit_error *error)
{
    char file[PATH_MAX];
    char own[PATH_MAX];
    TRY(locate_file(asked, file, NULL, error));
    bool in_job = rank_from_launcher() >= 0;
    if (in_job)
        TRY(locate_own_file(file, place->node->host, own, error));
    TRY(membench_store(in_job ? own : file, print_waiting, place, rows, error));
    print_notice("stored %zu rows in %s", rows->count, in_job ? own : file);
    return ACCSPLIT_OK;
}

void membench_point_out_slow(const struct membench_rows *rows)
{
    struct tally {
        int tests, slow;
        double share;
        int64_t start;
    } *tallies = calloc(MOST_CHUNKS, sizeof *tallies);
    for (size_t i = 0; tallies && i < rows->count; i++) {
        const struct membench_row *row = &rows->items[i];
        if (row->of_median == 0)
            continue;
        struct tally *tally = &tallies[row->chunk];
        tally->tests++;
        tally->slow += row->slow;
        tally->share += row->slow ? row->of_median : 0;
        tally->start = row->start;
    }
    for (int i = 0; tallies && i < MOST_CHUNKS; i++)
        if (tallies[i].slow && 2 * tallies[i].slow >= tallies[i].tests)
            print_notice(
                "chunk %d, at %.6g GiB, is slow: %.0f%% of the median rate, in %d of %d tests", i,
                (double)tallies[i].start / GIB, 100 * tallies[i].share / tallies[i].slow,
                tallies[i].slow, tallies[i].tests);
    free(tallies);
}

static void compare_with_reference(const struct membench_place *place,
                                   const struct membench_rows *rows)
{
    static const char *const tests[] = {MEMBENCH_REFERENCE, "read", "write", "copy"};
    double best[COUNT(tests)] = {0};
    char list[256] = "";
    for (const struct membench_row *r = rows->items; r < rows->items + rows->count; r++)
        for (int i = 0; i < COUNT(tests); i++)
            if (strcmp(r->test, tests[i]) == 0)
                best[i] = larger(best[i], membench_rate(r));
    for (int i = 1; i < COUNT(tests); i++)
        if (best[i] > 0)
            TEXT_ADD(list, "; best %s %.1f (%.0f%%)", tests[i], best[i], 100 * best[i] / best[0]);
    print_notice("%s %.1f GB/s%s", *place->gpu ? "cudaMemcpy" : "STREAM-style copy", best[0], list);
}

static bool went_well(accsplit_status status, const accsplit_error *error)
{
    if (status)
        print_notice("%s", error->message);
    return !status;
}

bool membench_output(const struct membench_outputs *outputs, const struct membench_place *place,
                     const struct membench_rows *rows)
{
    accsplit_error error;
    /* The terminal comes last, since a reader that has gone away ends the process. */
    bool well = went_well(store(outputs->db, place, rows, &error), &error);
    well &= went_well(write_file(outputs->file, place, rows, &error), &error);
    well &= went_well(print_rows(stdout, outputs->format, place->device, rows, &error), &error);
    compare_with_reference(place, rows);
    membench_point_out_slow(rows);
    return well;
}
