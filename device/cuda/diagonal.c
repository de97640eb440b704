/* Factoring a panel's diagonal block with cuSOLVER. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "device/cuda/gpu.h"
#include "device/cuda/panel_kernels.h"
#include "device/cuda/solver.h"
#include "model/sample.h"

enum { ALIGNMENT = 256, USUAL_WIDTH = 2048 };

/* cuSOLVER's report and LU's pivots come first in it, and then cuSOLVER's workspace. */
struct scratch {
    char *memory;
    size_t bytes;
    struct scratch *outgrown; /* is kept, since queued work or a graph may still point into it */
};

/* Each stream has its own, since neither must serve two streams at once. */
struct gpu_solver {
    struct solver_routines routines;
    cusolverDnHandle_t handle[MOST_STREAMS];
    struct scratch *scratch[MOST_STREAMS];
};

static bool note_solver(struct gpu *gpu, cusolverStatus_t code, const char *call)
{
    if (code != CUSOLVER_STATUS_SUCCESS && !gpu->error.status)
        error_set(&gpu->error, ACCSPLIT_DEVICE, "cusolverDn%s failed on cuda:%d: status %d", call,
                  gpu->device.name.number, (int)code);
    return !gpu->error.status;
}

#define SOLVER(gpu, name, ...)                                                                     \
    (!(gpu)->error.status && note_solver(gpu, (gpu)->solver->routines.name(__VA_ARGS__), #name))

#define SOLVER_OF_TYPE(gpu, type, name, ...)                                                       \
    ((type) == 's'   ? SOLVER(gpu, S##name, __VA_ARGS__)                                           \
     : (type) == 'd' ? SOLVER(gpu, D##name, __VA_ARGS__)                                           \
     : (type) == 'c' ? SOLVER(gpu, C##name, __VA_ARGS__)                                           \
                     : SOLVER(gpu, Z##name, __VA_ARGS__))

static size_t info_bytes(int width)
{
    return (size_t)ceil_div((1 + width) * (int64_t)sizeof(int), ALIGNMENT) * ALIGNMENT;
}

/* It at least doubles, so that what is outgrown stays smaller than what is used. */
static bool grow_scratch(struct gpu *gpu, struct scratch **scratch, size_t bytes)
{
    size_t held = *scratch ? (*scratch)->bytes : 0;
    if (bytes <= held)
        return true;
    struct scratch *grown = malloc(sizeof *grown);
    bytes = bytes > 2 * held ? bytes : 2 * held;
    char *memory = grown ? gpu_ops.allocate(&gpu->device, MEMORY_DEVICE, bytes) : NULL;
    if (!memory) {
        free(grown);
        return false;
    }
    *grown = (struct scratch){memory, bytes, *scratch};
    *scratch = grown;
    return true;
}

/* Gives the entries of workspace that the panel needs, once the scratch has room for them. */
static bool reserve(struct gpu *gpu, int stream, char type, const struct factor_panel *panel,
                    int *entries)
{
    cusolverDnHandle_t *handle = &gpu->solver->handle[stream];
    if (!*handle && SOLVER(gpu, Create, handle))
        (void)SOLVER(gpu, SetStream, *handle, gpu->stream[stream]);
    bool is_sized =
        panel->twin ? SOLVER_OF_TYPE(gpu, type, getrf_bufferSize, *handle, panel->width,
                                     panel->width, panel->values, panel->ld, entries)
                    : SOLVER_OF_TYPE(gpu, type, potrf_bufferSize, *handle, CUBLAS_FILL_MODE_LOWER,
                                     panel->width, panel->values, panel->ld, entries);
    return is_sized && grow_scratch(gpu, &gpu->solver->scratch[stream],
                                    info_bytes(panel->width) + (size_t)*entries * type_bytes(type));
}

static void load(struct gpu *gpu)
{
    gpu->solver = calloc(1, sizeof *gpu->solver);
    const char *why = gpu->solver ? solver_load(&gpu->solver->routines) : NULL;
    if (why)
        error_set(&gpu->error, ACCSPLIT_DEVICE,
                  "cuSOLVER does not load (%s); install it, or put its folder in LD_LIBRARY_PATH",
                  why);
}

bool gpu_prepare(struct device *device, int columns)
{
    static const int streams[] = {STREAM_WORK, STREAM_DIAGONAL};
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    double before = clock_seconds();
    bool is_first = !gpu->solver;
    if (is_first && !gpu->error.status)
        load(gpu);
    int width = max_int(min_int(columns, USUAL_WIDTH), 1);
    bool is_ready = gpu->solver;
    for (int i = 0, entries = 0; is_ready && i < COUNT(streams); i++) {
        is_ready = reserve(gpu, streams[i], 'z',
                           &(struct factor_panel){.ld = width, .width = width}, &entries);
        gpu_give_workspace(gpu, streams[i]);
    }
    if (is_first)
        device->solver_seconds = clock_seconds() - before;
    return is_ready;
}

static void factor_lu(struct gpu *gpu, int stream, char type, struct diagonal_launch *launch,
                      void *workspace)
{
    enum { COLUMN_BLOCKS = 128 };
    const struct factor_panel *panel = &launch->panel;
    int *info = (int *)launch->info;
    dim3 block = {BLOCK_THREADS, 1, 1};
    dim3 grid = {(unsigned)ceil_div(panel->width, BLOCK_THREADS),
                 (unsigned)min_int(panel->width, COLUMN_BLOCKS), 1};
    gpu_launch(gpu, stream, kernel_join_triangles(type), grid, block, launch);
    (void)SOLVER_OF_TYPE(gpu, type, getrf, gpu->solver->handle[stream], panel->width, panel->width,
                         panel->values, panel->ld, workspace, info + 1, info);
    gpu_launch(gpu, stream, kernel_part_triangles(type), grid, block, launch);
}

void gpu_potrf(struct device *device, int stream, char type, const struct factor_panel *panel)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    int entries = 0;
    if (!reserve(gpu, stream, type, panel, &entries)) {
        gpu_note_runtime(gpu, cudaErrorMemoryAllocation, "cudaMalloc");
        return;
    }
    char *scratch = gpu->solver->scratch[stream]->memory;
    void *workspace = scratch + info_bytes(panel->width);
    struct diagonal_launch launch = {*panel, (int *)scratch};
    gpu_stream(gpu, stream);
    if (panel->twin) {
        factor_lu(gpu, stream, type, &launch, workspace);
        return;
    }
    (void)SOLVER_OF_TYPE(gpu, type, potrf, gpu->solver->handle[stream], CUBLAS_FILL_MODE_LOWER,
                         panel->width, panel->values, panel->ld, workspace, entries,
                         (int *)scratch);
    /* cuSOLVER does not say what it leaves at a bad pivot. */
    dim3 one = {1, 1, 1};
    gpu_launch(gpu, stream, kernel_mark_pivot(type), one, one, &launch);
}

void gpu_close_solver(struct gpu *gpu)
{
    struct gpu_solver *solver = gpu->solver;
    for (int stream = 0; solver && stream < MOST_STREAMS; stream++) {
        if (solver->handle[stream])
            note_solver(gpu, solver->routines.Destroy(solver->handle[stream]), "Destroy");
        for (struct scratch *scratch; (scratch = solver->scratch[stream]); free(scratch)) {
            solver->scratch[stream] = scratch->outgrown;
            gpu_ops.release(&gpu->device, MEMORY_DEVICE, scratch->memory);
        }
    }
    free(solver);
}
