/* Finds out the integer width of the BLAS that a call was meant for, and its Fortran GEMM. */
#include "adapters/blas/library.h"

#include <stdint.h>

#include "adapters/run/definitions.h"
#include "base/library_path.h"
#include "base/util.h"

/* The length is 1 as a 32-bit integer, and negative as a 64-bit one, which sums nothing. The
 * routine must be the module's own, since it may link a BLAS of another width. */
static int integer_bytes_of(void *definition, bool is_cblas)
{
    typedef double by_address(const int64_t *n, const double *x, const int64_t *step);
    typedef double by_value(int64_t n, const double *x, int64_t step);
    const int64_t length = 1 - ((int64_t)1 << 32);
    const int64_t step = 1;
    const double one = 1;
    void *dasum = run_symbol_beside(is_cblas ? "cblas_dasum" : "dasum_", definition);
    if (!dasum || library_path_at(dasum) != library_path_at(definition) ||
        __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return 0;
    double sum = is_cblas ? ((by_value *)dasum)(length, &one, step)
                          : ((by_address *)dasum)(&length, &one, &step);
    return sum == 1 ? 4 : sum == 0 ? 8 : 0;
}

static struct blas_library examine(const struct entry *entry, void *definition)
{
    const char name[] = {entry->type, 'g', 'e', 'm', 'm', '_', '\0'};
    void *gemm = entry->is_cblas ? run_symbol_beside(name, definition) : definition;
    int bytes = integer_bytes_of(definition, entry->is_cblas);
    bool agrees = gemm && (gemm == definition || integer_bytes_of(gemm, false) == bytes);
    return (struct blas_library){bytes, agrees ? (void (*)(void))gemm : NULL};
}

struct blas_library blas_library_of(struct entry *entry, void *definition)
{
    enum { KEPT = 16 };
    static _Thread_local struct kept {
        void *definition;
        unsigned long long unloads;
        struct blas_library library;
    } kept[KEPT];
    static _Thread_local unsigned oldest;

    bool stays_loaded = atomic_load_explicit(&entry->hidden.common, memory_order_relaxed);
    unsigned long long unloads = stays_loaded ? 0 : run_unloads();
    for (const struct kept *k = kept; k < kept + KEPT; k++)
        if (k->definition == definition && k->unloads == unloads)
            return k->library;
    struct blas_library library = FRONT_GUARDED(examine(entry, definition));
    kept[oldest++ % KEPT] = (struct kept){definition, unloads, library};
    return library;
}
