/* Loading a model in an MPI job, with one rank reading the file. Link libaccsplit_mpi and
 * libaccsplit. */
#ifndef ACCSPLIT_MPI_H
#define ACCSPLIT_MPI_H

#include <mpi.h>

#include "accsplit.h"

#ifdef __cplusplus
extern "C" {
#endif

/* accsplit_open for every rank of an intracommunicator; all of them must call it. Only rank 0 reads
 * files, and only its `db` counts. Each rank gets the profile for its own hardware, threads,
 * device, type and profile name, and frees it with accsplit_close. `selection` may be NULL.
 *
 * A rank for which there is no profile gets that failure and a NULL model, while the others
 * succeed. It fails with ACCSPLIT_MISUSE while MPI is not running, and with ACCSPLIT_IO if an MPI
 * call returns an error. */
ACCSPLIT_API accsplit_status accsplit_mpi_open(MPI_Comm comm, const accsplit_selection *selection,
                                               accsplit_model **model, accsplit_error *error);

#ifdef __cplusplus
}
#endif

#endif
