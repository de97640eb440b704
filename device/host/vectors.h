/* The sets of vector instructions that the host's own loops are compiled for. */
#ifndef DEVICE_HOST_VECTORS_H
#define DEVICE_HOST_VECTORS_H

/* A CPU that has one set has those before it. */
enum vector_set { VECTORS_BASELINE, VECTORS_AVX2, VECTORS_AVX512, VECTOR_SETS };

enum { WIDEST_VECTOR_BYTES = 64 };

/* For the loops that vector_instances.h includes. Small arrays stay in registers only if the loops
 * over them are unrolled. */
#define INLINED TARGET __attribute__((always_inline)) static inline
#define UNROLLED(index, count)                                                                     \
    _Pragma("GCC unroll 16") for (int(index) = 0; (index) < (count); (index)++)

static inline enum vector_set widest_vector_set(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") ? VECTORS_AVX512 : VECTORS_AVX2;
#endif
    return VECTORS_BASELINE;
}

#endif
