/* Runs the memory tests: fills the chunks, times a pass over them, and verifies what it did. */
#include "instruments/membench/membench.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "calibrate/timing.h"

/* No batches, so that a timing has exactly the launches that were asked for. */
static const struct timing_limits limits = {.most_seconds = 0.03, .least_repeats = 3};
static const double least_seconds = 1e-10;

/* One test in one configuration. */
struct trial {
    enum memory_test test;
    enum memory_mode mode;
    enum block_pool pool;
    enum element element;
    int repeat;
};

struct bench {
    const struct membench_plan *plan;
    struct memory *memory;
    struct membench_rows *rows;
    struct memory_span *spans; /* one for each chunk */
    double *fastest;           /* each span's own time in a concurrent pass */
    uint64_t random;
    /* What is being measured. */
    struct trial trial;
    struct memory_pass pass;
    int first_chunk;
    struct membench_row names;
};

static void name_of(char *name, size_t size, const char *names, int index)
{
    for (; index > 0; index--)
        names += strcspn(names, "|") + 1;
    text_format(name, size, "%.*s", (int)strcspn(names, "|"), names);
}

static void begin_trial(struct bench *b, struct trial trial)
{
    struct membench_row *row = &b->names;
    b->trial = trial;
    *row = (struct membench_row){.repeat = trial.repeat, .launches = b->plan->options.launches};
    name_of(row->test, sizeof row->test, MEMBENCH_TESTS "|" MEMBENCH_REFERENCE, trial.test);
    name_of(row->mode, sizeof row->mode, MEMBENCH_MODES, trial.mode);
    name_of(row->pool, sizeof row->pool, MEMBENCH_POOLS, trial.pool);
    name_of(row->dtype, sizeof row->dtype, MEMBENCH_DTYPES, trial.element);
}

static int blocks_of(const struct membench_plan *plan, enum block_pool pool, struct chunk chunk)
{
    double share = (double)chunk.bytes / (double)plan->chunked_bytes;
    if (pool == POOL_SINGLE)
        return 1;
    if (pool == POOL_MULTI)
        return max_int((int)(plan->full_blocks * share + 1e-9), 1);
    return pool == POOL_MANUAL && plan->options.blocks > 0 ? plan->options.blocks
                                                           : plan->full_blocks;
}

static void lay_out(struct bench *b, int first, int count)
{
    const struct trial *t = &b->trial;
    bool strided = t->test >= TEST_RANDOM_READ && t->test != TEST_REFERENCE;
    b->first_chunk = first;
    b->pass = (struct memory_pass){.action = t->test == TEST_REFERENCE ? ACTION_REFERENCE
                                                                       : t->test % TEST_RANDOM_READ,
                                   .element = t->element,
                                   .mode = t->mode,
                                   .seed = random_next(&b->random) >> 8,
                                   .stride = strided ? b->plan->prime : 1,
                                   .block_threads = b->plan->block_threads,
                                   .launches = b->plan->options.launches,
                                   .spans = b->spans,
                                   .count = count};
    for (int i = 0; i < count; i++) {
        struct chunk chunk = b->plan->chunks[first + i];
        uint64_t elements = membench_elements(chunk, t->test, t->element);
        b->spans[i] = (struct memory_span){.from = chunk.start,
                                           .to = chunk.start + chunk.bytes -
                                                 elements * element_bytes(t->element),
                                           .elements = elements,
                                           .blocks = blocks_of(b->plan, t->pool, chunk)};
        b->fastest[i] = INFINITY;
    }
}

/* The sum of i modulo 2^bits over all i below `end`, itself modulo 2^64. */
static uint64_t sum_below(uint64_t end, unsigned bits)
{
    const unsigned __int128 period = (unsigned __int128)1 << bits;
    const unsigned __int128 rest = end % period;
    return (uint64_t)(end / period * (period / 2 * (period - 1)) + (rest * rest - rest) / 2);
}

static uint64_t pattern_sum(uint64_t seed, uint64_t elements, enum element element)
{
    uint64_t lanes = element == ELEMENT_INT128 ? 2 : 1;
    unsigned bits = (unsigned)(8 * element_bytes(element) / lanes);
    return sum_below(seed + elements * lanes, bits) - sum_below(seed, bits);
}

static accsplit_status wrong(const struct bench *b, int span, const char *what,
                             accsplit_error *error)
{
    const struct membench_row *row = &b->names;
    int chunk = b->first_chunk + span;
    return FAIL(error, ACCSPLIT_DEVICE,
                "the %s test (%s, %s, %s) failed in chunk %d, at %.6g GiB: %s. The memory may be "
                "faulty",
                row->test, row->mode, row->pool, row->dtype, chunk,
                (double)b->plan->chunks[chunk].start / GIB, what);
}

/* Writes or checks a pattern at one end of a span: in order, untimed, and with the whole device. */
static accsplit_status sweep(struct bench *b, int index, enum memory_action action, uint64_t place,
                             uint64_t seed, accsplit_error *error)
{
    struct memory_span span = {.from = place,
                               .to = place,
                               .elements = b->spans[index].elements,
                               .blocks = b->memory->full_blocks};
    struct memory_pass pass = {.action = action,
                               .element = b->pass.element,
                               .seed = seed,
                               .stride = 1,
                               .block_threads = b->memory->most_block_threads,
                               .launches = 1,
                               .spans = &span,
                               .count = 1};
    double seconds;
    char what[80];
    TRY(b->memory->ops->run(b->memory, &pass, &seconds, error));
    TEXT_SET(what, "%llu of its values are wrong", (unsigned long long)span.sum);
    return span.sum ? wrong(b, index, what, error) : ACCSPLIT_OK;
}

/* A destination starts with every element wrong, so that one that is left out shows. */
static accsplit_status fill(struct bench *b, accsplit_error *error)
{
    for (int i = 0; i < b->pass.count; i++) {
        if (b->pass.action != ACTION_WRITE)
            TRY(sweep(b, i, ACTION_WRITE, b->spans[i].from, b->pass.seed, error));
        if (b->pass.action != ACTION_READ)
            TRY(sweep(b, i, ACTION_WRITE, b->spans[i].to, b->pass.seed + 1, error));
    }
    return ACCSPLIT_OK;
}

static accsplit_status run_pass(void *context, int calls, double *seconds, accsplit_error *error)
{
    struct bench *b = context;
    struct memory_pass pass = b->pass;
    pass.launches *= calls;
    TRY(b->memory->ops->run(b->memory, &pass, seconds, error));
    for (int i = 0; i < pass.count; i++) {
        const struct memory_span *span = &pass.spans[i];
        b->fastest[i] = smaller(b->fastest[i], span->seconds / calls);
        if (pass.action == ACTION_READ &&
            span->sum != pass.launches * pattern_sum(pass.seed, span->elements, pass.element))
            return wrong(b, i, "what was read does not add up to what was written", error);
    }
    return ACCSPLIT_OK;
}

static accsplit_status measure(struct bench *b, int first, int count, struct timing *timing,
                               accsplit_error *error)
{
    lay_out(b, first, count);
    TRY(fill(b, error));
    struct timed timed = {.run = run_pass,
                          .context = b,
                          .name = b->names.test,
                          .loads_lazily = b->memory->is_gpu && first == 0};
    TRY(timing_run(&timed, &limits, timing, error));
    for (int i = 0; i < count && b->pass.action != ACTION_READ; i++)
        TRY(sweep(b, i, ACTION_CHECK, b->spans[i].to, b->pass.seed, error));
    return ACCSPLIT_OK;
}

/* Adds the row of one span of the pass, or with -1 of them all. */
static accsplit_status add_row(struct bench *b, int span, struct timing timing,
                               accsplit_error *error)
{
    struct membench_rows *rows = b->rows;
    struct membench_row *items =
        array_reserve(rows->items, &rows->capacity, rows->count + 1, sizeof *items);
    if (!items)
        return FAIL_NO_MEMORY(error);
    rows->items = items;
    struct membench_row row = b->names;
    row.chunk = span < 0 ? -1 : b->first_chunk + span;
    row.start = span < 0 ? 0 : (int64_t)b->plan->chunks[row.chunk].start;
    row.size = (int64_t)(span < 0 ? b->plan->chunked_bytes : b->plan->chunks[row.chunk].bytes);
    for (int i = max_int(span, 0); i < (span < 0 ? b->pass.count : span + 1); i++)
        row.blocks += b->spans[i].blocks;
    row.block_threads = b->pass.block_threads;
    if (b->trial.test == TEST_REFERENCE)
        row.blocks = row.block_threads = 0;
    row.streams = b->pass.mode == MEMORY_CONCURRENT ? b->plan->options.streams : 0;
    row.stride = (int64_t)b->pass.stride;
    row.seconds = larger(timing.seconds, least_seconds);
    row.spread = timing.repeats > 1 ? timing.spread : NAN;
    items[rows->count++] = row;
    return ACCSPLIT_OK;
}

static accsplit_status run_sequential(struct bench *b, accsplit_error *error)
{
    const int count = b->plan->count;
    struct timing timing;
    for (int i = 0; i < count; i++) {
        TRY(measure(b, i, 1, &timing, error));
        TRY(add_row(b, 0, timing, error));
    }
    struct membench_row *rows = b->rows->items + b->rows->count - count;
    TRY(membench_mark_slow(rows, count, error));
    /* Noise only adds time and comes in bursts, so a suspect gets a second chance. */
    for (int i = 0; i < count; i++) {
        if (!rows[i].slow)
            continue;
        TRY(measure(b, i, 1, &timing, error));
        if (timing.seconds < rows[i].seconds) {
            rows[i].seconds = timing.seconds;
            rows[i].spread = timing.repeats > 1 ? timing.spread : NAN;
        }
    }
    return membench_mark_slow(rows, count, error);
}

static accsplit_status run_together(struct bench *b, accsplit_error *error)
{
    const int count = b->plan->count;
    struct timing timing;
    TRY(measure(b, 0, count, &timing, error));
    if (b->trial.mode == MEMORY_CONCURRENT) {
        for (int i = 0; i < count; i++)
            TRY(add_row(b, i, (struct timing){.seconds = b->fastest[i]}, error));
        TRY(membench_mark_slow(b->rows->items + b->rows->count - count, count, error));
    }
    return add_row(b, -1, timing, error);
}

static accsplit_status run_reference(struct bench *b, int repeat, accsplit_error *error)
{
    int largest = 0;
    for (int i = 1; i < b->plan->count; i++)
        largest = b->plan->chunks[i].bytes > b->plan->chunks[largest].bytes ? i : largest;
    struct timing timing;
    begin_trial(
        b, (struct trial){TEST_REFERENCE, MEMORY_SEQUENTIAL, POOL_ALL, ELEMENT_UINT64, repeat});
    TRY(measure(b, largest, 1, &timing, error));
    return add_row(b, 0, timing, error);
}

enum { MOST_TRIALS = MEMORY_TESTS * MEMORY_MODES * BLOCK_POOLS * ELEMENTS };

static int list_trials(const struct membench_options *o, struct trial trials[MOST_TRIALS])
{
    int count = 0;
    for (int i = 0; i < MOST_TRIALS; i++) {
        struct trial t = {.test = i / ELEMENTS / BLOCK_POOLS / MEMORY_MODES,
                          .mode = i / ELEMENTS / BLOCK_POOLS % MEMORY_MODES,
                          .pool = i / ELEMENTS % BLOCK_POOLS,
                          .element = i % ELEMENTS};
        if (o->tests >> t.test & o->modes >> t.mode & o->pools >> t.pool & o->dtypes >> t.element &
            1)
            trials[count++] = t;
    }
    return count;
}

static accsplit_status run_all(struct bench *b, const struct progress *progress,
                               accsplit_error *error)
{
    const struct membench_plan *plan = b->plan;
    struct trial trials[MOST_TRIALS];
    const int count = list_trials(&plan->options, trials);
    TRY(b->memory->ops->reserve(b->memory, plan->reserved_bytes, plan->count, plan->options.streams,
                                error));
    for (int repeat = 0; repeat < plan->options.repeats; repeat++) {
        TRY(run_reference(b, repeat, error));
        for (int i = 0; i < count; i++) {
            trials[i].repeat = repeat;
            begin_trial(b, trials[i]);
            progress_report(progress, b->names.test,
                            (repeat + (double)i / count) / plan->options.repeats);
            TRY(trials[i].mode == MEMORY_SEQUENTIAL ? run_sequential(b, error)
                                                    : run_together(b, error));
        }
    }
    return ACCSPLIT_OK;
}

accsplit_status membench_run(const struct membench_plan *plan, struct memory *memory,
                             const struct progress *progress, struct membench_rows *rows,
                             accsplit_error *error)
{
    struct bench b = {.plan = plan,
                      .memory = memory,
                      .rows = rows,
                      .spans = calloc((size_t)plan->count, sizeof *b.spans),
                      .fastest = calloc((size_t)plan->count, sizeof *b.fastest)};
    accsplit_status status =
        b.spans && b.fastest ? run_all(&b, progress, error) : FAIL_NO_MEMORY(error);
    free(b.spans);
    free(b.fastest);
    return status;
}
