/* The double itself. Each check has a program that it must stop, and that passes once mended. */
#include <pthread.h>
#include <unistd.h>

#include "tests/device/cuda/planted.h"

PLANTED(a_stream_under_another_device, "a stream of GPU 1 while GPU 0")
{
    cudaSetDevice(mended);
    cudaStreamSynchronize(one);
}

PLANTED(an_event_under_another_device, "an event of GPU 1 while GPU 0")
{
    cudaSetDevice(mended);
    cudaEventQuery(event);
}

PLANTED(a_handle_under_another_device, "a handle of GPU 1 while GPU 0")
{
    cudaSetDevice(mended);
    cublasDaxpy(handle, 1, &(double){1}, (double *)x, 1, (double *)y, 1);
}

static void take_x_from(int gpu)
{
    cudaSetDevice(gpu);
    cudaMalloc((void **)&x, ROOM);
    cudaSetDevice(1);
}

PLANTED(a_copy_to_another_device, "memory of GPU 0 while GPU 1")
{
    take_x_from(mended);
    send_x(one, BYTES);
}

PLANTED(a_kernel_on_another_devices_memory, "on GPU 1 uses memory of GPU 0")
{
    take_x_from(mended);
    copy(one, y, x);
}

static void *send_from_a_new_thread(void *mended)
{
    if (*(bool *)mended)
        cudaSetDevice(1);
    send_x(one, BYTES);
    return NULL;
}

PLANTED(a_thread_that_never_set_its_device, "of GPU 1 while GPU 0")
{
    pthread_t thread;
    pthread_create(&thread, NULL, send_from_a_new_thread, &mended);
    pthread_join(thread, NULL);
}

PLANTED(a_kernel_that_reads_before_a_copy_has_landed, "a race between streams")
{
    send_x(one, BYTES);
    order_if(mended);
    copy(two, y, x);
}

PLANTED(a_fill_of_what_a_kernel_still_reads, "a race between streams")
{
    copy(one, y, x);
    order_if(mended);
    cudaMemsetAsync(x, 0, 1, two);
}

PLANTED(two_writes_that_share_one_byte, "a race between streams")
{
    cudaMemsetAsync(x, 0, 5, one);
    cudaMemsetAsync((char *)x + 4 + mended, 0, 5, two);
}

PLANTED(a_product_that_reaches_into_the_gap_between_columns, "a race between streams")
{
    cudaMemsetAsync(z + 3, 0, sizeof *z, one);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4 - mended, 2, 1, &(float){1}, (float *)x, 4,
                (float *)y, 1, &(float){0}, (float *)z, 4);
}

PLANTED(an_event_that_was_recorded_too_early, "a race between streams")
{
    order_if(true);
    send_x(one, BYTES);
    order_if(mended);
    copy(two, y, x);
}

PLANTED(a_wait_that_comes_after_both_were_queued, "a race between streams")
{
    send_x(one, BYTES);
    if (mended)
        cudaStreamSynchronize(one);
    copy(two, y, x);
    cudaStreamSynchronize(one);
}

PLANTED(two_threads_that_write_one_place, "a race between two threads")
{
    launch(kernel_planted_copy(), one, (struct planted_call){y, x, mended, 0, NO_FAULT});
}

PLANTED(a_thread_that_reads_what_its_neighbour_writes, "a race between two threads")
{
    copy(one, x + !mended, x);
}

PLANTED(a_kernel_that_goes_one_past_the_end, "out of bounds")
{
    cudaMalloc((void **)&y, BYTES - !mended * sizeof *y);
    copy(one, y, x);
}

PLANTED(a_kernel_that_is_given_host_memory, "out of bounds")
{
    static int host[THREADS];
    copy(one, y, mended ? x : host);
}

PLANTED(a_copy_that_goes_one_past_the_end, "out of bounds")
{
    send_x(one, ROOM + !mended);
}

PLANTED(the_host_reading_device_memory, "the host touches device memory")
{
    pinned[0] = *(mended ? pinned : x);
}

PLANTED(the_host_refilling_a_buffer_that_is_being_sent, "a race with the host")
{
    send_x(one, ROOM);
    cudaEventRecord(event, one);
    int first = pinned[0];
    while (mended && cudaEventQuery(event) == cudaErrorNotReady)
        continue;
    pinned[2000] = first + 1;
}

PLANTED(the_host_reading_after_a_wait_for_the_wrong_stream, "a race with the host")
{
    receive_x(one, ROOM);
    cudaMemsetAsync(y, 0, 1, two);
    cudaStreamSynchronize(mended ? one : two);
    (void)pinned[2000];
}

PLANTED(the_host_writing_up_to_a_buffer_and_into_it, "a race with the host")
{
    send_x(one, BYTES);
    for (int i = 500; i >= THREADS - !mended; i--)
        pinned[i] = 7;
}

#ifdef __x86_64__
PLANTED(the_host_reading_beside_a_buffer_and_then_in_it, "a race with the host")
{
    receive_x(one, BYTES);
    for (int i = THREADS + 3; i >= THREADS - !mended; i--)
        (void)pinned[i];
}
#endif

PLANTED(a_wait_while_work_is_held, "held back")
{
    cuda_double.held = true;
    send_x(one, BYTES);
    cudaEventRecord(event, one);
    for (int i = 0; i < 20; i++)
        if (cudaEventQuery(event) != cudaErrorNotReady)
            _exit(1);
    cuda_double.held = !mended;
    cudaEventSynchronize(event);
}

/* Which thread of a kernel ran first, and whether its stream ran before another. */
static int first_to_run(int seed)
{
    cudaEvent_t stamps[2];
    float lead = 0;
    cuda_double.seed = (uint64_t)seed;
    cudaMemsetAsync(x, 0, sizeof *x, one);
    launch(kernel_planted_order(), one, (struct planted_call){.to = x});
    receive_x(one, BYTES);
    cudaDeviceSynchronize();
    for (int i = 0; i < 2; i++) {
        cudaEventCreateWithFlags(&stamps[i], cudaEventDefault);
        cudaEventRecord(stamps[i], i ? two : one);
    }
    cudaDeviceSynchronize();
    assert_int_equal(cudaEventElapsedTime(&lead, stamps[0], stamps[1]), cudaSuccess);
    cudaEventDestroy(stamps[0]);
    cudaEventDestroy(stamps[1]);
    return 2 * pinned[1] + (lead >= 0);
}

TEST(the_seed_decides_the_order_of_threads_and_streams)
{
    unsigned seen = 0;
    start(0);
    for (int seed = 0; seed < 200; seed++) {
        int first = first_to_run(seed);
        assert_int_equal(first / 2, first_to_run(seed) / 2);
        seen |= 1U << first;
    }
    assert_int_equal(seen, (1U << 2 * THREADS) - 1);
    cublasDestroy(handle);
}

/* Two products of 1 + i with itself, and a kernel's copy of the second. */
static void compute_with(struct double_fault fault, double results[3][2])
{
    const cuDoubleComplex unit = {1, 0};
    const cuDoubleComplex nothing = {0, 0};
    cuDoubleComplex *in = (cuDoubleComplex *)x;
    cuDoubleComplex *out = (cuDoubleComplex *)y;
    cuda_double.fault = fault;
    cudaMemcpyAsync(in, &(cuDoubleComplex){1, 1}, sizeof *in, cudaMemcpyHostToDevice, two);
    for (int i = 0; i < 2; i++)
        cublasZgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &unit, in, 1, in, 1, &nothing,
                    out + i, 1);
    copy(two, (int *)(out + 2), y);
    cudaMemcpyAsync(results, out, 3 * sizeof *out, cudaMemcpyDeviceToHost, two);
    cuda_double.fault.kind = FAULT_NONE;
}

TEST(a_wrong_result_is_planted_in_the_chosen_call_alone)
{
    double got[3][2];
    start(0);
    compute_with((struct double_fault){FAULT_ENTRY, 'z', 0.5, "gemm", .number = 2}, got);
    assert_memory_equal(got, ((double[]){0, 2, 0.5, 2, 0, 2}), sizeof got);
    assert_non_null(strstr(cuda_double.fault.planted, "Zgemm"));
    compute_with((struct double_fault){FAULT_CONJUGATE, 'z', .call = "planted", .number = 1}, got);
    assert_memory_equal(got, ((double[]){0, 2, 0, 2, 0, -2}), sizeof got);
    compute_with((struct double_fault){FAULT_ENTRY, 'z', 0.5, .number = 4}, got);
    assert_memory_equal(got, ((double[]){0, 2, 0, 2, 0, 2}), sizeof got);
    assert_int_equal(cuda_double.fault.seen, 3);
    assert_null(cuda_double.fault.planted);
    cublasDestroy(handle);
}

TEST(each_gpu_has_the_memory_that_the_test_gives_it)
{
    void *memory;
    cuda_double.memory_bytes = 1 << 20;
    for (int gpu = 0; gpu < 2; gpu++) {
        cudaSetDevice(gpu);
        assert_int_equal(cudaMalloc(&memory, 600000), cudaSuccess);
        assert_int_equal(cudaMalloc(&memory, 600000), cudaErrorMemoryAllocation);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_under_another_device),
        cmocka_unit_test(an_event_under_another_device),
        cmocka_unit_test(a_handle_under_another_device),
        cmocka_unit_test(a_copy_to_another_device),
        cmocka_unit_test(a_kernel_on_another_devices_memory),
        cmocka_unit_test(a_thread_that_never_set_its_device),
        cmocka_unit_test(a_kernel_that_reads_before_a_copy_has_landed),
        cmocka_unit_test(a_fill_of_what_a_kernel_still_reads),
        cmocka_unit_test(two_writes_that_share_one_byte),
        cmocka_unit_test(a_product_that_reaches_into_the_gap_between_columns),
        cmocka_unit_test(an_event_that_was_recorded_too_early),
        cmocka_unit_test(a_wait_that_comes_after_both_were_queued),
        cmocka_unit_test(two_threads_that_write_one_place),
        cmocka_unit_test(a_thread_that_reads_what_its_neighbour_writes),
        cmocka_unit_test(a_kernel_that_goes_one_past_the_end),
        cmocka_unit_test(a_kernel_that_is_given_host_memory),
        cmocka_unit_test(a_copy_that_goes_one_past_the_end),
        cmocka_unit_test(the_host_reading_device_memory),
        cmocka_unit_test(the_host_refilling_a_buffer_that_is_being_sent),
        cmocka_unit_test(the_host_reading_after_a_wait_for_the_wrong_stream),
        cmocka_unit_test(the_host_writing_up_to_a_buffer_and_into_it),
#ifdef __x86_64__
        cmocka_unit_test(the_host_reading_beside_a_buffer_and_then_in_it),
#endif
        cmocka_unit_test(a_wait_while_work_is_held),
        cmocka_unit_test(the_seed_decides_the_order_of_threads_and_streams),
        cmocka_unit_test(a_wrong_result_is_planted_in_the_chosen_call_alone),
        cmocka_unit_test(each_gpu_has_the_memory_that_the_test_gives_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
