/* Solves an unsymmetric system by LU, from a matrix in compressed columns. */
#include <accsplit/analysis.h>
#include <stdio.h>
#include <stdlib.h>

static accsplit_error error;

static void check(accsplit_status status)
{
    if (status) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

int main(void)
{
    enum { ORDER = 5 };
    const int32_t starts[ORDER + 1] = {0, 2, 5, 8, 11, 13};
    const int32_t rows[] = {0, 1, 0, 1, 2, 1, 2, 3, 2, 3, 4, 3, 4};
    const double values[] = {4, -2, -1, 4, -2, -1, 4, -2, -1, 4, -2, -1, 4};
    double x[ORDER] = {2, 3, 4, 5, 12}; /* the right-hand side, and then the solution */
    accsplit_matrix a = {.order = ORDER, .starts = starts, .rows = rows, .values = values};

    accsplit_model *model;
    accsplit_exec *exec;
    check(accsplit_open(NULL, &model, &error));
    check(accsplit_exec_open(&(accsplit_exec_settings){.model = model}, &exec, &error));

    /* Once for each pattern. */
    accsplit_analysis *analysis;
    accsplit_analysis_options options = {.unsymmetric = 1};
    check(accsplit_analyse(exec, &a, &options, &analysis, &error));
    a.permutation = analysis->permutation;

    /* Once for each matrix. The factor holds both L and U. */
    int32_t pivot_rows[ORDER];
    double *lu = malloc(2 * (size_t)analysis->stored_entries * sizeof *lu);
    accsplit_factor factor = {.values = lu, .matrix = &a, .pivot_rows = pivot_rows};
    accsplit_factored factored;
    check(accsplit_exec_factor(exec, &analysis->structure, &factor, &factored, &error));

    accsplit_system system = {.columns = 1, .b = x, .x = x, .permutation = a.permutation};
    if (factored.bad_column < 0) {
        check(accsplit_exec_solve(exec, &analysis->structure, &factor, &system, &error));
        printf("x = %g %g %g %g %g\n", x[0], x[1], x[2], x[3], x[4]);
    } else {
        fprintf(stderr, "no pivot was found near column %lld\n", (long long)factored.bad_column);
    }

    free(lu);
    accsplit_analysis_free(analysis);
    accsplit_exec_close(exec);
    accsplit_close(model);
    return factored.bad_column >= 0;
}
