/* The host's memory under test. */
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
#include "device/host/threads.h"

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
    struct thread_team *team;
    pthread_mutex_t mutex;
};

/* What the team is given: the shares of the spans from `first` on, dealt to `threads` in turn. */
struct launch {
    struct host_memory *host;
    const struct memory_pass *pass;
    int first, threads;
    int64_t shares;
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
    pthread_mutex_lock(&host->mutex);
    span->sum += sum;
    lane->began = smaller(lane->began, began);
    lane->ended = larger(lane->ended, ended);
    pthread_mutex_unlock(&host->mutex);
}

static void run_shares(void *argument, int thread)
{
    const struct launch *it = argument;
    const struct lane *lanes = it->host->lanes;
    int index = it->first;
    for (int64_t share = thread; share < it->shares; share += it->threads) {
        while (share >= lanes[index].first_share + lanes[index].shares)
            index++;
        run_part(it->host, it->pass, index, share - lanes[index].first_share);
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
    struct launch all = {host, pass, first, shares > 1 ? host->memory.full_blocks : 1, shares};
    thread_team_run(host->team, all.threads, run_shares, &all);
    for (int i = first; i < end; i++)
        pass->spans[i].seconds += host->lanes[i].ended - host->lanes[i].began;
}

/* The Copy loop of STREAM, left to the compiler. */
static void copy_as_stream(void *argument, int thread)
{
    const struct launch *it = argument;
    const struct host_memory *host = it->host;
    const struct memory_pass *pass = it->pass;
    uint64_t *to = (uint64_t *)(host->reservation + pass->spans->to);
    const uint64_t *from = (const uint64_t *)(host->reservation + pass->spans->from);
    const int64_t words = (int64_t)(pass->spans->elements * element_bytes(pass->element) / 8);
    const int64_t end = words * (thread + 1) / it->threads;
    for (int64_t i = words * thread / it->threads; i < end; i++)
        to[i] = from[i];
}

static accsplit_status run_host_pass(struct memory *memory, const struct memory_pass *pass,
                                     double *seconds, accsplit_error *error)
{
    (void)error;
    struct host_memory *host = (struct host_memory *)memory;
    const int at_once = pass->mode == MEMORY_CONCURRENT ? host->streams : pass->count;
    for (int i = 0; i < pass->count; i++)
        pass->spans[i].seconds = (double)(pass->spans[i].sum = 0);
    double before = clock_seconds();
    for (int repeat = 0; repeat < pass->launches; repeat++) {
        if (pass->action == ACTION_REFERENCE)
            thread_team_run(host->team, memory->full_blocks, copy_as_stream,
                            &(struct launch){host, pass, .threads = memory->full_blocks});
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
    thread_team_free(host->team);
    free(host->reservation);
    free(host->lanes);
    free(host);
}

accsplit_status host_memory_open(int threads, struct memory **memory, accsplit_error *error)
{
    static const struct memory_ops ops = {
        .reserve = reserve, .run = run_host_pass, .close = close_memory};
    static const struct blas no_blas;
    struct host_memory *host = calloc(1, sizeof *host);
    if (!host)
        return FAIL_NO_MEMORY(error);
    host->memory = (struct memory){.ops = &ops,
                                   .free_bytes = quota_available_bytes(node_root()),
                                   .full_blocks = threads,
                                   .most_block_threads = 1};
    host->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    host->team = thread_team_new(threads, NULL, &no_blas);
    if (!host->team || thread_team_reserve(host->team, threads) < threads) {
        close_memory(&host->memory);
        return FAIL(error, ACCSPLIT_NO_MEMORY, "cannot start %d threads; ask for fewer", threads);
    }
    *memory = &host->memory;
    return ACCSPLIT_OK;
}
