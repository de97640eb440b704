/* Includes the file that LOOPS names once for each set of vector instructions and each type, with
 * these defined:
 *
 *   TARGET            the attribute that a function needs to use the set
 *   VECTOR_BYTES, VECTOR_REGISTERS
 *   VECTOR, LANES     the type that vector_parts.h declares, and how many reals it has
 *   REAL, WIDTH       an entry is WIDTH numbers of type REAL
 *   NAME(job)         a name that no other instance has
 *
 * INSTANCES(job) is then the initializer of a table of their addresses, by set and by type. */
#ifndef SET

#include <math.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define VECTOR NAME(vector)
#define LANES ((int)(VECTOR_BYTES / sizeof(REAL)))
#define INSTANCE_NAME(set, type, job) INSTANCE_PASTE(set, type, job)
#define INSTANCE_PASTE(set, type, job) set##_##type##_##job
#define NAME(job) INSTANCE_NAME(SET, LETTER, job)
#define INSTANCES_OF(set, job)                                                                     \
    {                                                                                              \
        &set##_s_##job, &set##_d_##job, &set##_c_##job, &set##_z_##job                             \
    }

#define SET baseline
#define TARGET
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#include "device/host/vector_instances.h"

#ifdef __x86_64__
#define SET avx2
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#include "device/host/vector_instances.h"

#define SET avx512
#define TARGET __attribute__((target("avx512f,fma")))
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#include "device/host/vector_instances.h"

#define INSTANCES(job)                                                                             \
    {                                                                                              \
        INSTANCES_OF(baseline, job), INSTANCES_OF(avx2, job), INSTANCES_OF(avx512, job)            \
    }
#else
#define INSTANCES(job)                                                                             \
    {                                                                                              \
        INSTANCES_OF(baseline, job)                                                                \
    }
#endif

#else

#define REAL float
#define WIDTH 1
#define LETTER s
#include LOOPS
#undef WIDTH
#undef LETTER
#define WIDTH 2
#define LETTER c
#include LOOPS
#undef REAL
#undef LETTER
#define REAL double
#define LETTER z
#include LOOPS
#undef WIDTH
#undef LETTER
#define WIDTH 1
#define LETTER d
#include LOOPS
#undef REAL
#undef WIDTH
#undef LETTER

#undef SET
#undef TARGET
#undef VECTOR_BYTES
#undef VECTOR_REGISTERS

#endif
