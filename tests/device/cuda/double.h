/* A test double of the CUDA runtime and cuBLAS, for the back end's real host code and kernels.
 *
 * It defers stream work until a wait, and then runs other streams first. New device memory is
 * poisoned, lies before a guard page, and cannot be touched from the host. A copy or call that
 * leaves its allocation aborts the test. It never ships, and none of its times is ever stored. */
#ifndef TESTS_DEVICE_CUDA_DOUBLE_H
#define TESTS_DEVICE_CUDA_DOUBLE_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct double_state {
    int driver_version, gpus;
    long calls, failing_call; /* counted from 1; 0 fails none */
    const char *failed;       /* the name of the call that was made to fail */
    int live_objects;         /* allocations, streams, events and handles */
};

extern struct double_state cuda_double;

/* ---- Among the double's own files ---- */

/* Counts a call, and says whether it is the one to fail. */
bool double_fails(const char *name);

__attribute__((noreturn)) void double_abort(const char *why);

/* Aborts unless the bytes lie within one device allocation. */
void double_check_device(const void *first, size_t bytes);
bool double_is_pinned(const void *first, size_t bytes);
bool double_is_device(const void *first);
void double_open_device_memory(bool open);

/* Queues run(arguments), with a copy of the arguments. */
void double_defer(cudaStream_t stream, void (*run)(void *), const void *arguments, size_t bytes);
void double_drain(cudaStream_t stream);
void double_drain_all(void);

#ifdef __cplusplus
}
#endif

#endif
