/* Tells whether the loaded solver is the one in the headers, and reads its structures. */
#include "adapters/superlu3d/solver.h"

#include <superlu_ddefs.h>
#include <superlu_sdefs.h>
#include <superlu_zdefs.h>
#include <unistd.h>

#include "adapters/run/client.h"
#include "adapters/run/definitions.h"
#include "formats/message.h"

#define LEAVE_ALONE(...)                                                                           \
    (run_explain(ADAPTER_SUPERLU, OBSTACLE_UNSUPPORTED,                                            \
                 "SuperLU_DIST is left alone: " __VA_ARGS__),                                      \
     false)

/* No function reports it, but one fills an array of indices. */
static int index_bits(const void *function)
{
    void (*fill)(void *, word, word) = run_symbol("ifill_dist", function);
    int32_t halves[2] __attribute__((aligned(8))) = {0};
    if (fill)
        fill(halves, 1, -1);
    return 32 * (!!halves[0] + !!halves[1]);
}

bool solver_is_known(const void *function)
{
    int (*get_version)(int *, int *, int *) = run_symbol("superlu_dist_GetVersionNumber", function);
    int version[3] = {0};
    const int ours[3] = {SUPERLU_DIST_MAJOR_VERSION, SUPERLU_DIST_MINOR_VERSION,
                         SUPERLU_DIST_PATCH_VERSION};
    if (get_version)
        get_version(&version[0], &version[1], &version[2]);
    if (run_symbol("dsparseTreeFactor_ASYNC_GPU", function))
        return LEAVE_ALONE("it is built to use a GPU itself");
    if (memcmp(version, ours, sizeof ours) != 0)
        return LEAVE_ALONE("it is version %d.%d.%d, and the adapter was compiled for %d.%d.%d; "
                           "build accsplit against this solver's headers",
                           version[0], version[1], version[2], ours[0], ours[1], ours[2]);
    int bits = index_bits(function);
    if (bits != 8 * sizeof(int_t))
        return LEAVE_ALONE("it has %d-bit indices, and the adapter was compiled for %d-bit ones; "
                           "build accsplit against this solver's headers",
                           bits, (int)(8 * sizeof(int_t)));
    return true;
}

double solver_factor_seconds(const void *statistics)
{
    return ((const SuperLUStat_t *)statistics)->utime[FACT];
}

#define FACTORS(lu)                                                                                \
    (struct factors)                                                                               \
    {                                                                                              \
        (lu)->Glu_persist->xsup, (lu)->Llu->Lrowind_bc_ptr, (lu)->Llu->Ufstnz_br_ptr,              \
            (void *const *)(lu)->Llu->Lnzval_bc_ptr, (void *const *)(lu)->Llu->Unzval_br_ptr,      \
            (int)grid->grid2d.nprow, (int)grid->grid2d.npcol                                       \
    }

struct factors solver_factors(char type, const void *lu, const gridinfo3d_t *grid)
{
    if (type == 's')
        return FACTORS((const sLUstruct_t *)lu);
    if (type == 'd')
        return FACTORS((const dLUstruct_t *)lu);
    return FACTORS((const zLUstruct_t *)lu);
}

/* The adapter links no MPI, since it is loaded into every process of a command. */
void solver_stop(const void *function, const gridinfo3d_t *grid, const char *why)
{
    int (*end_job)(MPI_Comm, int) = run_symbol("MPI_Abort", function);
    print_notice("SuperLU_DIST's factors would be wrong, so the job stops: %s", why);
    if (end_job)
        end_job(grid->comm, EXIT_FAILURE);
    _exit(EXIT_FAILURE);
}
