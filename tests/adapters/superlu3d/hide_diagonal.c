/* Loaded first, it keeps dDiagFactIBCast from the adapter, as inlining it would. */
#include <dlfcn.h>

#include "accsplit.h"

#define SIX(x) long x##1, long x##2, long x##3, long x##4, long x##5, long x##6
#define PASS(x) x##1, x##2, x##3, x##4, x##5, x##6

typedef long diagonal(SIX(a), SIX(b), long c, long d, long e, long f, double threshold);

ACCSPLIT_API diagonal hide __asm__("dDiagFactIBCast");
long hide(SIX(a), SIX(b), long c, long d, long e, long f, double threshold)
{
    Dl_info solver;
    dladdr(__builtin_return_address(0), &solver);
    void *module = dlopen(solver.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    diagonal *original = dlsym(module, "dDiagFactIBCast");
    dlclose(module);
    return original(PASS(a), PASS(b), c, d, e, f, threshold);
}
