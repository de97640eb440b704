/* The Kokkos Tools hooks. A test holds each against Kokkos_Profiling_C_Interface.h. */
#ifndef INSTRUMENTS_KOKKOS_HOOKS_H
#define INSTRUMENTS_KOKKOS_HOOKS_H

#include "accsplit.h"

#ifdef __cplusplus
extern "C" {
#endif

struct Kokkos_Profiling_KokkosPDeviceInfo;

#ifndef KOKKOS_PROFILING_C_INTERFACE_HPP
/* Passed by value. A name of 64 characters has no terminator. */
struct Kokkos_Profiling_SpaceHandle {
    char name[64];
};
#endif

ACCSPLIT_API void kokkosp_init_library(int load_sequence, uint64_t version, uint32_t devices,
                                       struct Kokkos_Profiling_KokkosPDeviceInfo *device_info);
ACCSPLIT_API void kokkosp_finalize_library(void);

ACCSPLIT_API void kokkosp_begin_parallel_for(const char *label, uint32_t device, uint64_t *id);
ACCSPLIT_API void kokkosp_begin_parallel_reduce(const char *label, uint32_t device, uint64_t *id);
ACCSPLIT_API void kokkosp_begin_parallel_scan(const char *label, uint32_t device, uint64_t *id);
ACCSPLIT_API void kokkosp_end_parallel_for(uint64_t id);
ACCSPLIT_API void kokkosp_end_parallel_reduce(uint64_t id);
ACCSPLIT_API void kokkosp_end_parallel_scan(uint64_t id);

ACCSPLIT_API void kokkosp_push_profile_region(const char *label);
ACCSPLIT_API void kokkosp_pop_profile_region(void);

ACCSPLIT_API void kokkosp_begin_deep_copy(struct Kokkos_Profiling_SpaceHandle to_space,
                                          const char *to_label, const void *to,
                                          struct Kokkos_Profiling_SpaceHandle from_space,
                                          const char *from_label, const void *from, uint64_t bytes);
ACCSPLIT_API void kokkosp_end_deep_copy(void);

#ifdef __cplusplus
}
#endif

#endif
