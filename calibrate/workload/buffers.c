/* The workload's buffers, and what fills them. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/node.h"
#include "base/quota.h"
#include "base/random.h"
#include "calibrate/workload/internal.h"

#define MIB 1048576.0

enum { PATTERN_BYTES = PATTERN_FLOATS * sizeof(float) };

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
    size_t size = ((size_t)workload->sizes.bytes[side][buffer] + PAGE - 1) / PAGE * PAGE;
    bool plain = is_plain_memory(workload, side, buffer);
    workload->sizes.bytes[side][buffer] = (double)size;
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
        bytes += workload->sizes.bytes[HOST][buffer] +
                 (shares ? workload->sizes.bytes[DEVICE][buffer] : 0);
    double available = quota_available_bytes(node_root());
    if (bytes <= available)
        return ACCSPLIT_OK;
    return FAIL(error, ACCSPLIT_NO_MEMORY,
                "this needs %.0f MiB of host memory, and %.0f MiB are available; free some, or "
                "take a share of a trace with --grid",
                bytes / MIB, available / MIB);
}

accsplit_status buffers_allocate(struct workload *workload, accsplit_error *error)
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

void buffers_free(struct workload *workload)
{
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

accsplit_status buffers_fill_all(struct workload *workload, accsplit_error *error)
{
    for (int side = 0; side < (workload->machine.has_device ? SIDES : 1); side++)
        for (int buffer = 0; buffer < BUFFER_PANELS; buffer++)
            if (workload->buffer[side][buffer])
                TRY(workload_fill(workload, side, buffer,
                                  (size_t)workload->sizes.bytes[side][buffer], error));
    fill_on_host((struct filling){workload, workload->scratch,
                                  (size_t)workload->machine.threads * SCRATCH_BYTES});
    return ACCSPLIT_OK;
}

char *cold_place(const struct workload *workload, size_t bytes, uint64_t turn, int part, int parts)
{
    enum { LINE = 64 };
    size_t each = (size_t)workload->sizes.bytes[HOST][BUFFER_DEST] / (size_t)parts / LINE;
    size_t lines = (bytes + LINE - 1) / LINE;
    size_t line = lines < each ? random_mix(turn) % (each - lines) : 0;
    return workload->buffer[HOST][BUFFER_DEST] + ((size_t)part * each + line) * LINE;
}
