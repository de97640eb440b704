/* Cuts a memory into chunks and chooses the stride, or says why that cannot be done. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "instruments/membench/membench.h"

static const double default_fraction = 0.95;

struct membench_options membench_defaults(void)
{
    return (struct membench_options){.tests = 1U << TEST_READ | 1U << TEST_WRITE | 1U << TEST_COPY,
                                     .modes = 1U << MEMORY_SEQUENTIAL | 1U << MEMORY_CONCURRENT,
                                     .pools = 1U << POOL_SINGLE | 1U << POOL_MULTI,
                                     .dtypes = 1U << ELEMENT_INT8 | 1U << ELEMENT_INT32 |
                                               1U << ELEMENT_UINT64,
                                     .thread_fraction = 1,
                                     .block_threads = -1,
                                     .blocks = -1,
                                     .launches = 1,
                                     .repeats = 1,
                                     .streams = 8};
}

uint64_t membench_elements(struct chunk chunk, enum memory_test test, enum element element)
{
    bool copies = test == TEST_COPY || test >= TEST_RANDOM_COPY;
    return chunk.bytes / element_bytes(element) / (copies ? 2 : 1);
}

static uint64_t whole_pages(double bytes)
{
    return (uint64_t)(bytes / CHUNK_ALIGNMENT) * CHUNK_ALIGNMENT;
}

/* To the nearest page, so that chunks which touch in decimal also touch in bytes. */
static uint64_t gib_bytes(double gib)
{
    return whole_pages(gib * GIB + 0.5 * CHUNK_ALIGNMENT);
}

static double in_gib(uint64_t bytes)
{
    return (double)bytes / GIB;
}

static accsplit_status make_room(struct membench_plan *plan, uint64_t count, accsplit_error *error)
{
    if (count > MOST_CHUNKS)
        return FAIL(error, ACCSPLIT_INVALID,
                    "that makes %llu chunks, and the most is %d; raise --chunk-size, or lower "
                    "--reserve",
                    (unsigned long long)count, MOST_CHUNKS);
    plan->chunks = calloc(count, sizeof *plan->chunks);
    plan->count = plan->chunks ? (int)count : 0;
    return plan->chunks ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}

static accsplit_status parse_chunk(const char *text, int length, struct chunk *chunk,
                                   accsplit_error *error)
{
    char pair[128];
    double start = 0;
    double size = 0;
    char *colon = TEXT_SET(pair, "%.*s", length, text) ? strchr(pair, ':') : NULL;
    if (colon)
        *colon = '\0';
    if (!colon || !text_to_double(pair, &start) || !text_to_double(colon + 1, &size) || start < 0 ||
        size <= 0 || start + size > MOST_GIB)
        return FAIL(error, ACCSPLIT_INVALID,
                    "--chunks takes START:SIZE pairs in GiB, such as 0:1,4:0.5, not '%.*s'", length,
                    text);
    if (size * GIB < CHUNK_ALIGNMENT)
        return FAIL(error, ACCSPLIT_INVALID, "chunk '%.*s' is under the least size, %d bytes",
                    length, text, CHUNK_ALIGNMENT);
    *chunk = (struct chunk){gib_bytes(start), gib_bytes(start + size) - gib_bytes(start)};
    return ACCSPLIT_OK;
}

static accsplit_status parse_chunks(struct membench_plan *plan, accsplit_error *error)
{
    const char *text = plan->options.chunks;
    uint64_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ',';
    TRY(make_room(plan, count, error));
    for (int i = 0; i < plan->count; i++) {
        const struct chunk *a = &plan->chunks[i];
        int length = (int)strcspn(text, ",");
        TRY(parse_chunk(text, length, &plan->chunks[i], error));
        text += length + 1;
        for (const struct chunk *b = plan->chunks; b < a; b++)
            if (a->start < b->start + b->bytes && b->start < a->start + a->bytes)
                return FAIL(error, ACCSPLIT_INVALID, "chunks %.6g:%.6g and %.6g:%.6g overlap",
                            in_gib(b->start), in_gib(b->bytes), in_gib(a->start), in_gib(a->bytes));
    }
    return ACCSPLIT_OK;
}

/* Other programs live in the host's memory too, so there the default is only what is needed. */
static accsplit_status choose_reservation(struct membench_plan *plan, const struct memory *memory,
                                          accsplit_error *error)
{
    const struct membench_options *o = &plan->options;
    double fraction = o->memory_fraction > 0 ? o->memory_fraction : default_fraction;
    double bytes = fraction * memory->free_bytes;
    if (o->reserve_gib * GIB > bytes)
        return FAIL(error, ACCSPLIT_INVALID,
                    "--reserve %.6g is more than %.6g of the free memory, which is %.4g GiB",
                    o->reserve_gib, fraction, memory->free_bytes / GIB);
    double needed = (double)gib_bytes(o->chunk_gib);
    for (int i = 0; i < plan->count; i++)
        needed = larger(needed, (double)(plan->chunks[i].start + plan->chunks[i].bytes));
    if (o->reserve_gib > 0)
        bytes = (double)gib_bytes(o->reserve_gib);
    else if (!memory->is_gpu && o->memory_fraction == 0)
        bytes =
            smaller(bytes, larger(needed, o->chunks ? 0 : smaller(GIB, memory->free_bytes / 4)));
    plan->reserved_bytes = whole_pages(bytes);
    for (const struct chunk *c = plan->chunks; c < plan->chunks + plan->count; c++)
        if (c->start + c->bytes > plan->reserved_bytes)
            return FAIL(error, ACCSPLIT_INVALID,
                        "chunk %.6g:%.6g lies outside the reservation of %.6g GiB",
                        in_gib(c->start), in_gib(c->bytes), in_gib(plan->reserved_bytes));
    return ACCSPLIT_OK;
}

static accsplit_status cut_evenly(struct membench_plan *plan, accsplit_error *error)
{
    /* A small reservation still gets four chunks, so that there are some to compare. */
    double asked = plan->options.chunk_gib * GIB;
    uint64_t bytes =
        whole_pages(asked > 0 ? asked : smaller(GIB, (double)plan->reserved_bytes / 4));
    if (!bytes)
        return FAIL(error, ACCSPLIT_INVALID,
                    "a chunk would be under the least size, %d bytes; raise --chunk-size or "
                    "--reserve",
                    CHUNK_ALIGNMENT);
    if (bytes > plan->reserved_bytes)
        return FAIL(error, ACCSPLIT_INVALID,
                    "a chunk of %.6g GiB lies outside the reservation of %.6g GiB; lower "
                    "--chunk-size",
                    in_gib(bytes), in_gib(plan->reserved_bytes));
    TRY(make_room(plan, plan->reserved_bytes / bytes, error));
    for (int i = 0; i < plan->count; i++)
        plan->chunks[i] = (struct chunk){(uint64_t)i * bytes, bytes};
    return ACCSPLIT_OK;
}

static uint64_t common_factor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A stride visits every element exactly when it shares no factor with their number. Counts are
 * whole pages over a power of two, so every test and type of a chunk has the same prime factors. */
static const struct chunk *chunk_missed_by(const struct membench_plan *plan, uint64_t stride)
{
    for (const struct chunk *c = plan->chunks; c < plan->chunks + plan->count; c++)
        if (common_factor(c->bytes, stride) != 1)
            return c;
    return NULL;
}

static bool is_prime(uint64_t number)
{
    for (uint64_t factor = 2; factor * factor <= number; factor++)
        if (number % factor == 0)
            return false;
    return true;
}

static accsplit_status choose_prime(struct membench_plan *plan, accsplit_error *error)
{
    /* Far enough that each visit is to a new page, which no prefetcher follows. */
    enum { LEAST_STRIDE = 1000000 };
    if (!plan->options.prime) {
        for (plan->prime = LEAST_STRIDE;
             !is_prime(plan->prime) || chunk_missed_by(plan, plan->prime);)
            plan->prime++;
        return ACCSPLIT_OK;
    }
    plan->prime = (uint64_t)plan->options.prime;
    const struct chunk *missed = chunk_missed_by(plan, plan->prime);
    if (missed)
        return FAIL(error, ACCSPLIT_INVALID,
                    "a stride of %d would not visit every element of chunk %.6g:%.6g, since it "
                    "shares a factor with their number; leave out --prime to have one chosen",
                    plan->options.prime, in_gib(missed->start), in_gib(missed->bytes));
    return ACCSPLIT_OK;
}

static accsplit_status choose_shape(struct membench_plan *plan, const struct memory *memory,
                                    accsplit_error *error)
{
    const struct membench_options *o = &plan->options;
    if (memory->is_gpu && o->block_threads > memory->most_block_threads)
        return FAIL(error, ACCSPLIT_INVALID, "a block has at most %d threads on this GPU, not %d",
                    memory->most_block_threads, o->block_threads);
    int threads = o->block_threads > 0 ? o->block_threads : memory->most_block_threads;
    /* A host block has no threads to spare, so there the fraction thins out the blocks. */
    double of_threads = memory->is_gpu ? o->thread_fraction : 1;
    double of_blocks = memory->is_gpu ? 1 : o->thread_fraction;
    plan->block_threads = max_int((int)(threads * of_threads), 1);
    plan->full_blocks = max_int((int)(memory->full_blocks * of_blocks), 1);
    return ACCSPLIT_OK;
}

accsplit_status membench_plan(const struct membench_options *options, const struct memory *memory,
                              struct membench_plan *plan, accsplit_error *error)
{
    *plan = (struct membench_plan){.options = *options};
    if (options->chunks && options->chunk_gib > 0)
        return FAIL(error, ACCSPLIT_INVALID, "give --chunks or --chunk-size, not both");
    if (options->blocks > 0 && !(options->pools >> POOL_MANUAL & 1))
        return FAIL(error, ACCSPLIT_INVALID, "--blocks is for the manual pool; add it to --pools");
    if (options->chunks)
        TRY(parse_chunks(plan, error));
    TRY(choose_reservation(plan, memory, error));
    if (!options->chunks)
        TRY(cut_evenly(plan, error));
    for (int i = 0; i < plan->count; i++)
        plan->chunked_bytes += plan->chunks[i].bytes;
    TRY(choose_prime(plan, error));
    return choose_shape(plan, memory, error);
}
