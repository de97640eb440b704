/* accsplit-analyse-lu ANALYSIS TRACE: writes the trace of SuperLU_DIST's factorization of a matrix.
 *
 * The solver orders the matrix, factorizes it symbolically, and calls pddistribute to lay out L and
 * U. This program defines that function itself, reads the symbolic factors there, and ends before
 * any memory is taken for their values. */
#include <errno.h>
#include <superlu_ddefs.h>
#include <unistd.h>

#include "base/util.h"
#include "formats/analysis.h"
#include "formats/message.h"

/* pddistribute has no argument to carry it. */
static const char *trace_path;

/* One supernode's row of U. */
struct u_row {
    int *cols; /* of each block */
    size_t count, capacity;
    int_t last_block;
    int k; /* the longest column */
};

/* The symbolic U lists, for each column, the first row of its segment in each supernode above. */
static bool list_u_blocks(int_t n, const Glu_persist_t *nodes, const Glu_freeable_t *factors,
                          struct u_row *rows)
{
    for (int_t col = 0; col < n; col++) {
        for (int_t i = factors->xusub[col]; i < factors->xusub[col + 1]; i++) {
            int_t supernode = nodes->supno[factors->usub[i]];
            struct u_row *row = &rows[supernode];
            int *cols = array_reserve(row->cols, &row->capacity, row->count + 1, sizeof *cols);
            if (!cols)
                return false;
            row->cols = cols;
            if (!row->count || row->last_block != nodes->supno[col])
                cols[row->count++] = 0;
            cols[row->count - 1]++;
            row->last_block = nodes->supno[col];
            row->k = max_int(row->k, (int)(nodes->xsup[supernode + 1] - factors->usub[i]));
        }
    }
    return true;
}

static int ascending(const void *left, const void *right)
{
    return (*(const int_t *)left > *(const int_t *)right) -
           (*(const int_t *)left < *(const int_t *)right);
}

/* The symbolic L lists each supernode's rows under its first column. Returns the number of blocks.
 */
static size_t list_l_blocks(int_t supernode, const Glu_persist_t *nodes, Glu_freeable_t *factors,
                            int *sizes)
{
    const int_t *span = factors->xlsub + nodes->xsup[supernode];
    size_t count = 0;
    qsort(factors->lsub + span[0], (size_t)(span[1] - span[0]), sizeof(int_t), ascending);
    for (int_t i = span[0], last = supernode; i < span[1]; i++) {
        int_t block = nodes->supno[factors->lsub[i]];
        if (block > last)
            sizes[count++] = 0;
        if (count)
            sizes[count - 1]++;
        last = block > last ? block : last;
    }
    return count;
}

static void put_blocks(FILE *trace, const int *sizes, size_t count)
{
    fprintf(trace, " %zu", count);
    for (size_t i = 0; i < count; i++)
        fprintf(trace, " %d", sizes[i]);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header names none */
ACCSPLIT_API float pddistribute(superlu_dist_options_t *options, int_t n, SuperMatrix *matrix,
                                dScalePermstruct_t *permutations, Glu_freeable_t *factors,
                                dLUstruct_t *lu, gridinfo_t *grid)
{
    (void)matrix, (void)permutations, (void)grid;
    const Glu_persist_t *nodes = lu->Glu_persist;
    int_t supernodes = nodes->supno[n - 1] + 1;
    int *l = calloc((size_t)supernodes, sizeof *l);
    struct u_row *u = calloc((size_t)supernodes, sizeof *u);
    FILE *trace = l && u && list_u_blocks(n, nodes, factors, u) ? fopen(trace_path, "we") : NULL;
    if (trace)
        fprintf(trace,
                "# order %lld, supernodes %lld; SuperLU_DIST %d.%d.%d on one rank, METIS on A + "
                "A^T, maxsup %d, relax %d\n"
                "# each line: k nl r_1 .. r_nl nu c_1 .. c_nu\n",
                (long long)n, (long long)supernodes, SUPERLU_DIST_MAJOR_VERSION,
                SUPERLU_DIST_MINOR_VERSION, SUPERLU_DIST_PATCH_VERSION, sp_ienv_dist(3, options),
                sp_ienv_dist(2, options));
    long updates = 0;
    for (int_t s = 0; trace && s < supernodes; s++) {
        size_t l_blocks = list_l_blocks(s, nodes, factors, l);
        if (!l_blocks || !u[s].count)
            continue;
        fprintf(trace, "%d", u[s].k);
        put_blocks(trace, l, l_blocks);
        put_blocks(trace, u[s].cols, u[s].count);
        fputc('\n', trace);
        updates++;
    }
    if (trace && !updates)
        fputs("0 0 0 # no supernode updates another\n", trace);
    bool written = trace && !ferror(trace) && fclose(trace) == 0;
    if (!written)
        print_notice("cannot write %s: %s", trace_path, strerror(errno));
    MPI_Finalize();
    _exit(!written);
}

/* The values do not matter, since nothing is pivoted or factorized. */
static void analyse(const struct columns *pattern)
{
    int_t n = (int_t)pattern->count;
    int_t count = (int_t)pattern->starts[n];
    int_t *row_starts = intMalloc_dist(n + 1);
    int_t *cols = intMalloc_dist(count);
    double *values = doubleMalloc_dist(count);
    if (!row_starts || !cols || !values)
        return;
    for (int_t i = 0; i <= n; i++)
        row_starts[i] = (int_t)pattern->starts[i];
    for (int_t i = 0; i < count; i++) {
        cols[i] = (int_t)pattern->rows[i];
        values[i] = 1;
    }
    SuperMatrix matrix;
    gridinfo_t grid;
    superlu_dist_options_t options;
    dScalePermstruct_t permutations;
    dLUstruct_t lu;
    dSOLVEstruct_t solve;
    SuperLUStat_t stat;
    int info = 0;
    dCreate_CompRowLoc_Matrix_dist(&matrix, n, n, count, n, 0, values, cols, row_starts, SLU_NR_loc,
                                   SLU_D, SLU_GE);
    superlu_gridinit(MPI_COMM_SELF, 1, 1, &grid);
    set_default_options_dist(&options);
    /* METIS cannot order a graph without edges. */
    options.ColPerm = count > n ? METIS_AT_PLUS_A : NATURAL;
    options.RowPerm = NOROWPERM;
    options.Equil = NO;
    options.PrintStat = NO;
    dScalePermstructInit(n, n, &permutations);
    dLUstructInit(n, &lu);
    PStatInit(&stat);
    pdgssvx(&options, &matrix, &permutations, NULL, (int)n, 0, &grid, &lu, &solve, NULL, &stat,
            &info);
}

int main(int argc, char **argv)
{
    static struct analysis analysis;
    accsplit_error error;
    if (argc != 3) {
        print_notice("accsplit-analyse-lu is run by 'accsplit advise'");
        return 2;
    }
    if (analysis_read(argv[1], &analysis, &error)) {
        print_notice("%s", error.message);
        return 1;
    }
    /* The solver orders A + A^T, which may have twice the entries. */
    if (sizeof(int_t) < sizeof(int64_t) && analysis.lu.starts[analysis.lu.count] > INT32_MAX / 2) {
        print_notice("the matrix has too many entries for SuperLU_DIST's 32-bit indices");
        return 1;
    }
    /* One rank needs no daemon and no network. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    trace_path = argv[2];
    MPI_Init(NULL, NULL);
    analyse(&analysis.lu);
    print_notice(
        "SuperLU_DIST stopped before its factorization, for want of memory or because it is linked "
        "statically");
    MPI_Finalize();
    return 1;
}
