/* Runs a program on the double twice, in child processes: with its fault, and mended. */
#include "tests/device/cuda/planted.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SEEDS = 4 };

cudaStream_t one, two;
cudaEvent_t event;
cublasHandle_t handle;
int *x, *y, *z;
volatile int *pinned;

void start(int gpu)
{
    cuda_double.gpus = 2;
    cudaSetDevice(gpu);
    cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&two, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cublasCreate(&handle);
    cublasSetStream(handle, two);
    cudaMalloc((void **)&x, ROOM);
    cudaMalloc((void **)&y, ROOM);
    cudaMalloc((void **)&z, ROOM);
    cudaMallocHost((void **)&pinned, ROOM);
}

void launch(const void *kernel, cudaStream_t stream, struct planted_call call)
{
    cudaLaunchKernel(kernel, (dim3){2, 1, 1}, (dim3){THREADS / 2, 1, 1}, (void *[]){&call}, 0,
                     stream);
}

void copy(cudaStream_t stream, int *to, const int *from)
{
    launch(kernel_planted_copy(), stream, (struct planted_call){to, from, 1, 1, NO_FAULT});
}

void send_x(cudaStream_t stream, size_t bytes)
{
    cudaMemcpyAsync(x, (void *)pinned, bytes, cudaMemcpyHostToDevice, stream);
}

void receive_x(cudaStream_t stream, size_t bytes)
{
    cudaMemcpyAsync((void *)pinned, x, bytes, cudaMemcpyDeviceToHost, stream);
}

void order_if(bool mended)
{
    cudaEventRecord(event, one);
    if (mended)
        cudaStreamWaitEvent(two, event, 0);
}

static int run_child(void (*program)(bool), bool mended, int seed, char *said, size_t room)
{
    int ends[2];
    int status = 0;
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        (void)signal(SIGSEGV, SIG_DFL); /* or cmocka would go on with the tests in here */
        dup2(ends[1], STDERR_FILENO);
        cuda_double.seed = (uint64_t)seed;
        start(1);
        program(mended);
        cudaSetDevice(1);
        cudaDeviceSynchronize();
        _exit(0);
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    ssize_t length = read(ends[0], said, room - 1);
    said[length > 0 ? length : 0] = '\0';
    close(ends[0]);
    return status;
}

void check_planted(void (*program)(bool), const char *words)
{
    char said[2048];
    for (int seed = 0; seed < SEEDS; seed++) {
        int status = run_child(program, true, seed, said, sizeof said);
        require(!status, "the mended program ends with %d: %s", status, said);
        status = run_child(program, false, seed, said, sizeof said);
        require(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(said, words),
                "the faulty program ends with %d and '%s', not '%s'", status, said, words);
    }
}
