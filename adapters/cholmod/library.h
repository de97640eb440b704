/* The caller's own CHOLMOD and BLAS. A process may hold several of each. */
#ifndef ADAPTERS_CHOLMOD_LIBRARY_H
#define ADAPTERS_CHOLMOD_LIBRARY_H

#include "accsplit_exec.h"
#include "adapters/cholmod/abi.h"

/* A smaller factor is done sooner than the profile is read. */
enum { FEWEST_FACTOR_ENTRIES = 100000 };

typedef int factorize_function(struct sparse *a, double *beta, void *fset, size_t fsize,
                               struct factor *l, struct common *common);
typedef int numeric_function(struct sparse *a, struct sparse *f, double *beta, struct factor *l,
                             struct common *common);

/* Its functions for one width of index. */
struct library {
    bool wide, has_single;
    int default_threads; /* its nthreads_max as it starts; 0 if it has none */
    numeric_function *super_numeric;
    int (*allocate_work)(size_t nrow, size_t integers, size_t reals, struct common *common);
    int (*change_factor)(int xtype, int ll, int super, int packed, int monotonic, struct factor *l,
                         struct common *common);
    int (*error)(int status, const char *file, int line, const char *message,
                 struct common *common);
    struct dense *(*ensure_dense)(struct dense **x, size_t nrow, size_t ncol, size_t d, int xdtype,
                                  struct common *common);
    int (*free_dense)(struct dense **x, struct common *common);
    int (*free_sparse)(struct sparse **a, struct common *common);
    struct sparse *(*ptranspose)(struct sparse *a, int mode, void *permutation, void *fset,
                                 size_t fsize, struct common *common);
    int (*resymbol_noperm)(struct sparse *a, void *fset, size_t fsize, int pack, struct factor *l,
                           struct common *common);
    struct sparse *(*aat)(struct sparse *a, void *fset, size_t fsize, int mode,
                          struct common *common);
    struct factor *(*copy_factor)(struct factor *l, struct common *common);
    int (*free_factor)(struct factor **l, struct common *common);
    accsplit_blas blas; /* of the type that was asked for */
};

/* Finds the CHOLMOD that defines `original`, and its BLAS for a type. If it is not one that this
 * adapter knows, the reason is noted and the result is false. */
bool library_find(const void *original, bool wide, char type, struct library *library);

/* The limit on threads that the program has set in Common, or 0. */
int library_threads(const struct library *library, const struct common *common);

#endif
