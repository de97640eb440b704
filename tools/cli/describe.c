/* A stored profile, in words. */
#include "tools/cli/describe.h"

#include <stdarg.h>

#include "db/locate.h"
#include "db/results.h"
#include "tools/cli/common.h"

void describe_line(const char *label, const char *format, ...)
{
    enum { LABEL_COLUMNS = 13 };
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char plain[4 * sizeof text] = "";
    FILE *buffer = fmemopen(plain, sizeof plain, "w");
    if (!buffer)
        return;
    put_plain(buffer, text);
    fclose(buffer);
    const char *rest = plain;
    do {
        printf("%-*s", LABEL_COLUMNS, rest == plain ? label : "");
        put_words(stdout, &rest, LINE_COLUMNS - LABEL_COLUMNS);
        putchar('\n');
    } while (*rest);
}

static void describe_hardware(const struct profile *p)
{
    describe_line("Profile", "%s", p->name);
    if (strcmp(p->device, IMPORTED) == 0) {
        describe_line("Source", "imported from %s, for %d threads; not measured by this command",
                      p->source, p->threads);
        return;
    }
    if (profile_is_provisional(p))
        describe_line("Source", "provisional, from a few seconds of 'accsplit run'; "
                                "'accsplit calibrate' replaces it with a better one");
    describe_line("Host", "%s on %s, %d thread%s, %s", p->cpu, p->node, p->threads,
                  p->threads == 1 ? "" : "s", p->blas);
    if (*p->no_device)
        describe_line("Accelerator", "none, so every split is all host: %s", p->no_device);
    else if (*p->gpu)
        describe_line("Accelerator", "%s, %s, driver %s%s%s, %d rank%s on it", p->device, p->gpu,
                      p->driver, *p->link ? ", link " : "", p->link,
                      max_int(p->ranks_per_device, 1), p->ranks_per_device > 1 ? "s" : "");
    else
        describe_line("Accelerator", "%s, made of host cores", p->device);
}

/* The best rate among a kernel's samples, or 0 if there are none. */
static double peak_rate(struct db *db, const struct profile *p, char type, enum kernel kernel)
{
    double rate = 0;
    sqlite3_stmt *row = db_query(db,
                                 "SELECT max(coalesce(gflops, gbytes_per_second)) FROM samples "
                                 "WHERE profile = ? AND kernel = ? AND type IS ?",
                                 "ttT", p->name, kernel_name(kernel), (char[]){type, '\0'});
    while (db_row(db, row))
        rate = sqlite3_column_double(row, 0);
    return rate;
}

static void add_peak(struct db *db, const struct profile *p, char type, enum kernel kernel,
                     const char *label, char list[MODEL_TEXT])
{
    double rate = peak_rate(db, p, type, kernel);
    if (rate > 0)
        text_append(list, MODEL_TEXT, "%s%s %.1f", *list ? ", " : "", label, rate);
}

/* A benchmark that ran in a parallel job left its results in its node's own file. */
static struct ceiling find_ceiling(struct db *db, const struct profile *p, bool of_gpu)
{
    struct ceiling ceiling = membench_ceiling(db, p, of_gpu);
    char path[PATH_MAX];
    if (ceiling.gbytes_per_second > 0 || locate_own_file(db->path, p->node, path, NULL))
        return ceiling;
    struct db own;
    if (!db_open(&own, path))
        ceiling = membench_ceiling(&own, p, of_gpu);
    db_close(&own, NULL);
    return ceiling;
}

/* Holds one side's best scatter against what its memory can do. A pool's memory is the host's. */
static void describe_ceiling(struct db *db, const struct profile *p, enum kernel kernel)
{
    const bool on_host = kernel == CPU_SCATTER;
    const bool of_gpu = !on_host && *p->gpu;
    const char *side = on_host ? "host" : accelerator_noun(p);
    double scatter = 0;
    for (const char *type = p->types; *type; type++)
        scatter = larger(scatter, peak_rate(db, p, *type, kernel) * (on_host ? p->threads : 1));
    if (scatter == 0 || !*p->hardware_key)
        return;
    struct ceiling ceiling = find_ceiling(db, p, of_gpu);
    char team[32] = "";
    if (ceiling.threads)
        TEXT_SET(team, ", %d thread%s", ceiling.threads, ceiling.threads == 1 ? "" : "s");
    if (ceiling.gbytes_per_second > 0)
        describe_line("Ceiling",
                      "%s: scatter %.1f GB/s is %.0f%% of membench's %.1f GB/s (over %.3g GiB%s)",
                      side, scatter, 100 * scatter / ceiling.gbytes_per_second,
                      ceiling.gbytes_per_second, (double)ceiling.size * 0x1p-30, team);
    else if (on_host || of_gpu)
        describe_line("Ceiling", "%s: not measured; run 'accsplit membench --device %s'", side,
                      of_gpu ? p->device : "none");
}

static void describe_rates(struct db *db, const struct profile *p, char type)
{
    char gemm[MODEL_TEXT] = "";
    char scatter[MODEL_TEXT] = "";
    add_peak(db, p, type, CPU_GEMM, "host", gemm);
    add_peak(db, p, type, CPU_BLOCK_GEMM, "one busy thread", gemm);
    add_peak(db, p, type, ACC_GEMM, accelerator_noun(p), gemm);
    add_peak(db, p, type, CPU_SCATTER, "one busy thread", scatter);
    add_peak(db, p, type, ACC_SCATTER, accelerator_noun(p), scatter);
    if (*gemm)
        describe_line("Peak GEMM", "type %c: %s Gflop/s", type, gemm);
    if (*scatter)
        describe_line("Peak scatter", "type %c: %s GB/s", type, scatter);
}

static void describe_link(struct db *db, const struct profile *p)
{
    char list[MODEL_TEXT] = "";
    static const struct {
        enum kernel out, back;
        const char *memory;
    } ways[] = {{H2D, D2H, "pinned"}, {H2D_PAGEABLE, D2H_PAGEABLE, "pageable"}};
    for (int i = 0; i < COUNT(ways); i++) {
        double out = peak_rate(db, p, 0, ways[i].out);
        double back = peak_rate(db, p, 0, ways[i].back);
        *list = '\0';
        if (out > 0)
            TEXT_ADD(list, "%.1f GB/s to the %s", out, accelerator_noun(p));
        if (back > 0)
            TEXT_ADD(list, "%s%.1f GB/s to the host", *list ? " and " : "", back);
        if (*list)
            describe_line("Link", "%s, with %s memory", list, ways[i].memory);
    }
    *list = '\0';
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT substr(kernel, 5), avg(seconds) FROM samples WHERE profile "
                 "= ? AND kernel IN ('acc_context', 'acc_handle') GROUP BY kernel "
                 "UNION ALL SELECT 'pinning a GB', 1e9 * sum(seconds) / sum(bytes) "
                 "FROM samples WHERE profile = ?1 AND kernel = 'acc_pin' "
                 "GROUP BY kernel",
                 "t", p->name);
    while (db_row(db, row))
        TEXT_ADD(list, "%s%s %s", *list ? ", " : "", db_text(row, 0),
                 seconds_in_words(sqlite3_column_double(row, 1)).text);
    if (*list)
        describe_line("Start-up", "%s", list);
}

static void describe_crossover(struct db *db, const struct profile *p, char type,
                               accsplit_mode mode)
{
    char list[MODEL_TEXT] = "";
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT k, coalesce(side, 'never') FROM crossovers WHERE profile = "
                 "? AND type = ? AND mode = ? AND k IN (1, 16, 256) ORDER BY k",
                 "ttt", p->name, (char[]){type, '\0'}, mode_name(mode));
    while (db_row(db, row))
        TEXT_ADD(list, "%s%s at k = %s", *list ? ", " : "", db_text(row, 1), db_text(row, 0));
    if (*list)
        describe_line("Offload pays", "type %c, %s: from m = n = %s", type, mode_name(mode), list);
}

accsplit_status describe_profile(struct db *db, const struct profile *profile,
                                 accsplit_error *error)
{
    describe_hardware(profile);
    for (const char *type = profile->types; *type; type++)
        describe_rates(db, profile, *type);
    describe_ceiling(db, profile, CPU_SCATTER);
    describe_ceiling(db, profile, ACC_SCATTER);
    describe_link(db, profile);
    for (const char *type = profile->types; *type; type++)
        for (accsplit_mode mode = 0; mode < (accsplit_mode)MODES; mode++)
            describe_crossover(db, profile, *type, mode);
    return db_status(db, error);
}

accsplit_status describe_published(const char *path, const struct publication *publication,
                                   accsplit_error *error)
{
    struct db db;
    if (*publication->earlier)
        print_notice("the earlier profile '%s' is kept as '%s'", publication->profile.name,
                     publication->earlier);
    if (!db_open(&db, path) && !describe_profile(&db, &publication->profile, NULL))
        describe_line("Written", "%zu samples to %s", publication->samples->count, path);
    return db_close(&db, error);
}
