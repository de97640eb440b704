/* Factoring a panel's diagonal block with cuSOLVER. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "device/cuda/gpu.h"
#include "device/cuda/panel_kernels.h"
#include "device/cuda/solver.h"
#include "model/sample.h"

/* cuSOLVER's report comes first in the scratch, and its workspace after so many bytes. */
enum { INFO_BYTES = 256, USUAL_WIDTH = 2048 };

struct gpu_solver {
    struct solver_routines routines;
    cusolverDnHandle_t handle;
    int stream; /* the handle's */
    char *scratch;
    size_t scratch_bytes;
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

/* Gives the entries of workspace that the panel needs, once the scratch has room for them. */
static bool reserve(struct gpu *gpu, char type, const struct factor_panel *panel, int *entries)
{
    struct gpu_solver *solver = gpu->solver;
    if (!SOLVER_OF_TYPE(gpu, type, potrf_bufferSize, solver->handle, CUBLAS_FILL_MODE_LOWER,
                        panel->width, panel->values, panel->ld, entries))
        return false;
    size_t bytes = INFO_BYTES + (size_t)*entries * type_bytes(type);
    if (bytes <= solver->scratch_bytes)
        return true;
    if (solver->scratch)
        gpu_ops.wait(&gpu->device, NULL);
    gpu_ops.release(&gpu->device, MEMORY_DEVICE, solver->scratch);
    solver->scratch = gpu_ops.allocate(&gpu->device, MEMORY_DEVICE, bytes);
    solver->scratch_bytes = solver->scratch ? bytes : 0;
    return solver->scratch;
}

static void start(struct gpu *gpu)
{
    gpu->solver = calloc(1, sizeof *gpu->solver);
    if (!gpu->solver)
        return;
    const char *why = solver_load(&gpu->solver->routines);
    if (why)
        error_set(&gpu->error, ACCSPLIT_DEVICE,
                  "cuSOLVER does not load (%s); install it, or put its folder in LD_LIBRARY_PATH",
                  why);
    if (SOLVER(gpu, Create, &gpu->solver->handle))
        (void)SOLVER(gpu, SetStream, gpu->solver->handle, gpu->stream[gpu->solver->stream]);
}

bool gpu_prepare(struct device *device, int columns)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    if (!gpu->solver && !gpu->error.status)
        start(gpu);
    int width = max_int(min_int(columns, USUAL_WIDTH), 1);
    int entries = 0;
    return gpu->solver &&
           reserve(gpu, 'z', &(struct factor_panel){.ld = width, .width = width}, &entries);
}

/* There is one handle and one scratch, so a new stream waits for the last that used them. */
static void move_to(struct gpu *gpu, int stream)
{
    struct gpu_solver *solver = gpu->solver;
    if (CUDA(gpu, cudaEventRecord(gpu->forked, gpu_stream(gpu, solver->stream))) &&
        CUDA(gpu, cudaStreamWaitEvent(gpu->stream[stream], gpu->forked, 0)) &&
        SOLVER(gpu, SetStream, solver->handle, gpu->stream[stream]))
        solver->stream = stream;
}

void gpu_potrf(struct device *device, int stream, char type, const struct factor_panel *panel)
{
    struct gpu *gpu = gpu_of(device);
    struct gpu_solver *solver = gpu->solver;
    ON_GPU(gpu);
    int entries = 0;
    if (!reserve(gpu, type, panel, &entries)) {
        gpu_note_runtime(gpu, cudaErrorMemoryAllocation, "cudaMalloc");
        return;
    }
    if (stream != solver->stream)
        move_to(gpu, stream);
    int *info = (int *)solver->scratch;
    (void)SOLVER_OF_TYPE(gpu, type, potrf, solver->handle, CUBLAS_FILL_MODE_LOWER, panel->width,
                         panel->values, panel->ld, (void *)(solver->scratch + INFO_BYTES), entries,
                         info);
    /* cuSOLVER does not say what it leaves at a bad pivot. */
    dim3 one = {1, 1, 1};
    gpu_launch(gpu, stream, kernel_mark_pivot(type), one, one, &(struct pivot_mark){*panel, info});
}

void gpu_close_solver(struct gpu *gpu)
{
    struct gpu_solver *solver = gpu->solver;
    if (!solver)
        return;
    if (solver->handle)
        note_solver(gpu, solver->routines.Destroy(solver->handle), "Destroy");
    gpu_ops.release(&gpu->device, MEMORY_DEVICE, solver->scratch);
    free(solver);
}
