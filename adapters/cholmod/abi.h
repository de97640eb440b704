/* The layout of CHOLMOD's objects, as far as it is used here. It is the same in versions 3 and 5,
 * so one library serves both, and builds without either. A test holds it to their headers. */
#ifndef ADAPTERS_CHOLMOD_ABI_H
#define ADAPTERS_CHOLMOD_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { XTYPE_PATTERN = 0, XTYPE_REAL = 1, XTYPE_COMPLEX = 2, XTYPE_ZOMPLEX = 3 };
enum { DTYPE_DOUBLE = 0, DTYPE_SINGLE = 4 /* in version 5 */ };
enum { ITYPE_INT = 0, ITYPE_LONG = 2 };
enum { CHOICE_SIMPLICIAL = 0, CHOICE_SUPERNODAL = 2 /* between them, the switch decides */ };
enum { FOR_CHOLESKY = 1 };
enum { STATUS_OK = 0, STATUS_NOT_POSDEF = 1 /* errors are negative */ };
enum { ORDERING_NATURAL = 0, ORDERING_GIVEN = 1, ORDERING_AMD = 2 };
/* Up to the last that involves L. */
enum { SYSTEM_A, SYSTEM_LDLT, SYSTEM_LD, SYSTEM_DLT, SYSTEM_L, SYSTEM_LT };

struct sparse {
    size_t nrow, ncol, nzmax;
    void *p, *i, *nz, *x, *z;
    int stype, itype, xtype, dtype, sorted, packed;
};

struct dense {
    size_t nrow, ncol, nzmax, d;
    void *x, *z;
    int xtype, dtype;
};

struct factor {
    size_t n, minor;
    void *Perm, *ColCount, *IPerm;
    size_t nzmax;
    void *p, *i, *x, *z, *nz, *next, *prev;
    size_t nsuper, ssize, xsize, maxcsize, maxesize;
    void *super, *pi, *px, *s;
    int ordering, is_ll, is_super, is_monotonic, itype, xtype, dtype, useGPU;
};

/* Only its beginning. */
struct common {
    double unused_bounds[3];
    size_t unused_limits[2];
    double supernodal_switch;
    int supernodal, final_asis, final_super, final_ll, final_pack, final_monotonic, final_resymbol;
    double zrelax[3];
    size_t nrelax[3];
    int prefer_zomplex, prefer_upper, quick_return_if_not_posdef;
    int unused_binary, print, unused_printing[2];
    void *error_handler;
    int nmethods, current, selected;
    struct {
        double lnz, fl, unused_controls[7];
        size_t unused_sizes[5];
        int unused_flags[5], ordering;
        size_t unused_spare[4];
    } method[10];
    int postorder, default_nesdis;
    double metis_memory, metis_dswitch;
    size_t unused_workspace_sizes[5];
    void *unused_workspace[4];
    int itype, unused_dtype, no_workspace_reallocate, status;
    double fl, lnz, anz;
};

/* The whole of version 5's. */
struct common_5 {
    struct common beginning;
    char unused[664];
    double chunk;
    int nthreads_max;
};

#endif
