/* Finding the BLAS that a program has already loaded. None is ever loaded here. */
#include <dlfcn.h>

#include "base/util.h"
#include "device/host/blas.h"
#include "device/host/modules.h"
#include "model/sample.h"

/* In a library and what it links, and then in the global scope. */
static void *in_library(void *library, const char *name, const char *suffix)
{
    char whole[64];
    TEXT_SET(whole, "%s%s", name, suffix);
    void *found = library ? dlsym(library, whole) : NULL;
    return found ? found : dlsym(RTLD_DEFAULT, whole);
}

/* In the order in which the dynamic linker looks for a module. */
static void *as_reached(void *module, const char *name, const char *suffix)
{
    void *found = in_library(NULL, name, suffix);
    return found ? found : in_library(module, name, suffix);
}

static const char *routine_name(char type, const char *stem, char name[8])
{
    text_format(name, 8, "%c%s", type, stem);
    return name;
}

/* TRSM shows which library is the BLAS, since GEMM may be one that stands in front of it. */
static bool find_with_suffix(struct blas *blas, void *module, const char *suffix)
{
    void *trsm = as_reached(module, "dtrsm", suffix);
    if (!trsm)
        return false;
    void *library = module_of(trsm);
    for (const char *type = ALL_TYPES; *type; type++) {
        int i = type_index(*type);
        char name[8];
        const char *rank_k = type_is_complex(*type) ? "herk" : "syrk";
        blas->gemm[i] =
            (fortran_gemm *)in_library(library, routine_name(*type, "gemm", name), suffix);
        blas->syrk[i] =
            (fortran_syrk *)in_library(library, routine_name(*type, rank_k, name), suffix);
        blas->trsm[i] =
            (fortran_trsm *)in_library(library, routine_name(*type, "trsm", name), suffix);
        void *potrf = as_reached(module, routine_name(*type, "potrf", name), suffix);
        blas->potrf[i] = (fortran_potrf *)(potrf ? potrf : in_library(library, name, suffix));
    }
    blas_survey(blas);
    return true;
}

bool blas_find(struct blas *blas, const void *caller)
{
    *blas = (struct blas){0};
    void *module = module_of(caller);
    bool found = find_with_suffix(blas, module, "_") || find_with_suffix(blas, module, "_64_");
    (void)dlerror();
    return found;
}
