/* A connector that does nothing: what any connector costs. */
#include "instruments/kokkos/hooks.h"

void kokkosp_init_library(int load_sequence, uint64_t version, uint32_t devices,
                          struct Kokkos_Profiling_KokkosPDeviceInfo *device_info)
{
    (void)load_sequence, (void)version, (void)devices, (void)device_info;
}

void kokkosp_begin_parallel_for(const char *label, uint32_t device, uint64_t *id)
{
    (void)label, (void)device;
    *id = 0;
}

void kokkosp_end_parallel_for(uint64_t id)
{
    (void)id;
}
