/* Fills in UMFPACK's Info. Each call writes the entries that the original's would. */
#include "adapters/umfpack/objects.h"
#include "base/indices.h"
#include "base/util.h"

enum { UNIT_BYTES = 8, UNKNOWN = -1 };

static void describe_matrix(const struct umf_symbolic *symbolic, double *info)
{
    info[INFO_STATUS] = UMF_OK;
    info[INFO_NROW] = info[INFO_NCOL] = (double)symbolic->pattern.order;
}

static double lu_entries(const accsplit_analysis *analysis)
{
    return 2 * analysis->factor_entries - (double)analysis->order;
}

static double symbolic_units(const struct umf_symbolic *symbolic)
{
    const accsplit_structure *structure = &symbolic->analysis->structure;
    int64_t rows = index_at(structure->row_starts, 4, structure->supernodes);
    int64_t indices = symbolic->entries + 2 * symbolic->pattern.order;
    return (double)ceil_div(indices * symbolic->pattern.index_bytes + 4 * rows, UNIT_BYTES);
}

/* The structure is fixed, so the estimates are the sizes. */
static void describe_sizes(const struct umf_symbolic *symbolic, double *sizes)
{
    const accsplit_analysis *analysis = symbolic->analysis;
    const void *starts = analysis->structure.row_starts;
    const double parts = umf_parts(symbolic);
    double tallest = 0;
    for (int64_t s = 0; s < analysis->structure.supernodes; s++)
        tallest = larger(tallest, (double)(index_at(starts, 4, s + 1) - index_at(starts, 4, s)));
    double factor = 2 * parts * (double)analysis->stored_entries;
    sizes[SIZE_NUMERIC] = factor + parts * (double)symbolic->entries + 2 * (double)analysis->order;
    sizes[SIZE_PEAK_MEMORY] = sizes[SIZE_NUMERIC] + symbolic_units(symbolic);
    sizes[SIZE_FLOPS] = 2 * parts * parts * analysis->flops;
    sizes[SIZE_LNZ] = sizes[SIZE_UNZ] = analysis->factor_entries;
    sizes[SIZE_VARIABLE_INIT] = sizes[SIZE_VARIABLE_PEAK] = sizes[SIZE_VARIABLE_FINAL] = factor;
    sizes[SIZE_MAX_FRONT] = tallest * tallest;
    sizes[SIZE_MAX_FRONT_NROWS] = sizes[SIZE_MAX_FRONT_NCOLS] = tallest;
}

void umf_describe_analysis(const struct umf_symbolic *symbolic, struct pattern_counts counts,
                           double seconds, double *info)
{
    for (int i = 0; i < INFO_ENTRIES; i++)
        info[i] = i >= INFO_NDENSE_ROW && i < INFO_SYMBOLIC_PEAK_MEMORY ? 0 : UNKNOWN;
    describe_matrix(symbolic, info);
    describe_sizes(symbolic, info + INFO_ESTIMATES);
    info[INFO_NZ] = (double)symbolic->entries;
    info[INFO_SIZE_OF_UNIT] = UNIT_BYTES;
    info[INFO_SIZE_OF_INT] = sizeof(int32_t);
    info[INFO_SIZE_OF_LONG] = sizeof(int64_t);
    info[INFO_SIZE_OF_POINTER] = sizeof(void *);
    info[INFO_SIZE_OF_ENTRY] = (double)sizeof(double) * umf_parts(symbolic);
    info[INFO_SYMBOLIC_PEAK_MEMORY] = info[INFO_SYMBOLIC_SIZE] = symbolic_units(symbolic);
    info[INFO_SYMBOLIC_TIME] = info[INFO_SYMBOLIC_WALLTIME] = seconds;
    info[INFO_STRATEGY_USED] = UMF_STRATEGY_SYMMETRIC;
    info[INFO_ORDERING_USED] = symbolic->analysis->levels ? UMF_ORDERING_METIS : UMF_ORDERING_AMD;
    info[INFO_QFIXED] = info[INFO_DIAG_PREFERRED] = info[INFO_S_SYMMETRIC] = 1;
    info[INFO_PATTERN_SYMMETRY] =
        counts.off_diagonal ? (double)counts.mirrored / (double)counts.off_diagonal : 1;
    info[INFO_NZ_A_PLUS_AT] = (double)(2 * counts.off_diagonal - counts.mirrored);
    info[INFO_NZDIAG] = (double)counts.diagonal;
    info[INFO_SYMMETRIC_LUNZ] = lu_entries(symbolic->analysis);
    info[INFO_SYMMETRIC_FLOPS] = info[INFO_ESTIMATES + SIZE_FLOPS];
    info[INFO_SYMMETRIC_DMAX] = info[INFO_ESTIMATES + SIZE_MAX_FRONT_NROWS];
    info[INFO_SYMMETRIC_NDENSE] = info[INFO_COL_SINGLETONS] = info[INFO_ROW_SINGLETONS] = 0;
    info[INFO_N2] = (double)symbolic->pattern.order;
}

void umf_describe_factor(const struct umf_numeric *numeric, const accsplit_factored *factored,
                         int scaling, double seconds, double *info)
{
    const struct umf_symbolic *symbolic = numeric->symbolic;
    const accsplit_analysis *analysis = symbolic->analysis;
    const struct umf_factor *factor = &numeric->factor;
    describe_matrix(symbolic, info);
    describe_sizes(symbolic, info + INFO_SIZES);
    info[INFO_NZ] = (double)symbolic->entries;
    info[INFO_SIZE_OF_UNIT] = UNIT_BYTES;
    info[INFO_NUMERIC_DEFRAG] = info[INFO_NUMERIC_REALLOC] = info[INFO_NUMERIC_COSTLY_REALLOC] = 0;
    info[INFO_FORCED_UPDATES] = info[INFO_NZDROPPED] = info[INFO_NOFF_DIAG] = 0;
    info[INFO_COMPRESSED_PATTERN] =
        (double)index_at(analysis->structure.row_starts, 4, analysis->structure.supernodes);
    info[INFO_LU_ENTRIES] = lu_entries(analysis);
    info[INFO_ALL_LNZ] = info[INFO_ALL_UNZ] = analysis->factor_entries;
    info[INFO_NUMERIC_TIME] = info[INFO_NUMERIC_WALLTIME] = seconds;
    info[INFO_UDIAG_NZ] = (double)analysis->order;
    info[INFO_RCOND] = factored->least_pivot / factored->largest_pivot;
    info[INFO_UMIN] = factored->least_pivot;
    info[INFO_UMAX] = factored->largest_pivot;
    info[INFO_ALLOC_INIT_USED] = 1;
    info[INFO_WAS_SCALED] = scaling;
    info[INFO_RSMIN] = info[INFO_RSMAX] = factor->divisors[0];
    for (int64_t i = 0; i < analysis->order; i++) {
        info[INFO_RSMIN] = smaller(info[INFO_RSMIN], factor->divisors[i]);
        info[INFO_RSMAX] = larger(info[INFO_RSMAX], factor->divisors[i]);
        info[INFO_NOFF_DIAG] += factor->storage.pivot_rows[i] != i;
    }
    if (scaling == UMF_SCALE_NONE)
        info[INFO_RSMIN] = info[INFO_RSMAX] = UNKNOWN;
}

void umf_describe_solve(const struct umf_numeric *numeric, const struct refinement *refinement,
                        double seconds, double *info)
{
    const struct umf_symbolic *symbolic = numeric->symbolic;
    const double parts = umf_parts(symbolic);
    describe_matrix(symbolic, info);
    const bool is_refined = refinement->is_wanted || refinement->attempted;
    if (is_refined)
        info[INFO_NZ] = (double)symbolic->entries;
    info[INFO_IR_TAKEN] = refinement->taken;
    info[INFO_IR_ATTEMPTED] = refinement->attempted;
    info[INFO_OMEGA1] = is_refined ? refinement->omega[0] : UNKNOWN;
    info[INFO_OMEGA2] = is_refined ? refinement->omega[1] : UNKNOWN;
    info[INFO_SOLVE_FLOPS] = 2 * parts * parts * (1 + refinement->attempted) *
                             (lu_entries(symbolic->analysis) + 2 * (double)symbolic->entries);
    info[INFO_SOLVE_TIME] = info[INFO_SOLVE_WALLTIME] = seconds;
}
