/* The double's barriers, shared memory and graphs, each with programs that it must stop. */
#include <unistd.h>

#include "tests/device/cuda/planted.h"

static void reverse_with(int fault)
{
    for (int i = 0; i < THREADS; i++)
        pinned[i] = i;
    send_x(one, BYTES);
    launch(kernel_planted_reverse(), one,
           (struct planted_call){.to = x, .from = x, .fault = fault});
    receive_x(one, BYTES);
    cudaStreamSynchronize(one);
    for (int i = 0; i < THREADS; i++)
        if (pinned[i] != (i ^ (THREADS / 2 - 1)))
            _exit(1);
}

PLANTED(shared_memory_without_a_barrier, "shared memory that its block has not written")
{
    reverse_with(mended ? NO_FAULT : LACKS_BARRIER);
}

PLANTED(shared_memory_that_only_another_block_wrote, "shared memory that its block has not written")
{
    reverse_with(mended ? NO_FAULT : SKIPS_WRITE);
}

PLANTED(a_thread_that_leaves_before_a_barrier, "do not all meet at the barrier")
{
    reverse_with(mended ? NO_FAULT : LEAVES_EARLY);
}

PLANTED(threads_at_different_barriers, "do not all meet at the barrier")
{
    reverse_with(mended ? NO_FAULT : TAKES_OTHER_BARRIER);
}

PLANTED(a_barrier_that_is_trusted_between_blocks, "a race between two threads")
{
    launch(kernel_planted_handover(), one,
           (struct planted_call){.to = x, .from_step = mended ? 1 : THREADS / 2});
}

static void begin(cudaStream_t stream)
{
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
}

static cudaGraphExec_t end(cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    if (cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiateWithFlags(&exec, graph, 0))
        _exit(1);
    cudaGraphDestroy(graph);
    return exec;
}

PLANTED(a_graph_that_is_launched_before_the_one_that_it_follows, "a race between streams")
{
    begin(one);
    send_x(one, BYTES);
    cudaEventRecordWithFlags(event, one, cudaEventRecordExternal);
    cudaGraphExec_t first = end(one);
    begin(two);
    cudaStreamWaitEvent(two, event, cudaEventWaitExternal);
    copy(two, y, x);
    cudaGraphExec_t second = end(two);
    cudaGraphLaunch(mended ? first : second, mended ? one : two);
    cudaGraphLaunch(mended ? second : first, mended ? two : one);
}

PLANTED(a_captured_event_that_the_host_cannot_see, "not external")
{
    begin(one);
    cudaEventRecordWithFlags(event, one, mended ? cudaEventRecordExternal : cudaEventRecordDefault);
    end(one);
}

PLANTED(a_wait_during_a_capture, "while its thread captures")
{
    begin(one);
    if (mended)
        end(one);
    cudaStreamSynchronize(two);
}

PLANTED(an_allocation_during_a_capture, "while its thread captures")
{
    begin(one);
    if (mended)
        end(one);
    cudaMalloc((void **)&x, ROOM);
}

PLANTED(a_captured_copy_of_pageable_memory, "while its thread captures")
{
    static int pageable[THREADS];
    begin(one);
    cudaMemcpyAsync(x, mended ? (void *)pinned : pageable, BYTES, cudaMemcpyHostToDevice, one);
    end(one);
}

PLANTED(a_graph_that_outlives_its_memory, "has been freed")
{
    begin(one);
    send_x(one, BYTES);
    cudaGraphExec_t graph = end(one);
    cudaFree(mended ? y : x);
    cudaGraphLaunch(graph, one);
}

PLANTED(a_graph_that_outlives_its_event, "an event that was destroyed")
{
    begin(one);
    cudaEventRecordWithFlags(event, one, cudaEventRecordExternal);
    cudaGraphExec_t graph = end(one);
    if (!mended)
        cudaEventDestroy(event);
    cudaGraphLaunch(graph, one);
}

PLANTED(a_workspace_of_cublas_that_something_else_uses, "a race between streams")
{
    cublasSetWorkspace(handle, z, ROOM / 2);
    cudaMemsetAsync((char *)z + ROOM / 2 - !mended, 0, 1, one);
    cublasDaxpy(handle, 1, &(double){1}, (double *)x, 1, (double *)y, 1);
}

TEST(calls_bytes_and_threads_are_counted_and_a_graph_is_one_call)
{
    start(0);
    cuda_double.watched = "planted";
    begin(one);
    send_x(one, BYTES);
    copy(one, y, (int *)pinned);
    cudaGraphExec_t graph = end(one);
    assert_int_equal(cuda_double.counts.enqueued, 0);
    cudaGraphLaunch(graph, one);
    receive_x(one, BYTES);
    cudaStreamSynchronize(one);
    struct double_counts expected = {.enqueued = 2,
                                     .graphs = 1,
                                     .link_bytes = 3 * (size_t)BYTES,
                                     .threads = THREADS,
                                     .writers = THREADS};
    assert_memory_equal(&cuda_double.counts, &expected, sizeof expected);
    cudaGraphExecDestroy(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_memory_without_a_barrier),
        cmocka_unit_test(shared_memory_that_only_another_block_wrote),
        cmocka_unit_test(a_thread_that_leaves_before_a_barrier),
        cmocka_unit_test(threads_at_different_barriers),
        cmocka_unit_test(a_barrier_that_is_trusted_between_blocks),
        cmocka_unit_test(a_graph_that_is_launched_before_the_one_that_it_follows),
        cmocka_unit_test(a_captured_event_that_the_host_cannot_see),
        cmocka_unit_test(a_wait_during_a_capture),
        cmocka_unit_test(an_allocation_during_a_capture),
        cmocka_unit_test(a_captured_copy_of_pageable_memory),
        cmocka_unit_test(a_graph_that_outlives_its_memory),
        cmocka_unit_test(a_graph_that_outlives_its_event),
        cmocka_unit_test(a_workspace_of_cublas_that_something_else_uses),
        cmocka_unit_test(calls_bytes_and_threads_are_counted_and_a_graph_is_one_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
