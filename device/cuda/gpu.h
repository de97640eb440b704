/* The CUDA back end's state, and the checks on its calls. */
#ifndef DEVICE_CUDA_GPU_H
#define DEVICE_CUDA_GPU_H

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <sys/queue.h>

#include "device/cuda/kernels.h"
#include "device/device.h"

enum { VARIANT_GRID32X8, VARIANT_GRID128X2, VARIANT_GRID256X1 };

enum { WARP = 32, BLOCK_THREADS = 128 };

extern const char *const gpu_scatter_variants[];
const char *const *gpu_batch_variants(void);

struct gpu {
    struct device device;
    accsplit_error error; /* the first failure */
    CUcontext context;    /* NULL if the GPU did not start */
    __typeof__(cuCtxGetCurrent) *get_context;
    __typeof__(cuCtxSetCurrent) *set_context;
    cudaStream_t stream[MOST_STREAMS];
    /* One for each stream, since a handle's workspace must not serve two streams at once. */
    cublasHandle_t blas[MOST_STREAMS];
    void *blas_workspace[MOST_STREAMS]; /* NULL while cuBLAS finds its own */
    size_t blas_workspace_bytes;
    struct gpu_solver *solver; /* NULL until panels are prepared for */
    bool is_capturing;
    LIST_HEAD(, captured_graph) graphs;
    cudaEvent_t started, stopped;
    unsigned busy; /* a bit for each stream that has had work since the last wait */
    void *ranges;  /* the NVTX domain */
};

static inline struct gpu *gpu_of(struct device *device)
{
    return (struct gpu *)device;
}

bool gpu_note_runtime(struct gpu *gpu, cudaError_t code, const char *call);
bool gpu_note_blas(struct gpu *gpu, cublasStatus_t code, const char *call);

/* Each makes the call unless an earlier one has failed, and is true if all is still well. */
#define CUDA(gpu, call) (!(gpu)->error.status && gpu_note_runtime(gpu, call, #call))
#define CUBLAS(gpu, call) (!(gpu)->error.status && gpu_note_blas(gpu, call, #call))

void gpu_start_context(struct gpu *gpu);

/* Makes the GPU current for the calling thread until the end of the block, and then puts back what
 * was. Every function of the table starts with it. */
struct gpu_scope {
    struct gpu *gpu;
    CUcontext before;
};
struct gpu_scope gpu_enter(struct gpu *gpu);
void gpu_leave(const struct gpu_scope *scope);
#define ON_GPU(gpu)                                                                                \
    __attribute__((cleanup(gpu_leave), unused)) struct gpu_scope scope = gpu_enter(gpu)

/* The stream, noted as having work. */
cudaStream_t gpu_stream(struct gpu *gpu, int stream);

/* For a kernel that takes one struct. */
void gpu_launch(struct gpu *gpu, int stream, const void *kernel, dim3 grid, dim3 block,
                void *argument);

void gpu_scatter(struct gpu *gpu, int stream, struct scatter_launch *call);

bool gpu_prepare(struct device *device, int columns);
void gpu_potrf(struct device *device, int stream, char type, const struct factor_panel *panel);
void gpu_close_solver(struct gpu *gpu);

void gpu_batch(struct device *device, int stream, const struct panel_batch_call *call);

void gpu_capture_start(struct device *device, int stream);
struct captured_graph *gpu_capture_end(struct device *device, int stream);
void gpu_replay(struct device *device, int stream, struct captured_graph *graph);
void gpu_graph_free(struct device *device, struct captured_graph *graph);

/* Gives a stream's cuBLAS handle a workspace if there is room. Without one, a graph would allocate
 * for each call that it holds. */
void gpu_give_workspace(struct gpu *gpu, int stream);
void gpu_gemm(struct device *device, int stream, const struct gemm_call *call);
struct event *gpu_event_new(struct device *device, bool timed);
void gpu_event_free(struct device *device, struct event *event);
void gpu_record(struct device *device, int stream, struct event *event);
void gpu_follow(struct device *device, int stream, struct event *event);
bool gpu_reached(struct device *device, struct event *event);
accsplit_status gpu_await(struct device *device, struct event *event, accsplit_error *error);
double gpu_between(struct device *device, struct event *first, struct event *second);
void gpu_close(struct device *device);
accsplit_status gpu_open_memory(struct device *device, struct memory **memory,
                                accsplit_error *error);

extern const struct device_ops gpu_ops;
extern const struct panel_ops gpu_panel_ops;

#endif
