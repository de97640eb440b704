/* Kernels for the double's own test. Each takes a struct planted_call. */
#ifndef TESTS_DEVICE_CUDA_PLANTED_KERNELS_H
#define TESTS_DEVICE_CUDA_PLANTED_KERNELS_H

#ifdef __cplusplus
extern "C" {
#endif

enum { NO_FAULT, LACKS_BARRIER, LEAVES_EARLY, TAKES_OTHER_BARRIER, SKIPS_WRITE };

struct planted_call {
    int *to;
    const int *from;
    int to_step, from_step; /* from one thread to the next */
    int fault;
};

/* Each thread copies an element. */
const void *kernel_planted_copy(void);
/* Each thread takes a ticket from to[0], and writes its number at that place after it. */
const void *kernel_planted_order(void);
/* Each block reverses its elements, through shared memory. */
const void *kernel_planted_reverse(void);
/* Each thread writes an element of `to`, and after a barrier reads that of thread ^ from_step. */
const void *kernel_planted_handover(void);

#ifdef __cplusplus
}
#endif

#endif
