/* Compiles only if the adapter's picture of CHOLMOD's objects agrees with the header at hand. */
#include <cholmod.h>

#include "adapters/cholmod/abi.h"

#define SAME(expression) _Static_assert(expression, #expression)
#define MEMBER(type, name)                                                                         \
    SAME(offsetof(struct type, name) == offsetof(cholmod_##type, name) &&                          \
         sizeof(((struct type *)0)->name) == sizeof(((cholmod_##type *)0)->name))
#define MEMBERS(type, a, b, c, d)                                                                  \
    MEMBER(type, a);                                                                               \
    MEMBER(type, b);                                                                               \
    MEMBER(type, c);                                                                               \
    MEMBER(type, d)

SAME(sizeof(struct sparse) == sizeof(cholmod_sparse));
MEMBERS(sparse, nrow, ncol, p, i);
MEMBERS(sparse, nz, x, z, stype);
MEMBERS(sparse, itype, xtype, dtype, packed);
MEMBER(sparse, nzmax);
MEMBER(sparse, sorted);

SAME(sizeof(struct dense) == sizeof(cholmod_dense));
MEMBERS(dense, nrow, ncol, d, x);
MEMBERS(dense, nzmax, z, xtype, dtype);
MEMBER(common, prefer_zomplex);
SAME(SYSTEM_A == CHOLMOD_A && SYSTEM_LDLT == CHOLMOD_LDLt && SYSTEM_LD == CHOLMOD_LD);
SAME(SYSTEM_DLT == CHOLMOD_DLt && SYSTEM_L == CHOLMOD_L && SYSTEM_LT == CHOLMOD_Lt);

SAME(sizeof(struct factor) == sizeof(cholmod_factor));
MEMBERS(factor, n, minor, Perm, x);
MEMBERS(factor, nsuper, xsize, super, pi);
MEMBERS(factor, px, s, ordering, is_ll);
MEMBERS(factor, is_super, itype, xtype, dtype);
MEMBERS(factor, useGPU, ColCount, ssize, IPerm);

MEMBERS(common, final_asis, final_super, final_ll, final_pack);
MEMBERS(common, final_monotonic, final_resymbol, quick_return_if_not_posdef, itype);
MEMBERS(common, status, fl, lnz, anz);
MEMBERS(common, supernodal_switch, supernodal, zrelax, nrelax);
MEMBERS(common, print, error_handler, nmethods, postorder);
MEMBERS(common, method[2].lnz, method[2].fl, method[2].ordering, selected);
MEMBER(common, current);
SAME(CHOICE_SIMPLICIAL == CHOLMOD_SIMPLICIAL && CHOICE_SUPERNODAL == CHOLMOD_SUPERNODAL);
SAME(FOR_CHOLESKY == CHOLMOD_ANALYZE_FOR_CHOLESKY && ORDERING_GIVEN == CHOLMOD_GIVEN);
#if CHOLMOD_MAIN_VERSION >= 5
SAME(offsetof(struct common_5, chunk) == offsetof(cholmod_common, chunk));
SAME(offsetof(struct common_5, nthreads_max) == offsetof(cholmod_common, nthreads_max));
#endif

SAME(XTYPE_PATTERN == CHOLMOD_PATTERN && XTYPE_REAL == CHOLMOD_REAL);
SAME(XTYPE_COMPLEX == CHOLMOD_COMPLEX && XTYPE_ZOMPLEX == CHOLMOD_ZOMPLEX);
SAME(DTYPE_DOUBLE == CHOLMOD_DOUBLE &&
     (CHOLMOD_MAIN_VERSION < 5 || DTYPE_SINGLE == CHOLMOD_SINGLE));
SAME(ITYPE_INT == CHOLMOD_INT && ITYPE_LONG == CHOLMOD_LONG);
SAME(STATUS_OK == CHOLMOD_OK && STATUS_NOT_POSDEF == CHOLMOD_NOT_POSDEF);
SAME(ORDERING_NATURAL == CHOLMOD_NATURAL && ORDERING_AMD == CHOLMOD_AMD);
