/* The host's memory under test, with OpenMP. */
#include "device/membench.h"

#include <math.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/clock.h"
#include "base/error.h"
#include "base/node.h"
#include "base/quota.h"
#include "base/util.h"

/* Shares begin at multiples of GRAIN elements, so that no two write to one cache line. */
enum { TILE = 1 << 16, GRAIN = 64 };

/* Visits `first` to `end` of a span. */
struct share {
    enum memory_action action;
    void *to;
    const void *from;
    uint64_t first, end, elements, seed, stride;
};

#define NAME(name) name##_int8
#define WORD uint8_t
#define LANES 1
#define SUM uint32_t
#include "device/host/membench_loops.h"

#define NAME(name) name##_int32
#define WORD uint32_t
#define LANES 1
#define SUM uint64_t
#include "device/host/membench_loops.h" // NOLINT(readability-duplicate-include)

#define NAME(name) name##_uint64
#define WORD uint64_t
#define LANES 1
#define SUM uint64_t
#include "device/host/membench_loops.h" // NOLINT(readability-duplicate-include)

#define NAME(name) name##_int128
#define WORD uint64_t
#define LANES 2
#define SUM uint64_t
#include "device/host/membench_loops.h" // NOLINT(readability-duplicate-include)

/* An ordinary store first reads its cache line, which halves the rate of writing. These go past the
 * cache. False where the processor has no such store. */
static bool stream_words(const struct share *share, uint64_t lanes)
{
#ifdef __SSE2__
    __m128i *to = share->to;
    const __m128i *from = share->from;
    const uint64_t first = share->first * lanes / 2;
    const uint64_t end = share->end * lanes / 2;
    const uint64_t word = share->seed + 2 * first;
    __m128i next = _mm_set_epi64x((int64_t)(word + 1), (int64_t)word);
    if (share->action == ACTION_COPY) {
#pragma GCC unroll 4
        for (uint64_t i = first; i < end; i++)
            _mm_stream_si128(to + i, from[i]);
    } else {
#pragma GCC unroll 4
        for (uint64_t i = first; i < end; i++) {
            _mm_stream_si128(to + i, next);
            next = _mm_add_epi64(next, _mm_set1_epi64x(2));
        }
    }
    _mm_sfence();
    return true;
#else
    (void)share, (void)lanes;
    return false;
#endif
}

static uint64_t run_share(const struct share *share, enum element element)
{
    static uint64_t (*const loops[ELEMENTS][2])(const struct share *) = {
        {in_order_int8, by_stride_int8},
        {in_order_int32, by_stride_int32},
        {in_order_uint64, by_stride_uint64},
        {in_order_int128, by_stride_int128}};
    bool stores = share->action == ACTION_WRITE || share->action == ACTION_COPY;
    if (stores && share->stride == 1 && element >= ELEMENT_UINT64 &&
        stream_words(share, element_bytes(element) / sizeof(uint64_t)))
        return 0;
    return loops[element][share->stride != 1](share);
}

/* A span's place among the shares of a launch, and when work on it began and ended. */
struct lane {
    int64_t first_share, shares;
    double began, ended;
};

struct host_memory {
    struct memory memory;
    char *reservation;
    struct lane *lanes;
    int streams;
};

static void run_part(struct host_memory *host, const struct memory_pass *pass, int index,
                     int64_t part)
{
    struct memory_span *span = &pass->spans[index];
    struct lane *lane = &host->lanes[index];
    uint64_t each = GRAIN * (uint64_t)ceil_div((int64_t)span->elements, GRAIN * lane->shares);
    uint64_t first = (uint64_t)part * each;
    if (first >= span->elements)
        return;
    struct share share = {.action = pass->action,
                          .to = host->reservation + span->to,
                          .from = host->reservation + span->from,
                          .first = first,
                          .end = first + each < span->elements ? first + each : span->elements,
                          .elements = span->elements,
                          .seed = pass->seed,
                          .stride = pass->stride};
    double began = clock_seconds();
    uint64_t sum = run_share(&share, pass->element);
    double ended = clock_seconds();
#pragma omp critical(membench)
    {
        span->sum += sum;
        lane->began = smaller(lane->began, began);
        lane->ended = larger(lane->ended, ended);
    }
}

/* One parallel loop over the blocks of spans `first` to `end`. */
static void launch(struct host_memory *host, const struct memory_pass *pass, int first, int end)
{
    int64_t shares = 0;
    for (int i = first; i < end; i++) {
        int64_t asked = (int64_t)pass->spans[i].blocks * pass->block_threads;
        int64_t most = ceil_div((int64_t)pass->spans[i].elements, GRAIN);
        host->lanes[i] = (struct lane){shares, asked < most ? asked : most, INFINITY, 0};
        shares += host->lanes[i].shares;
    }
#pragma omp parallel num_threads(host->memory.full_blocks) if (shares > 1)
    {
        int index = first;
#pragma omp for schedule(static, 1)
        for (int64_t share = 0; share < shares; share++) {
            while (share >= host->lanes[index].first_share + host->lanes[index].shares)
                index++;
            run_part(host, pass, index, share - host->lanes[index].first_share);
        }
    }
    for (int i = first; i < end; i++)
        pass->spans[i].seconds += host->lanes[i].ended - host->lanes[i].began;
}

/* The Copy loop of STREAM, left to the compiler. */
static void copy_as_stream(const struct host_memory *host, const struct memory_pass *pass)
{
    uint64_t *to = (uint64_t *)(host->reservation + pass->spans->to);
    const uint64_t *from = (const uint64_t *)(host->reservation + pass->spans->from);
    const int64_t words = (int64_t)(pass->spans->elements * element_bytes(pass->element) / 8);
#pragma omp parallel for num_threads(host->memory.full_blocks) schedule(static)
    for (int64_t i = 0; i < words; i++)
        to[i] = from[i];
}

static accsplit_status run(struct memory *memory, const struct memory_pass *pass, double *seconds,
                           accsplit_error *error)
{
    (void)error;
    struct host_memory *host = (struct host_memory *)memory;
    const int at_once = pass->mode == MEMORY_CONCURRENT ? host->streams : pass->count;
    for (int i = 0; i < pass->count; i++)
        pass->spans[i].seconds = (double)(pass->spans[i].sum = 0);
    double before = clock_seconds();
    for (int repeat = 0; repeat < pass->launches; repeat++) {
        if (pass->action == ACTION_REFERENCE)
            copy_as_stream(host, pass);
        else
            for (int first = 0; first < pass->count; first += at_once)
                launch(host, pass, first, min_int(first + at_once, pass->count));
    }
    *seconds = clock_seconds() - before;
    return ACCSPLIT_OK;
}

static accsplit_status reserve(struct memory *memory, uint64_t bytes, int spans, int streams,
                               accsplit_error *error)
{
    struct host_memory *host = (struct host_memory *)memory;
    host->reservation = pages_allocate(bytes);
    host->lanes = calloc((size_t)spans, sizeof *host->lanes);
    host->streams = streams;
    if (!host->reservation || !host->lanes)
        return FAIL(error, ACCSPLIT_NO_MEMORY,
                    "the host has no room for %.4g GiB; ask for less with --reserve",
                    (double)bytes * 0x1p-30);
    return ACCSPLIT_OK;
}

static void close_memory(struct memory *memory)
{
    struct host_memory *host = (struct host_memory *)memory;
    free(host->reservation);
    free(host->lanes);
    free(host);
}

accsplit_status host_memory_open(int threads, struct memory **memory, accsplit_error *error)
{
    static const struct memory_ops ops = {.reserve = reserve, .run = run, .close = close_memory};
    struct host_memory *host = calloc(1, sizeof *host);
    if (!host)
        return FAIL_NO_MEMORY(error);
    host->memory = (struct memory){.ops = &ops,
                                   .free_bytes = quota_available_bytes(node_root()),
                                   .full_blocks = threads,
                                   .most_block_threads = 1};
    *memory = &host->memory;
    return ACCSPLIT_OK;
}
