/* Regret on a recording of whole updates: fitted with those of two traces, scored on the other two.
 *
 * The best split is chosen on the first timing and scored on the second, as is the tuned one. A
 * tuned split that was not recorded takes the slower of the recorded ones on either side. */
#include <stdlib.h>

#include "formats/csv_table.h"
#include "tools/bench/bench.h"

enum { TRACES = 4 };
enum {
    TRACE,
    MODE,
    STEP,
    WEIGHT,
    M,
    N,
    K,
    L_BLOCKS,
    U_BLOCKS,
    ACC_BLOCKS,
    ACC_COLS,
    FIRST,
    SECOND,
    COLUMNS
};

static const char *const columns[COLUMNS] = {
    "trace",      "mode",     "step",    "weight",       "m", "n", "k", "l_blocks", "u_blocks",
    "acc_blocks", "acc_cols", "seconds", "seconds_again"};

struct row {
    double at[COLUMNS];
};

struct recording {
    const char *folder;
    char names[TRACES][64];
    struct trace traces[TRACES];
    struct row *rows; /* those of one update and mode are together, by rising acc_blocks */
    size_t count, capacity;
    struct samples samples;
};

static accsplit_status find_trace(struct recording *r, const char *name, int *index,
                                  accsplit_error *error)
{
    for (*index = 0; *index < TRACES && *r->names[*index]; ++*index)
        if (strcmp(r->names[*index], name) == 0)
            return ACCSPLIT_OK;
    if (*index == TRACES)
        return FAIL(error, ACCSPLIT_INVALID, "the recording has more than %d traces", TRACES);
    char path[PATH_MAX];
    TEXT_SET(r->names[*index], "%s", name);
    TEXT_SET(path, "%s/%s.trace", r->folder, name);
    return trace_read(path, &r->traces[*index], error);
}

static accsplit_status add_row(void *context, const char *const *cells, accsplit_error *error)
{
    struct recording *r = context;
    struct row *rows = array_reserve(r->rows, &r->capacity, r->count + 1, sizeof *rows);
    if (!rows)
        return FAIL_NO_MEMORY(error);
    r->rows = rows;
    double *at = rows[r->count++].at;
    int trace;
    TRY(find_trace(r, cells[TRACE], &trace, error));
    at[TRACE] = trace;
    at[MODE] = strcmp(cells[MODE], "resident") != 0;
    for (int c = STEP; c < COLUMNS; c++)
        TRY(parse_real(cells[c], columns[c], &at[c], error));
    if (at[STEP] < 0 || at[STEP] >= (double)r->traces[trace].count)
        return FAIL(error, ACCSPLIT_INVALID, "%s has no step %s", cells[TRACE], cells[STEP]);
    return ACCSPLIT_OK;
}

static accsplit_status fit(struct recording *r, unsigned training, accsplit_model **model,
                           accsplit_error *error)
{
    size_t kernels = r->samples.count;
    for (const struct row *row = r->rows; row < r->rows + r->count; row++) {
        const double *at = row->at;
        if (training >> (int)at[TRACE] & 1)
            TRY(samples_add(
                &r->samples,
                &(struct sample){.kernel = update_kernel((accsplit_mode)at[MODE]),
                                 .type = 'd',
                                 .shape = {.m = (int)at[M], .n = (int)at[N], .k = (int)at[K]},
                                 .l_blocks = (int)at[L_BLOCKS],
                                 .u_blocks = (int)at[U_BLOCKS],
                                 .acc_blocks = (int)at[ACC_BLOCKS],
                                 .acc_cols = (int)at[ACC_COLS],
                                 .seconds = at[FIRST]},
                error));
    }
    accsplit_status status = model_fit(&r->samples, 'd', true, model, error);
    r->samples.count = kernels;
    return status;
}

static double seconds_at(const struct row *first, const struct row *end, int blocks)
{
    const struct row *above = first;
    while (above + 1 < end && above->at[ACC_BLOCKS] < blocks)
        above++;
    if (above->at[ACC_BLOCKS] == blocks || above == first)
        return above->at[SECOND];
    return larger(above[-1].at[SECOND], above->at[SECOND]);
}

static double regret_of(const struct recording *r, const accsplit_model *model, int trace,
                        accsplit_mode mode)
{
    double tuned = 0;
    double best = 0;
    for (const struct row *first = r->rows, *end; first < r->rows + r->count; first = end) {
        const struct row *fastest = first;
        for (end = first + 1; end < r->rows + r->count && end->at[ACC_BLOCKS] > 0; end++)
            fastest = end->at[FIRST] < fastest->at[FIRST] ? end : fastest;
        if (first->at[TRACE] != trace || first->at[MODE] != mode)
            continue;
        accsplit_split split;
        accsplit_split_tuned(model, &r->traces[trace].updates[(size_t)first->at[STEP]],
                             &(accsplit_options){.mode = mode}, &split);
        tuned += first->at[WEIGHT] * seconds_at(first, end, split.acc_blocks);
        best += first->at[WEIGHT] * fastest->at[SECOND];
    }
    return tuned / best - 1;
}

static accsplit_status score_splits(char **arguments, struct recording *r, accsplit_error *error)
{
    TRY(samples_read(arguments[0], &r->samples, error));
    TRY(csv_table_read(arguments[1],
                       &(struct csv_table){.columns = columns,
                                           .column_count = COLUMNS,
                                           .needs = {(1U << COLUMNS) - 1},
                                           .expected = "the columns of a recording of splits",
                                           .row = add_row,
                                           .context = r},
                       error));
    double worst[TRACES][MODES] = {{-1, -1}, {-1, -1}, {-1, -1}, {-1, -1}};
    for (unsigned training = 0; training < 1U << TRACES; training++) {
        accsplit_model *model;
        if (__builtin_popcount(training) != 2)
            continue;
        TRY(fit(r, training, &model, error));
        for (int trace = 0; trace < TRACES; trace++)
            for (int mode = 0; mode < MODES && !(training >> trace & 1); mode++)
                worst[trace][mode] = larger(worst[trace][mode], regret_of(r, model, trace, mode));
        accsplit_close(model);
    }
    for (int trace = 0; trace < TRACES && *r->names[trace]; trace++) {
        char figure[400];
        const double *regret = worst[trace];
        TEXT_SET(figure, "%s: regret, resident / round trip, with the worst pair of other traces",
                 r->names[trace]);
        bench_row(figure, "at most 5%", larger(regret[0], regret[1]) <= 0.05, "%.1f / %.1f%%",
                  100 * regret[0], 100 * regret[1]);
    }
    return ACCSPLIT_OK;
}

accsplit_status bench_recorded_splits(char **arguments, accsplit_error *error)
{
    struct recording recording = {.folder = arguments[2]};
    accsplit_status status = score_splits(arguments, &recording, error);
    for (int trace = 0; trace < TRACES; trace++)
        trace_free(&recording.traces[trace]);
    samples_free(&recording.samples);
    free(recording.rows);
    return status;
}
