/* Traces: one update a line, as "k nl r_1 .. r_nl nu c_1 .. c_nu". */
#include "formats/trace.h"

#include <limits.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "partition/update/blocks.h"

#define FORM "a line is 'k nl r_1 .. r_nl nu c_1 .. c_nu'"

struct reader {
    struct trace *trace;
    size_t update_capacity, end_capacity, end_count;
    char *rest; /* of the line */
};

static const char *next_word(struct reader *r)
{
    return strtok_r(r->rest, NUMBER_SEPARATORS, &r->rest);
}

static accsplit_status next_size(struct reader *r, const char *what, int64_t most, int64_t *value,
                                 accsplit_error *error)
{
    const char *word = next_word(r);
    if (!word)
        return FAIL(error, ACCSPLIT_INVALID, "the line ends where %s should be; " FORM, what);
    return parse_size(word, what, most, value, error);
}

static accsplit_status read_blocks(struct reader *r, const char *count_name, const char *size_name,
                                   accsplit_blocks *blocks, accsplit_error *error)
{
    int64_t count = 0;
    TRY(next_size(r, count_name, MOST_BLOCKS, &count, error));
    int32_t *ends =
        array_reserve(r->trace->ends, &r->end_capacity, r->end_count + (size_t)count, sizeof *ends);
    if (!ends)
        return FAIL_NO_MEMORY(error);
    r->trace->ends = ends;
    *blocks = (accsplit_blocks){.count = (int)count};
    for (int64_t total = 0, size = 0; count > 0; count--) {
        TRY(next_size(r, size_name, INT_MAX, &size, error));
        total += size;
        if (total > INT_MAX)
            return FAIL(error, ACCSPLIT_INVALID, "the blocks add up to more than %d", INT_MAX);
        ends[r->end_count++] = (int32_t)total;
    }
    return ACCSPLIT_OK;
}

static accsplit_status read_update(struct reader *r, accsplit_error *error)
{
    struct trace *trace = r->trace;
    if (trace->count == MOST_UPDATES)
        return FAIL(error, ACCSPLIT_INVALID, "more than the limit of %d updates", MOST_UPDATES);
    accsplit_update *updates =
        array_reserve(trace->updates, &r->update_capacity, trace->count + 1, sizeof *updates);
    if (!updates)
        return FAIL_NO_MEMORY(error);
    trace->updates = updates;
    accsplit_update *update = &updates[trace->count++];
    int64_t k = 0;
    TRY(next_size(r, "k", INT_MAX, &k, error));
    update->k = (int)k;
    TRY(read_blocks(r, "nl", "an L block's rows", &update->l, error));
    TRY(read_blocks(r, "nu", "a U block's columns", &update->u, error));
    const char *extra = next_word(r);
    if (extra)
        return FAIL(error, ACCSPLIT_INVALID, "'%.40s' follows the last U block; " FORM, extra);
    return ACCSPLIT_OK;
}

static void point_at_ends(struct trace *trace)
{
    const int32_t *ends = trace->ends;
    for (accsplit_update *u = trace->updates; u < trace->updates + trace->count; u++) {
        u->l.ends = ends;
        u->u.ends = ends + u->l.count;
        ends += u->l.count + u->u.count;
    }
}

accsplit_status trace_parse(struct text_file *file, struct trace *trace, accsplit_error *error)
{
    *trace = (struct trace){0};
    struct reader r = {.trace = trace};
    for (char *line; (line = text_file_line(file));) {
        line[strcspn(line, "#")] = '\0';
        r.rest = line + strspn(line, NUMBER_SEPARATORS);
        if (!*r.rest)
            continue;
        if (!trace->count && !trace->title_line && is_title(r.rest))
            trace->title_line = file->line;
        else
            TRY(text_file_blame(file, read_update(&r, error), error));
    }
    if (trace->title_line && !trace->count)
        return FAIL(error, ACCSPLIT_INVALID, "%s, line %ld: not an update; " FORM, file->name,
                    trace->title_line);
    if (!trace->count)
        return FAIL(error, ACCSPLIT_INVALID, "%s holds no updates; " FORM, file->name);
    point_at_ends(trace);
    return ACCSPLIT_OK;
}

accsplit_status trace_read(const char *path, struct trace *trace, accsplit_error *error)
{
    *trace = (struct trace){0};
    struct text_file file;
    accsplit_status status = text_file_open(&file, path, error);
    if (!status)
        status = trace_parse(&file, trace, error);
    text_file_close(&file);
    return status;
}

void trace_free(struct trace *trace)
{
    free(trace->updates);
    free(trace->ends);
    *trace = (struct trace){0};
}

/* Writes the kept totals at `out`, which is never past the ones still to be read. */
static int32_t *deal_blocks(accsplit_blocks *blocks, int every, int32_t *out)
{
    int kept = 0;
    int total = 0;
    for (int i = 0, before = 0; i < blocks->count; i++) {
        int end = blocks->ends[i];
        if (i % every == 0) {
            total += end - before;
            out[kept++] = total;
        }
        before = end;
    }
    *blocks = (accsplit_blocks){.ends = out, .count = kept};
    return out + kept;
}

void trace_deal(struct trace *trace, int rows, int cols)
{
    int32_t *out = trace->ends;
    for (size_t i = 0; i < trace->count; i++) {
        out = deal_blocks(&trace->updates[i].l, rows, out);
        out = deal_blocks(&trace->updates[i].u, cols, out);
    }
}

size_t trace_make_triangular(struct trace *trace)
{
    size_t changed = 0;
    for (accsplit_update *u = trace->updates; u < trace->updates + trace->count; u++) {
        if (!blocks_begin_with(&u->l, &u->u)) {
            u->u = u->l;
            changed++;
        }
    }
    return changed;
}
