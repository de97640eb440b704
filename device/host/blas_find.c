/* Finding the BLAS that a program has already loaded. None is ever loaded here. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "device/host/blas.h"
#include "model/sample.h"

/* The library that holds an address, or NULL for the program itself. The handle is never closed,
 * so that the library stays for as long as its routines may be called. */
static void *library_of(const void *address)
{
    Dl_info symbol;
    if (!address || !dladdr(address, &symbol))
        return NULL;
    return dlopen(symbol.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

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

static bool control_openblas(struct blas *blas, void *library, const char *suffix)
{
    enum { SERIAL, PTHREADS };
    static const char limit_key[] = "MAX_THREADS=";
    int (*threading)(void) = (int (*)(void))in_library(library, "openblas_get_parallel", suffix);
    const char *(*config)(void) =
        (const char *(*)(void))in_library(library, "openblas_get_config", suffix);
    if (!threading || !config)
        return false;
    const char *limit = strstr(config(), limit_key);
    if (limit)
        blas->most_callers = (int)strtol(limit + strlen(limit_key), NULL, 10);
    if (threading() == SERIAL && !strstr(config(), "USE_LOCKING"))
        blas->most_callers = 1;
    if (threading() == PTHREADS) {
        blas->set_threads =
            (void (*)(int64_t))in_library(library, "openblas_set_num_threads", suffix);
        blas->get_threads = (int (*)(void))in_library(library, "openblas_get_num_threads", suffix);
    }
    return true;
}

void blas_find_controls(struct blas *blas, const void *routine)
{
    void *library = library_of(routine);
    blas->set_openmp_threads = (void (*)(int))in_library(library, "omp_set_num_threads", "");
    blas->get_openmp_threads = (int (*)(void))in_library(library, "omp_get_max_threads", "");
    blas->pause_openmp = (int (*)(int))in_library(library, "omp_pause_resource_all", "");
    blas->swap_mkl_threads = (int (*)(int))in_library(library, "MKL_Set_Num_Threads_Local", "");
    if (!control_openblas(blas, library, "") && !control_openblas(blas, library, "64_")) {
        blas->set_threads =
            (void (*)(int64_t))in_library(library, "bli_thread_set_num_threads", "");
        blas->get_threads = (int (*)(void))in_library(library, "bli_thread_get_num_threads", "");
    }
    (void)dlerror(); /* the program must not find our failed look-ups there */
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
    void *library = library_of(trsm);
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
    blas_find_controls(blas, trsm);
    return true;
}

bool blas_find(struct blas *blas, const void *caller)
{
    *blas = (struct blas){0};
    void *module = library_of(caller);
    bool found = find_with_suffix(blas, module, "_") || find_with_suffix(blas, module, "_64_");
    (void)dlerror();
    return found;
}
