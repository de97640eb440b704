/* The BLAS that the command is linked with. Which one that is shows only at run time. */
#include "device/system_blas.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

extern fortran_gemm sgemm_, dgemm_, cgemm_, zgemm_;
extern fortran_syrk ssyrk_, dsyrk_, cherk_, zherk_;

typedef const char *text_function(void);
typedef int number_function(void);

#define FIND(type, name) ((type *)dlsym(RTLD_DEFAULT, name))

static bool is_openblas(struct system_blas *found)
{
    static const char *const threading[] = {"serial", "pthreads", "OpenMP"};
    text_function *config = FIND(text_function, "openblas_get_config");
    text_function *core = FIND(text_function, "openblas_get_corename");
    number_function *parallel = FIND(number_function, "openblas_get_parallel");
    if (!config || !core || !parallel)
        return false;
    const char *version = config() + strcspn(config(), " ");
    TEXT_SET(found->kernels, "%s", core());
    TEXT_SET(found->name, "OpenBLAS%.*s (%s, %s)", (int)strcspn(version + !!*version, " ") + 1,
             version, found->kernels, threading[(unsigned)parallel() % COUNT(threading)]);
    found->uses_pthreads = parallel() == 1;
    return true;
}

static bool is_blis(struct system_blas *found)
{
    typedef const char *name_function(int);
    text_function *version = FIND(text_function, "bli_info_get_version_str");
    number_function *arch = FIND(number_function, "bli_arch_query_id");
    name_function *arch_name = FIND(name_function, "bli_arch_string");
    if (!version || !arch || !arch_name)
        return false;
    TEXT_SET(found->kernels, "%s", arch_name(arch()));
    TEXT_SET(found->name, "BLIS %s (%s)", version(), found->kernels);
    return true;
}

static bool is_mkl(struct system_blas *found)
{
    typedef void version_function(char *, int);
    version_function *version = FIND(version_function, "MKL_Get_Version_String");
    if (version)
        version(found->name, sizeof found->name - 1);
    return version;
}

void system_blas_find(struct system_blas *found)
{
    *found = (struct system_blas){0};
    if (!blas_find(&found->blas, NULL))
        found->blas = (struct blas){.gemm = {sgemm_, dgemm_, cgemm_, zgemm_},
                                    .syrk = {ssyrk_, dsyrk_, cherk_, zherk_}};
    found->is_known = is_openblas(found) || is_blis(found) || is_mkl(found);
    Dl_info library;
    char path[PATH_MAX];
    if (!found->is_known)
        TEXT_SET(found->name, "%s",
                 dladdr(dlsym(RTLD_DEFAULT, "dgemm_"), &library) &&
                         realpath(library.dli_fname, path)
                     ? path
                     : "a static BLAS");
}
