/* A module that does nothing but link the BLAS, so that the command can load that when it needs it.
 */
#include "accsplit.h"

typedef void routine(void);
extern routine sgemm_, dgemm_, cgemm_, zgemm_, ssyrk_, dsyrk_, cherk_, zherk_;
extern routine strsm_, dtrsm_, ctrsm_, ztrsm_;

/* These references keep a shared BLAS linked, and draw the routines out of a static one. */
ACCSPLIT_API routine *const accsplit_system_blas[] = {
    sgemm_, dgemm_, cgemm_, zgemm_, ssyrk_, dsyrk_, cherk_, zherk_, strsm_, dtrsm_, ctrsm_, ztrsm_};
