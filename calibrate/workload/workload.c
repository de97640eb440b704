/* The workload's buffers: how large they are, and what fills them. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/node.h"
#include "base/quota.h"
#include "base/random.h"
#include "calibrate/workload/internal.h"

#define MIB 1048576.0

enum { PATTERN_BYTES = PATTERN_FLOATS * sizeof(float) };

struct room room_least(int threads)
{
    /* Several times a last-level cache, and a few of the largest blocks for each thread. */
    double cold_bytes = larger(192 * MIB, 12 * MIB * threads);
    struct room room;
    for (int side = 0; side < SIDES; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            room.bytes[side][buffer] = buffer == BUFFER_DEST ? cold_bytes : SCRATCH_BYTES;
    return room;
}

void room_include(struct room *room, const struct job *job)
{
    struct room needs = layout_needs(job);
    for (int side = 0; side < SIDES; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            room->bytes[side][buffer] =
                larger(room->bytes[side][buffer], needs.bytes[side][buffer]);
}

/* Shares out `bytes` as a large update needs them. */
static void widen(double bytes[BUFFERS], double total)
{
    static const double shares[BUFFERS] = {0.06, 0.06, 0.36, 0.52, 0};
    const double most_operand = 16384.0 * 512 * 16;
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        double share = shares[buffer] * total;
        bytes[buffer] =
            larger(bytes[buffer], buffer <= BUFFER_U ? smaller(share, most_operand) : share);
    }
}

struct room room_for_budget(double budget_seconds, int threads, const struct device *device)
{
    const double filled_per_second = 24 * MIB; /* of budget, which is a few percent of it */
    const double most_bytes = 12288 * MIB;     /* holds 16,384 by 16,384 of type z */
    struct room room = room_least(threads);
    double host =
        smaller(filled_per_second * budget_seconds, quota_available_bytes(node_root()) / 6);
    widen(room.bytes[HOST], smaller(host, most_bytes));
    /* A GPU's memory fills far faster than the host's can be faulted in. */
    double remote = device && device->free_bytes > 0
                        ? smaller(8 * filled_per_second * budget_seconds, device->free_bytes / 2)
                        : host;
    widen(room.bytes[DEVICE], smaller(remote, most_bytes));
    return room;
}

/* What the accelerator copies from or to is pinned, if there is an accelerator. */
static bool is_plain_memory(const struct workload *workload, enum side side, enum buffer buffer)
{
    return side == HOST && (!workload->device || buffer == BUFFER_DEST);
}

accsplit_status workload_fill(struct workload *workload, enum side side, enum buffer buffer,
                              size_t bytes, accsplit_error *error)
{
    char *memory = workload->buffer[side][buffer];
    size_t pieces = (size_t)ceil_div((int64_t)bytes, PATTERN_BYTES);
    /* On the host the team fills it, so that its pages are spread over the threads' memory. */
#pragma omp parallel for num_threads(workload->team.threads) if (side == HOST && pieces > 4)
    for (size_t i = 0; i < pieces; i++) {
        size_t at = i * PATTERN_BYTES;
        struct copy_call copy =
            copy_of(memory + at, workload->pattern, i + 1 < pieces ? PATTERN_BYTES : bytes - at);
        if (side == HOST)
            memcpy(copy.to, copy.from, copy.bytes);
        else
            workload->device->ops->send(workload->device, 0, &copy);
    }
    return side == HOST ? ACCSPLIT_OK : workload->device->ops->wait(workload->device, error);
}

static accsplit_status fill_all(struct workload *workload, accsplit_error *error)
{
    for (int side = 0; side < (workload->machine.has_device ? SIDES : 1); side++)
        for (int buffer = 0; buffer < BUFFER_MAPS; buffer++)
            TRY(workload_fill(workload, side, buffer, workload->bytes[side][buffer], error));
    for (int thread = 0; thread < workload->team.threads; thread++)
        for (size_t at = 0; at < SCRATCH_BYTES; at += PATTERN_BYTES)
            memcpy(workload->team.scratch + (size_t)thread * SCRATCH_BYTES + at, workload->pattern,
                   (size_t)smaller(PATTERN_BYTES, (double)(SCRATCH_BYTES - at)));
    return ACCSPLIT_OK;
}

static accsplit_status use_type(struct machine *machine, char type, accsplit_error *error)
{
    struct workload *workload = workload_of(machine);
    /* Results in one precision would read as NaNs and denormals in the other. */
    if (!workload->filled_for || type_is_single(workload->filled_for) != type_is_single(type))
        TRY(fill_all(workload, error));
    workload->filled_for = type;
    return workload_check_kernels(workload, type, error);
}

static bool fits(const struct machine *machine, const struct job *job)
{
    const struct workload *workload = (const struct workload *)machine;
    const accsplit_shape *shape = &job->sample.shape;
    if (kernel_is_per_block(job->sample.kernel) && max_int(shape->m, shape->n) > SCRATCH_WIDTH)
        return false;
    struct room needs = layout_needs(job);
    for (int side = 0; side < SIDES; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            if (needs.bytes[side][buffer] > (double)workload->bytes[side][buffer])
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

static const struct machine_ops ops = {use_type, fits, workload_run, workload_check, now, range};

static accsplit_status allocate_buffer(struct workload *workload, enum side side,
                                       enum buffer buffer, double bytes, accsplit_error *error)
{
    enum { PAGE = 4096 };
    struct device *device = workload->device;
    size_t size = ((size_t)bytes + PAGE - 1) / PAGE * PAGE;
    bool plain = is_plain_memory(workload, side, buffer);
    workload->buffer[side][buffer] =
        plain ? pages_allocate(size)
              : device->ops->allocate(device, side == HOST ? MEMORY_PINNED : MEMORY_DEVICE, size);
    workload->bytes[side][buffer] = size;
    if (workload->buffer[side][buffer])
        return ACCSPLIT_OK;
    if (!plain)
        TRY(device->ops->wait(device, error));
    return FAIL(error, plain ? ACCSPLIT_NO_MEMORY : ACCSPLIT_DEVICE,
                "no room for a buffer of %.0f MiB in %s memory; free some, or use a smaller budget "
                "or trace",
                bytes / MIB,
                side == DEVICE ? "the accelerator's"
                : plain        ? "host"
                               : "pinned host");
}

static accsplit_status allocate_all(struct workload *workload, const struct room *room,
                                    accsplit_error *error)
{
    int sides = workload->device ? SIDES : 1;
    double host_bytes = 0;
    for (int side = 0; side < sides; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            host_bytes += side == HOST || !workload->machine.is_gpu ? room->bytes[side][buffer] : 0;
    /* The kernel would grant it, and then kill the process as it is filled. */
    double available = quota_available_bytes(node_root());
    if (host_bytes > available)
        return FAIL(error, ACCSPLIT_NO_MEMORY,
                    "this needs %.0f MiB of host memory, and %.0f MiB are available; free some, or "
                    "take a share of a trace with --grid",
                    host_bytes / MIB, available / MIB);
    workload->pattern = malloc(PATTERN_BYTES);
    workload->team.scratch = pages_allocate((size_t)workload->team.threads * SCRATCH_BYTES);
    if (!workload->pattern || !workload->team.scratch)
        return FAIL_NO_MEMORY(error);
    /* Floats from 0.5 to 1 of either sign. Read in pairs, they are ordinary doubles too. */
    uint64_t state = 1;
    for (int i = 0; i < PATTERN_FLOATS; i++) {
        double unit = random_unit(&state);
        workload->pattern[i] = (float)(unit < 0.5 ? unit - 1 : unit);
    }
    for (int side = 0; side < sides; side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            TRY(allocate_buffer(workload, side, buffer, room->bytes[side][buffer], error));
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
    workload->team = (struct team){.blas = blas, .threads = threads};
    workload->device = device;
    if (device) {
        workload->machine.is_gpu = device->name.kind == DEVICE_CUDA;
        workload->machine.streams = device->streams;
        workload->machine.scatter_variants = device->scatter_variants;
        workload->machine.context_seconds = device->context_seconds;
        workload->machine.handle_seconds = device->handle_seconds;
    }
    accsplit_status status = allocate_all(workload, room, error);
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
    for (int side = 0; side < (workload->device ? SIDES : 1); side++)
        for (int buffer = 0; buffer < BUFFERS; buffer++)
            if (is_plain_memory(workload, side, buffer))
                free(workload->buffer[side][buffer]);
            else
                workload->device->ops->release(workload->device,
                                               side == HOST ? MEMORY_PINNED : MEMORY_DEVICE,
                                               workload->buffer[side][buffer]);
    free(workload->team.scratch);
    free(workload->pattern);
    free(workload);
}
