/* The numbers of UMFPACK's interface that the adapter uses, as versions 5 and 6 document them. */
#ifndef ADAPTERS_UMFPACK_ABI_H
#define ADAPTERS_UMFPACK_ABI_H

enum { UMF_OK = 0, UMF_OUT_OF_MEMORY = -1 };

/* The systems that take the whole matrix. */
enum { UMF_SYSTEM_A = 0, UMF_SYSTEM_CONJUGATE = 1, UMF_SYSTEM_TRANSPOSE = 2 };

enum umf_control {
    CONTROL_PRINT_LEVEL = 0,
    CONTROL_PIVOT_TOLERANCE = 3,
    CONTROL_STRATEGY = 5,
    CONTROL_IRSTEP = 7,
    CONTROL_ORDERING = 10,
    CONTROL_SYM_PIVOT_TOLERANCE = 15,
    CONTROL_SCALE = 16,
    CONTROL_DROPTOL = 18,
    CONTROL_ENTRIES = 20
};

enum { UMF_STRATEGY_UNSYMMETRIC = 1, UMF_STRATEGY_SYMMETRIC = 3 };
enum { UMF_SCALE_NONE = 0, UMF_SCALE_SUM = 1, UMF_SCALE_MAX = 2 };
enum {
    UMF_ORDERING_AMD = 1,
    UMF_ORDERING_GIVEN = 2,
    UMF_ORDERING_METIS = 3,
    UMF_ORDERING_NONE = 5,
    UMF_ORDERING_USER = 6
};

/* An entry of Control that is NaN has its default, as have all without the array. */
static inline double umf_setting(const double *control, enum umf_control entry)
{
    static const double defaults[CONTROL_ENTRIES] = {[CONTROL_PRINT_LEVEL] = 1,
                                                     [CONTROL_PIVOT_TOLERANCE] = 0.1,
                                                     [CONTROL_IRSTEP] = 2,
                                                     [CONTROL_ORDERING] = UMF_ORDERING_AMD,
                                                     [CONTROL_SYM_PIVOT_TOLERANCE] = 0.001,
                                                     [CONTROL_SCALE] = UMF_SCALE_SUM};
    return control && !__builtin_isnan(control[entry]) ? control[entry] : defaults[entry];
}

/* UMFPACK reads such an entry as an integer. */
static inline _Bool umf_setting_is(const double *control, enum umf_control entry, int choice)
{
    return umf_setting(control, entry) >= choice && umf_setting(control, entry) < choice + 1;
}

enum umf_info {
    INFO_STATUS = 0,
    INFO_NROW = 1,
    INFO_NZ = 2,
    INFO_SIZE_OF_UNIT = 3,
    INFO_SIZE_OF_INT = 4,
    INFO_SIZE_OF_LONG = 5,
    INFO_SIZE_OF_POINTER = 6,
    INFO_SIZE_OF_ENTRY = 7,
    INFO_NDENSE_ROW = 8, /* and four more counts */
    INFO_SYMBOLIC_PEAK_MEMORY = 13,
    INFO_SYMBOLIC_SIZE = 14,
    INFO_SYMBOLIC_TIME = 15,
    INFO_NCOL = 16,
    INFO_SYMBOLIC_WALLTIME = 17,
    INFO_STRATEGY_USED = 18,
    INFO_ORDERING_USED = 19,
    INFO_ESTIMATES = 20, /* as enum umf_size has them */
    INFO_QFIXED = 31,
    INFO_DIAG_PREFERRED = 32,
    INFO_PATTERN_SYMMETRY = 33,
    INFO_NZ_A_PLUS_AT = 34,
    INFO_NZDIAG = 35,
    INFO_SYMMETRIC_LUNZ = 36,
    INFO_SYMMETRIC_FLOPS = 37,
    INFO_SYMMETRIC_NDENSE = 38,
    INFO_SYMMETRIC_DMAX = 39,
    INFO_SIZES = 40, /* likewise */
    INFO_COL_SINGLETONS = 56,
    INFO_ROW_SINGLETONS = 57,
    INFO_N2 = 58,
    INFO_S_SYMMETRIC = 59,
    INFO_NUMERIC_DEFRAG = 60,
    INFO_NUMERIC_REALLOC = 61,
    INFO_NUMERIC_COSTLY_REALLOC = 62,
    INFO_COMPRESSED_PATTERN = 63,
    INFO_LU_ENTRIES = 64,
    INFO_NUMERIC_TIME = 65,
    INFO_UDIAG_NZ = 66,
    INFO_RCOND = 67,
    INFO_WAS_SCALED = 68,
    INFO_RSMIN = 69,
    INFO_RSMAX = 70,
    INFO_UMIN = 71,
    INFO_UMAX = 72,
    INFO_ALLOC_INIT_USED = 73,
    INFO_FORCED_UPDATES = 74,
    INFO_NUMERIC_WALLTIME = 75,
    INFO_NOFF_DIAG = 76,
    INFO_ALL_LNZ = 77,
    INFO_ALL_UNZ = 78,
    INFO_NZDROPPED = 79,
    INFO_IR_TAKEN = 80,
    INFO_IR_ATTEMPTED = 81,
    INFO_OMEGA1 = 82,
    INFO_OMEGA2 = 83,
    INFO_SOLVE_FLOPS = 84,
    INFO_SOLVE_TIME = 85,
    INFO_SOLVE_WALLTIME = 86,
    INFO_ENTRIES = 90
};

enum umf_size {
    SIZE_NUMERIC,
    SIZE_PEAK_MEMORY,
    SIZE_FLOPS,
    SIZE_LNZ,
    SIZE_UNZ,
    SIZE_VARIABLE_INIT,
    SIZE_VARIABLE_PEAK,
    SIZE_VARIABLE_FINAL,
    SIZE_MAX_FRONT,
    SIZE_MAX_FRONT_NROWS,
    SIZE_MAX_FRONT_NCOLS
};

#endif
