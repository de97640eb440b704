/* Kernels for the double's own test. Each takes a struct planted_call. */
#ifndef TESTS_DEVICE_CUDA_PLANTED_KERNELS_H
#define TESTS_DEVICE_CUDA_PLANTED_KERNELS_H

#ifdef __cplusplus
extern "C" {
#endif

struct planted_call {
    int *to;
    const int *from;
    int to_step, from_step; /* from one thread to the next */
};

/* Each thread copies an element. */
const void *kernel_planted_copy(void);
/* Each thread takes a ticket from to[0], and writes its number at that place after it. */
const void *kernel_planted_order(void);

#ifdef __cplusplus
}
#endif

#endif
