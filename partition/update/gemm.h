/* The split of a lone GEMM, whose operands are in the caller's pageable memory. */
#ifndef PARTITION_UPDATE_GEMM_H
#define PARTITION_UPDATE_GEMM_H

#include "model/model.h"

struct lone_gemm {
    int m, n, k;
    bool keeps_c;          /* beta is not 0, so the host adds what comes back */
    bool in_team;          /* the caller is one of several busy threads, so its BLAS has only one */
    bool copies_hold_host; /* the calling thread makes the copies, so only the GEMMs overlap */
};

struct gemm_split {
    int acc_cols; /* leading ones */
    double host_only_seconds, saved_seconds;
};

/* Fails, naming the kernel, if the model cannot price a lone GEMM on both sides. */
accsplit_status gemm_can_split(const accsplit_model *model, accsplit_error *error);

/* The split that finishes first. It is all host unless that gains a tenth. */
struct gemm_split gemm_split_tuned(const accsplit_model *model, const struct lone_gemm *problem);

#endif
