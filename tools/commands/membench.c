/* accsplit membench: the bandwidth of each chunk of a GPU's memory, or of the host's. */
#include "instruments/membench/membench.h"

#include <stdlib.h>

#include "calibrate/node/placement.h"
#include "tools/cli/membench_output.h"
#include "tools/cli/progress.h"
#include "tools/commands/commands.h"

static const struct flag flag_memory = {
    "device", "DEVICE",
    "cuda:N or N for a GPU, none or host for the host (default: cuda:0 if it is usable)", 0};
static const struct flag flag_tests = {
    "tests", "LIST",
    "Of read, write, copy, random-read, random-write, random-copy (default: read,write,copy)", 0};
static const struct flag flag_modes = {
    "modes", "LIST", "Of sequential, concurrent, distributed (default: sequential,concurrent)", 0};
static const struct flag flag_pools = {
    "pools", "LIST", "Of single, multi, all, manual (default: single,multi; manual with --blocks)",
    0};
static const struct flag flag_dtypes = {
    "dtypes", "LIST", "Of int8, int32, uint64, int128 (default: int8,int32,uint64)", 0};
static const struct flag flag_chunks = {"chunks", "START:SIZE,...", "Test these chunks, in GiB", 0};
static const struct flag flag_chunk_size = {
    "chunk-size", "GIB",
    "Otherwise, the size of each (default: 1, or a quarter of a smaller reservation)", 0};
static const struct flag flag_memory_fraction = {"memory-fraction", "SHARE",
                                                 "The share of free memory to reserve (default: "
                                                 "0.95; on the host 1 GiB or what the chunks need)",
                                                 0};
static const struct flag flag_reserve = {"reserve", "GIB", "Reserve just this much of that share",
                                         0};
static const struct flag flag_thread_fraction = {
    "thread-fraction", "SHARE", "The share of a block's threads, or of the host's (default: 1)", 0};
static const struct flag flag_block_threads = {"block-threads", "N",
                                               "Threads in a block (default: -1, the most)", 0};
static const struct flag flag_blocks = {
    "blocks", "N", "Blocks for each chunk in the manual pool (default: -1, the whole device)", 0};
static const struct flag flag_launches = {"launches", "N", "Launches in a timing (default: 1)", 0};
static const struct flag flag_repeats = {"repeats", "N", "Repeats of each test (default: 1)", 0};
static const struct flag flag_streams = {"streams", "N",
                                         "Chunks at once in concurrent mode (default: 8)", 0};
static const struct flag flag_prime = {
    "prime", "N", "The stride of the random tests (default: 0, which has one chosen)", 0};
static const struct flag flag_raw = {"raw", NULL, "Print tab-separated values", 0};
static const struct flag flag_output = {
    "output", "FILE", "Also write tab-separated values here (default: benchmark_result)", 0};
static const struct flag flag_dump_chunks = {"dump-chunks", NULL,
                                             "List the chunks on standard error first", 0};

/* A bit for each name in a list between commas. */
static unsigned flag_set(const struct request *request, const struct flag *flag, const char *names,
                         unsigned otherwise)
{
    const char *word = flag_text(request, flag);
    unsigned set = word ? 0 : otherwise;
    while (word) {
        size_t length = strcspn(word, ",");
        int index = choice_index(names, word, length);
        if (index < 0)
            usage_error(request, "--%s takes a list of %s, not '%.*s'", flag->name, names,
                        (int)length, word);
        set |= 1U << index;
        word = word[length] ? word + length + 1 : NULL;
    }
    return set;
}

static int flag_shape(const struct request *request, const struct flag *flag, int most)
{
    int value = flag_int(request, flag, -1, most, -1);
    if (!value)
        usage_error(request, "--%s takes 1 or more, or -1 for the device's own", flag->name);
    return value;
}

static struct membench_options read_options(const struct request *r)
{
    const double least = 1e-9;
    struct membench_options o = membench_defaults();
    o.blocks = flag_shape(r, &flag_blocks, MOST_MANUAL_BLOCKS);
    o.block_threads = flag_shape(r, &flag_block_threads, MOST_THREADS);
    o.tests = flag_set(r, &flag_tests, MEMBENCH_TESTS, o.tests);
    o.modes = flag_set(r, &flag_modes, MEMBENCH_MODES, o.modes);
    o.pools = flag_set(r, &flag_pools, MEMBENCH_POOLS, o.blocks > 0 ? 1U << POOL_MANUAL : o.pools);
    o.dtypes = flag_set(r, &flag_dtypes, MEMBENCH_DTYPES, o.dtypes);
    o.chunks = flag_text(r, &flag_chunks);
    o.chunk_gib = flag_number(r, &flag_chunk_size, least, MOST_GIB, o.chunk_gib);
    o.reserve_gib = flag_number(r, &flag_reserve, least, MOST_GIB, o.reserve_gib);
    o.memory_fraction = flag_number(r, &flag_memory_fraction, least, 1, o.memory_fraction);
    o.thread_fraction = flag_number(r, &flag_thread_fraction, least, 1, o.thread_fraction);
    o.launches = flag_int(r, &flag_launches, 1, 1000000, o.launches);
    o.repeats = flag_int(r, &flag_repeats, 1, 10000, o.repeats);
    o.streams = flag_int(r, &flag_streams, 1, 1024, o.streams);
    o.prime = flag_int(r, &flag_prime, 0, INT_MAX, o.prime);
    return o;
}

static struct device_name read_device(const struct request *request)
{
    const char *text = flag_text(request, &flag_memory);
    if (text && strcmp(text, MEMBENCH_HOST) == 0)
        return (struct device_name){DEVICE_NONE, 0};
    if (text && *text >= '0' && *text <= '9')
        return device_name_of_gpu(flag_int(request, &flag_memory, 0, 1024, 0));
    struct device_name name = request_device(request);
    if (device_traits_of(name).shares_memory)
        usage_error(request, "a pool has no memory of its own; for the host's, give --device none");
    return name;
}

static struct membench_outputs read_outputs(const struct request *request)
{
    const char *file = flag_text(request, &flag_output);
    bool raw = flag_text(request, &flag_raw);
    if (raw && flag_text(request, &flag_format))
        usage_error(request, "give --raw or --format, not both");
    if (file && !*file)
        usage_error(request, "--output takes a file's name, or /dev/null for none");
    return (struct membench_outputs){.format = raw ? FORMAT_TSV : request_format(request),
                                     .file = file,
                                     .db = flag_text(request, &flag_db)};
}

struct task {
    struct placement placement;
    struct memory *memory;
    struct membench_plan plan;
    struct membench_place place;
    struct membench_rows rows;
};

static accsplit_status open_memory(const struct request *request, struct task *t,
                                   accsplit_error *error)
{
    struct device_name name = read_device(request);
    TRY(placement_open(&t->placement, error));
    t->placement.blas.blas.most_callers = 0; /* none of its threads calls the BLAS */
    TRY(placement_apply(&t->placement, name, flag_int(request, &flag_threads, 1, MOST_THREADS, 0),
                        error));
    struct device *device = t->placement.device;
    if (device) {
        t->place = (struct membench_place){&t->placement.node, "", device->model, device->uuid, 0};
        TEXT_SET(t->place.device, "%s", device_name_text(device->name).text);
        return device->ops->open_memory(device, &t->memory, error);
    }
    if (name.kind == DEVICE_AUTO)
        print_notice("no usable GPU, so the host's memory is tested: %s", t->placement.no_device);
    t->place =
        (struct membench_place){&t->placement.node, MEMBENCH_HOST, "", "", t->placement.threads};
    return host_memory_open(t->placement.threads, &t->memory, error);
}

static void announce(const struct task *t, bool with_chunks)
{
    const struct membench_plan *plan = &t->plan;
    print_notice("%s (%s): reserving %.4g GiB for %d chunk%s; the prime is %llu", t->place.device,
                 *t->place.gpu ? t->place.gpu : t->placement.node.cpu,
                 (double)plan->reserved_bytes / GIB, plan->count, plan->count == 1 ? "" : "s",
                 (unsigned long long)plan->prime);
    for (int i = 0; with_chunks && i < plan->count; i++)
        print_notice("chunk %d: start %.6g GiB, size %.6g GiB", i,
                     (double)plan->chunks[i].start / GIB, (double)plan->chunks[i].bytes / GIB);
}

static accsplit_status benchmark(const struct request *request, struct task *t,
                                 accsplit_error *error)
{
    struct membench_options options = read_options(request);
    struct membench_outputs outputs = read_outputs(request);
    TRY(open_memory(request, t, error));
    TRY(membench_plan(&options, t->memory, &t->plan, error));
    announce(t, flag_text(request, &flag_dump_chunks));

    struct progress_bar bar;
    struct progress progress = progress_begin(&bar, false);
    accsplit_status status = membench_run(&t->plan, t->memory, &progress, &t->rows, error);
    progress_end(&bar);
    /* What passed before a failure is still reported. */
    if (t->rows.count && !membench_output(&outputs, &t->place, &t->rows) && !status)
        return FAIL(error, ACCSPLIT_IO, "%s", "");
    return status;
}

static accsplit_status do_membench(const struct request *request, accsplit_error *error)
{
    struct task task = {0};
    accsplit_status status = benchmark(request, &task, error);
    free(task.rows.items);
    free(task.plan.chunks);
    if (task.memory)
        task.memory->ops->close(task.memory);
    placement_close(&task.placement);
    if (status == ACCSPLIT_INVALID)
        usage_error(request, "%s", error->message);
    return status;
}

const struct command command_membench = {
    .name = "membench",
    .summary = "Measure the bandwidth of each chunk of memory",
    .details = "It reserves a GPU's memory or some of the host's, cuts it into chunks, and times "
               "and verifies each test on them, beside cudaMemcpy or a STREAM-style copy. A chunk "
               "that is much slower than the rest is pointed out. The results also go to the "
               "database's view 'membench', where 'accsplit show' finds its ceiling for scatter.",
    .flags = {&flag_memory,   &flag_tests,           &flag_modes,         &flag_pools,
              &flag_dtypes,   &flag_chunks,          &flag_chunk_size,    &flag_memory_fraction,
              &flag_reserve,  &flag_thread_fraction, &flag_block_threads, &flag_blocks,
              &flag_launches, &flag_repeats,         &flag_streams,       &flag_prime,
              &flag_raw,      &flag_output,          &flag_dump_chunks,   &flag_threads,
              &flag_db,       &flag_format},
    .run = do_membench};
