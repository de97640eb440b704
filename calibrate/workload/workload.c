/* The workload's executor and buffers, and what fills them. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/node.h"
#include "base/quota.h"
#include "base/random.h"
#include "calibrate/workload/internal.h"

#define MIB 1048576.0

enum { PATTERN_BYTES = PATTERN_FLOATS * sizeof(float), MOST_PANEL_ROWS = 1 << 16 };

void workload_thread_blas(struct workload *workload, bool on_team)
{
    const struct blas *blas = workload->blas;
    int threads = on_team ? workload->machine.threads : 1;
    executor_hold_blas(workload->exec, false);
    if (blas->set_threads)
        blas->set_threads(threads);
    if (blas->set_openmp_threads)
        blas->set_openmp_threads(threads);
    /* An idle OpenMP team spins for milliseconds, on the cores that the next job needs. */
    if (workload->blas_has_team && threads == 1 && blas->pause_openmp)
        blas->pause_openmp(OPENMP_PAUSE_SOFT);
    workload->blas_has_team = threads > 1;
}

struct busy_threads {
    struct workload *workload;
    const struct job *job;
    busy_call *each;
    int threads, calls;
    atomic_int arrived;
    atomic_llong nanoseconds;
};

static void on_busy_thread(void *argument, int thread)
{
    struct busy_threads *busy = argument;
    atomic_fetch_add(&busy->arrived, 1);
    for (unsigned turns = 0; atomic_load(&busy->arrived) < busy->threads;)
        spin_turn(&turns);
    double start = clock_seconds();
    for (int call = 0; call < busy->calls; call++)
        busy->each(busy->workload, busy->job, thread, call);
    atomic_fetch_add(&busy->nanoseconds, (long long)(1e9 * (clock_seconds() - start)));
}

double workload_on_busy_threads(struct workload *workload, const struct job *job, int calls,
                                busy_call *each)
{
    struct busy_threads busy = {workload, job, each, workload->machine.threads, calls, 0, 0};
    executor_run(workload->exec, busy.threads, on_busy_thread, &busy);
    workload->turns += (uint64_t)calls;
    return 1e-9 * (double)atomic_load(&busy.nanoseconds) / busy.threads;
}

struct filling {
    const struct workload *workload;
    char *memory;
    size_t bytes;
};

static struct copy_call piece_of_pattern(const struct filling *filling, size_t piece)
{
    size_t at = piece * PATTERN_BYTES;
    return copy_of(filling->memory + at, filling->workload->pattern,
                   filling->bytes - at < PATTERN_BYTES ? filling->bytes - at : PATTERN_BYTES);
}

static void fill_pieces(void *argument, size_t first, size_t end)
{
    for (size_t piece = first; piece < end; piece++) {
        struct copy_call copy = piece_of_pattern(argument, piece);
        memcpy(copy.to, copy.from, copy.bytes);
    }
}

/* The team fills it, so that its pages are spread over the threads' memory. */
static void fill_on_host(struct filling filling)
{
    executor_for(filling.workload->exec, (size_t)ceil_div((int64_t)filling.bytes, PATTERN_BYTES),
                 PATTERN_BYTES, fill_pieces, &filling);
}

accsplit_status workload_fill(struct workload *workload, enum side side, enum buffer buffer,
                              size_t bytes, accsplit_error *error)
{
    struct filling filling = {workload, workload->buffer[side][buffer], bytes};
    if (side == HOST) {
        fill_on_host(filling);
        return ACCSPLIT_OK;
    }
    for (size_t piece = 0; piece * PATTERN_BYTES < bytes; piece++) {
        struct copy_call copy = piece_of_pattern(&filling, piece);
        workload->device->ops->send(workload->device, STREAM_WORK, &copy);
    }
    return workload->device->ops->wait(workload->device, error);
}

static accsplit_status fill_all(struct workload *workload, accsplit_error *error)
{
    for (int side = 0; side < (workload->machine.has_device ? SIDES : 1); side++)
        for (int buffer = 0; buffer < BUFFER_PANELS; buffer++)
            if (workload->buffer[side][buffer])
                TRY(workload_fill(workload, side, buffer,
                                  (size_t)workload->room.bytes[side][buffer], error));
    fill_on_host((struct filling){workload, workload->scratch,
                                  (size_t)workload->machine.threads * SCRATCH_BYTES});
    return ACCSPLIT_OK;
}

static void close_executor(struct workload *workload)
{
    forest_clear(workload);
    (void)targets_clear(workload, NULL);
    accsplit_exec_close(workload->exec);
    workload->exec = NULL;
}

static accsplit_status open_executor(struct workload *workload, char type, accsplit_error *error)
{
    struct device *device = workload->machine.has_device ? workload->device : NULL;
    int threads = workload->machine.threads;
    accsplit_exec_settings settings = {.type = type,
                                       .threads = threads,
                                       .device_bytes =
                                           (size_t)workload->room.bytes[DEVICE][BUFFER_DEST]};
    cpu_set_t cpus;
    bool is_bound = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
    TRY(executor_open(&settings, workload->blas, device, is_bound ? &cpus : NULL, &workload->exec,
                      error));
    if (thread_team_reserve(workload->exec->team, threads) < threads)
        return FAIL(error, ACCSPLIT_INVALID,
                    "cannot start %d threads; raise the limit on processes, or ask for fewer",
                    threads);
    if (!device || device->panels->prepare(device, MOST_PANEL_ROWS))
        return ACCSPLIT_OK;
    TRY(device->ops->wait(device, error));
    return FAIL(error, ACCSPLIT_DEVICE, "the accelerator has no room to factor panels");
}

static accsplit_status use_type(struct machine *machine, char type, accsplit_error *error)
{
    struct workload *workload = workload_of(machine);
    close_executor(workload);
    TRY(open_executor(workload, type, error));
    /* Results in one precision would read as NaNs and denormals in the other. */
    if (!workload->filled_for || type_is_single(workload->filled_for) != type_is_single(type))
        TRY(fill_all(workload, error));
    workload->filled_for = type;
    return workload_check_kernels(workload, type, error);
}

static bool can_factor(const struct workload *workload, const struct job *job)
{
    int type = type_index(job->type);
    return workload->blas->trsm[type] && workload->blas->potrf[type];
}

static bool fits(const struct machine *machine, const struct job *job)
{
    const struct workload *workload = (const struct workload *)machine;
    int widest = job->kind == JOB_PRODUCT   ? max_int(job->product.m, job->product.n)
                 : job->kind == JOB_SCATTER ? max_int(job->scatter.m, job->scatter.n)
                                            : 0;
    if ((kernel_is_per_block(job->kernel) && widest > SCRATCH_WIDTH) ||
        ((job->kind == JOB_PANEL || job->kind == JOB_TREE) && !can_factor(workload, job)))
        return false;
    struct room needs = room_needed(job, machine->threads);
    for (int side = 0; side < SIDES; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            if (needs.bytes[side][buffer] > workload->room.bytes[side][buffer])
                return false;
    return machine->has_device || !job_uses_device(job);
}

static double now(const struct machine *machine)
{
    (void)machine;
    return clock_seconds();
}

static void range(struct machine *machine, const char *name)
{
    struct device *device = workload_of(machine)->device;
    if (device)
        device->ops->range(device, name);
}

static const struct machine_ops ops = {
    use_type, fits, workload_prepare, workload_run, workload_check, now, range};

/* What the accelerator copies from or to directly is pinned, if there is an accelerator. */
static bool is_plain_memory(const struct workload *workload, enum side side, enum buffer buffer)
{
    return side == HOST && (!workload->device || buffer != BUFFER_PRODUCT);
}

static accsplit_status allocate_buffer(struct workload *workload, enum side side,
                                       enum buffer buffer, accsplit_error *error)
{
    enum { PAGE = 4096 };
    struct device *device = workload->device;
    size_t size = ((size_t)workload->room.bytes[side][buffer] + PAGE - 1) / PAGE * PAGE;
    bool plain = is_plain_memory(workload, side, buffer);
    workload->room.bytes[side][buffer] = (double)size;
    if (side == DEVICE && buffer == BUFFER_DEST)
        return ACCSPLIT_OK;
    workload->buffer[side][buffer] =
        plain ? pages_allocate(size)
              : device->ops->allocate(device, side == HOST ? MEMORY_PINNED : MEMORY_DEVICE, size);
    if (workload->buffer[side][buffer])
        return ACCSPLIT_OK;
    if (!plain)
        TRY(device->ops->wait(device, error));
    return FAIL(error, plain ? ACCSPLIT_NO_MEMORY : ACCSPLIT_DEVICE,
                "no room for a buffer of %.0f MiB in %s memory; free some, or use a smaller budget "
                "or trace",
                (double)size / MIB,
                side == DEVICE ? "the accelerator's"
                : plain        ? "host"
                               : "pinned host");
}

/* The kernel would grant too much, and then kill the process as it is filled. */
static accsplit_status check_host_memory(const struct workload *workload, accsplit_error *error)
{
    bool shares = workload->device && workload->device->traits.shares_memory;
    double bytes = 0;
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        bytes += workload->room.bytes[HOST][buffer] +
                 (shares ? workload->room.bytes[DEVICE][buffer] : 0);
    double available = quota_available_bytes(node_root());
    if (bytes <= available)
        return ACCSPLIT_OK;
    return FAIL(error, ACCSPLIT_NO_MEMORY,
                "this needs %.0f MiB of host memory, and %.0f MiB are available; free some, or "
                "take a share of a trace with --grid",
                bytes / MIB, available / MIB);
}

static accsplit_status allocate_all(struct workload *workload, accsplit_error *error)
{
    int threads = workload->machine.threads;
    TRY(check_host_memory(workload, error));
    workload->pattern = malloc(PATTERN_BYTES);
    workload->scratch = pages_allocate((size_t)threads * SCRATCH_BYTES);
    workload->workers = calloc((size_t)threads, sizeof *workload->workers);
    bool is_whole = workload->pattern && workload->scratch && workload->workers;
    for (int i = 0; is_whole && i < threads; i++)
        is_whole = panel_worker_open(&workload->workers[i], workload->blas, MOST_PANEL_ROWS);
    if (!is_whole)
        return FAIL_NO_MEMORY(error);
    /* Floats from 0.5 to 1 of either sign. Read in pairs, they are ordinary doubles too. */
    uint64_t state = 1;
    for (int i = 0; i < PATTERN_FLOATS; i++) {
        double unit = random_unit(&state);
        workload->pattern[i] = (float)(unit < 0.5 ? unit - 1 : unit);
    }
    for (int side = 0; side < (workload->device ? SIDES : 1); side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            TRY(allocate_buffer(workload, side, buffer, error));
    return ACCSPLIT_OK;
}

accsplit_status workload_open(const struct blas *blas, int threads, struct device *device,
                              const struct room *room, struct machine **machine,
                              accsplit_error *error)
{
    struct workload *workload = calloc(1, sizeof *workload);
    if (!workload)
        return FAIL_NO_MEMORY(error);
    workload->machine = (struct machine){.ops = &ops, .threads = threads, .has_device = device};
    workload->blas = blas;
    workload->device = device;
    workload->room = *room;
    if (device) {
        workload->machine.is_gpu = device->traits.is_gpu;
        workload->machine.scatter_variants = device->scatter_variants;
        workload->machine.context_seconds = device->context_seconds;
        workload->machine.handle_seconds = device->handle_seconds;
    }
    accsplit_status status = allocate_all(workload, error);
    if (status)
        workload_close(&workload->machine);
    else
        *machine = &workload->machine;
    return status;
}

void workload_close(struct machine *machine)
{
    struct workload *workload = workload_of(machine);
    if (!workload)
        return;
    close_executor(workload);
    for (int side = 0; side < (workload->device ? SIDES : 1); side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            if (is_plain_memory(workload, side, buffer))
                free(workload->buffer[side][buffer]);
            else
                workload->device->ops->release(workload->device,
                                               side == HOST ? MEMORY_PINNED : MEMORY_DEVICE,
                                               workload->buffer[side][buffer]);
    for (int i = 0; workload->workers && i < workload->machine.threads; i++)
        panel_worker_close(&workload->workers[i]);
    free(workload->workers);
    free(workload->scratch);
    free(workload->pattern);
    free(workload);
}
