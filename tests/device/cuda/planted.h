/* What the double's own tests share: a started GPU, small pieces of work, and the harness. */
#ifndef TESTS_DEVICE_CUDA_PLANTED_H
#define TESTS_DEVICE_CUDA_PLANTED_H

#include <cublas_v2.h>

#include "tests/device/cuda/double.h"
#include "tests/device/cuda/planted_kernels.h"
#include "tests/support/support.h"

enum { THREADS = 8, BYTES = THREADS * sizeof(int), ROOM = 1 << 14 };

extern cudaStream_t one, two;
extern cudaEvent_t event;
extern cublasHandle_t handle; /* on the second stream */
extern int *x, *y, *z;
extern volatile int *pinned;

void start(int gpu);
/* In two blocks. */
void launch(const void *kernel, cudaStream_t stream, struct planted_call call);
void copy(cudaStream_t stream, int *to, const int *from);
void send_x(cudaStream_t stream, size_t bytes);
void receive_x(cudaStream_t stream, size_t bytes);
/* The second stream follows the first. */
void order_if(bool mended);

void check_planted(void (*program)(bool), const char *words);

/* Holds a program to the check that says `words`. */
#define PLANTED(name, words)                                                                       \
    static void name##_program(bool mended);                                                       \
    TEST(name)                                                                                     \
    {                                                                                              \
        check_planted(name##_program, words);                                                      \
    }                                                                                              \
    static void name##_program(bool mended)

#endif
