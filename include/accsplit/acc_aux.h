/* SuperLU_DIST's acc_aux interface, answered from an accsplit profile.
 *
 * Link libaccsplit_superlu, or libaccsplit_superlu64 with _LONGINT defined. This header compiles
 * alone, and after superlu_defs.h. Times are seconds. After LookUpTableInit has returned, any
 * thread may call the other functions. */
#ifndef ACCSPLIT_ACC_AUX_H
#define ACCSPLIT_ACC_AUX_H

#include <stddef.h>
#include <stdint.h>

#ifndef __SUPERLU_DEFS
#ifdef _LONGINT
typedef int64_t int_t;
#else
typedef int int_t;
#endif

/* Of these two, only the running totals full_u_cols and FullRow are read. */
typedef struct {
    int_t rukp, iukp, jb, full_u_cols, eo, ncols, StCol;
} Ublock_info_t;

typedef struct {
    int_t lptr, ib, eo, nrows, FullRow, StRow;
} Remain_info_t;
#endif

/* Upstream's tables. The m and n bins are 100 * 2^i, the k bins 2^j, the link's 1000 * 2^i bytes,
 * and the scatter's 8 * (i + 1) rows and columns. */
typedef struct {
    double cpu_bandwidth; /* GB/s */
    int communication_overlap;
    double acc_async_cost;
    int_t fixed_partition;
    double frac;
    double CpuDgemmLookUp[8][8][9]; /* Gflop/s */
    double PhiDgemmLookUp[8][8][9];
    double PhiBWLookUp[8]; /* GB/s, as are the next two */
    double MicPciBandwidth[18];
    double MicScatterBW[24][24];
} mdwin_t;

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

/* NOLINTBEGIN(readability-redundant-declaration): superlu_defs.h declares two of these as well */

/* Loads the profile and reads the environment; a second call loads them again. If there is no
 * profile, or it has no accelerator, rank 0 says so once and the splits answer all host. */
void LookUpTableInit(int my_rank);

/* $SUPERLU_MAX_BUFFER_SIZE, in words and not bytes. */
int_t get_max_buffer_size(void);

/* $ACC_ASYNC_COST, else the measured cost of a launch and a wait. */
double get_acc_async_cost(void);

/* Without an accelerator, its times are 1e30. Without a profile, the host's time is 0. */
double estimate_acc_time(int m, int n, int k); /* GEMM and scatter, without transfers */
double estimate_acc_gemm_time(int m, int n, int k);
double estimate_acc_scatter_time(int m, int n, int k);
double estimate_cpu_time(int m, int n, int k); /* GEMM and scatter on all threads */
double acc_data_send_time(size_t sz);          /* in bytes */

/* Both return how many leading U blocks the accelerator takes in resident mode. Rnbrow is m and ldu
 * is k. The first gives the host the share $CPU_ACC_WORK_PARTITION. In the second, cpu_time_0 is
 * work that the host has to do anyway. */
int_t fixed_cpu_acc_partition(Ublock_info_t *u, int_t num_u_blks, int_t Rnbrow, int_t ldu);
int_t tuned_partition(int_t num_u_blks, Ublock_info_t *u, Remain_info_t *l, int_t RemainBlk,
                      double cpu_time_0, int_t Rnbrow, int_t ldu);

/* Answers for type 's', 'd', 'c' or 'z' from now on, whatever $ACCSPLIT_TYPE says. No other thread
 * may be in this library meanwhile. Returns 0, or 1 for another letter. */
int accsplit_superlu_set_type(char type);

/* Fills upstream's tables from the profile; those that it lacks the kernels for are 0. Returns 0,
 * or 1 if there is no profile. */
int accsplit_superlu_tables(mdwin_t *tables);

/* NOLINTEND(readability-redundant-declaration) */

#if defined(__GNUC__)
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
