/* The double's graphs: one stream's calls, kept to be made again. */
#include <cstring>

#include "tests/device/cuda/double_parts.h"

using namespace fake;

struct CUgraph_st {
    int device;
    std::vector<Node> nodes;
};

struct CUgraphExec_st : CUgraph_st {
};

namespace
{

struct Capture {
    cudaStream_t stream;
    cudaGraph_t graph;
    bool is_spoilt;
};

thread_local Capture capture;

} // namespace

bool fake::is_captured(cudaStream_t stream)
{
    return stream && stream == capture.stream;
}

void fake::check_not_capturing(const Call &call)
{
    if (capture.stream)
        stop("%s may wait or allocate while its thread captures a graph", call.name);
}

void fake::enqueue(const Call &call, cudaStream_t stream, Node node)
{
    check_stream(call, stream);
    if (!is_captured(stream)) {
        cuda_double.counts.enqueued++;
        node(call, stream);
        return;
    }
    capture.is_spoilt |= cuda_double.uncapturable && strstr(call.name, cuda_double.uncapturable);
    capture.graph->nodes.push_back(std::move(node));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode)
{
    const Call call(__func__);
    check_stream(call, stream);
    if (mode == cudaStreamCaptureModeGlobal)
        stop("a capture would forbid calls on the program's other threads");
    if (call.fails || capture.stream)
        return call.result(cudaErrorIllegalState);
    capture = {stream, new CUgraph_st{current_device(), {}}, false};
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    const Call call(__func__);
    *pGraph = nullptr;
    if (!is_captured(stream))
        return call.result(cudaErrorIllegalState);
    const Capture ended = capture;
    capture = {};
    if (call.fails || ended.is_spoilt) {
        delete ended.graph;
        return call.result(cudaErrorStreamCaptureInvalidated);
    }
    *pGraph = ended.graph;
    cuda_double.live_objects++;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    const Call call(__func__);
    if (call.fails || !graph || flags)
        return call.result(cudaErrorInvalidValue);
    *pGraphExec = new CUgraphExec_st{*graph};
    cuda_double.live_objects++;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    const Call call(__func__);
    if (call.fails)
        return call.result();
    call.needs(graphExec->device, "a graph");
    check_not_capturing(call);
    cuda_double.counts.graphs++;
    enqueue(call, stream, [graphExec](const Call &now, cudaStream_t on) {
        for (const Node &node : graphExec->nodes)
            node(now, on);
    });
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    const Call call(__func__);
    delete graph;
    cuda_double.live_objects--;
    return call.result();
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    const Call call(__func__);
    delete graphExec;
    cuda_double.live_objects--;
    return call.result();
}
