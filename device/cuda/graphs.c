/* Capturing a stream's work as a CUDA graph, which one call then queues again. */
#include <stdlib.h>

#include "device/cuda/gpu.h"

struct captured_graph {
    cudaGraphExec_t exec;
    LIST_ENTRY(captured_graph) link;
};

/* In this mode a call that cannot be captured fails, and the program's other threads go on using
 * CUDA as they like. */
void gpu_capture_start(struct device *device, int stream)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    gpu->is_capturing = !gpu->error.status;
    (void)CUDA(gpu, cudaStreamBeginCapture(gpu->stream[stream], cudaStreamCaptureModeThreadLocal));
}

/* cuSOLVER does not promise that its calls can be captured. So a failure since the start is
 * forgotten: nothing has run, and if it is the device's own, making the calls will meet it again.
 */
struct captured_graph *gpu_capture_end(struct device *device, int stream)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    if (!gpu->is_capturing)
        return NULL;
    gpu->is_capturing = false;
    cudaGraph_t captured = NULL;
    gpu_note_runtime(gpu, cudaStreamEndCapture(gpu->stream[stream], &captured),
                     "cudaStreamEndCapture");
    struct captured_graph *graph = calloc(1, sizeof *graph);
    bool is_kept = graph && CUDA(gpu, cudaGraphInstantiateWithFlags(&graph->exec, captured, 0));
    if (captured)
        (void)cudaGraphDestroy(captured);
    if (is_kept) {
        LIST_INSERT_HEAD(&gpu->graphs, graph, link);
        return graph;
    }
    free(graph);
    gpu->error = (accsplit_error){0};
    (void)cudaGetLastError();
    return NULL;
}

void gpu_replay(struct device *device, int stream, struct captured_graph *graph)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    (void)CUDA(gpu, cudaGraphLaunch(graph->exec, gpu_stream(gpu, stream)));
}

void gpu_graph_free(struct device *device, struct captured_graph *graph)
{
    struct gpu *gpu = gpu_of(device);
    ON_GPU(gpu);
    gpu_note_runtime(gpu, cudaGraphExecDestroy(graph->exec), "cudaGraphExecDestroy");
    LIST_REMOVE(graph, link);
    free(graph);
}
