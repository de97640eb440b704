/* A rank of a solver: prints the profile that accsplit_mpi_open gives it, and one estimate. */
#include "accsplit_mpi.h"

int main(int argc, char **argv)
{
    accsplit_model *model;
    accsplit_error error;
    int rank;
    if (accsplit_mpi_open(MPI_COMM_WORLD, NULL, &model, &error) != ACCSPLIT_MISUSE)
        return 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (accsplit_mpi_open(MPI_COMM_WORLD, NULL, &model, &error))
        printf("%d failed: %s\n", rank, error.message);
    else
        printf("%d %s %.10g\n", rank, accsplit_describe(model, ACCSPLIT_FIELD_PROFILE),
               accsplit_cpu_seconds(model, 300, 500, 70));
    accsplit_close(model);
    MPI_Finalize();
    return 0;
}
