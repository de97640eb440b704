/* The routines of cuSOLVER that factor a diagonal block. */
#ifndef DEVICE_CUDA_SOLVER_H
#define DEVICE_CUDA_SOLVER_H

#include <cusolverDn.h>

/* clang-format off */
#define SOLVER_ROUTINES(X) \
    X(Create) X(Destroy) X(SetStream) \
    X(Spotrf_bufferSize) X(Dpotrf_bufferSize) X(Cpotrf_bufferSize) X(Zpotrf_bufferSize) \
    X(Spotrf) X(Dpotrf) X(Cpotrf) X(Zpotrf) \
    X(Sgetrf_bufferSize) X(Dgetrf_bufferSize) X(Cgetrf_bufferSize) X(Zgetrf_bufferSize) \
    X(Sgetrf) X(Dgetrf) X(Cgetrf) X(Zgetrf)
/* clang-format on */

struct solver_routines {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define SOLVER_MEMBER(name) __typeof__(cusolverDn##name) *name;
    SOLVER_ROUTINES(SOLVER_MEMBER)
};

/* Returns NULL, or the loader's message. */
const char *solver_load(struct solver_routines *routines);

#endif
