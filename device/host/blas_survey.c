/* Which libraries stand behind a BLAS's routines, and how each treats threads. A wrapper such as
 * FlexiBLAS does not tell where its calls go, so every library of the process is looked at. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "device/host/blas.h"
#include "device/host/modules.h"
#include "model/sample.h"

struct found_library {
    struct threaded_library library;
    bool is_threaded;
    int most_callers;
};

static void *symbol(void *handle, const char *name, const char *suffix)
{
    char whole[64];
    TEXT_SET(whole, "%s%s", name, suffix);
    return dlsym(handle, whole);
}

static bool find_openblas(void *handle, const char *suffix, struct found_library *found)
{
    enum { SERIAL, PTHREADS };
    static const char limit_key[] = "MAX_THREADS=";
    int (*threading)(void) = symbol(handle, "openblas_get_parallel", suffix);
    const char *(*config)(void) = threading ? symbol(handle, "openblas_get_config", suffix) : NULL;
    if (!config)
        return false;
    const char *limit = strstr(config(), limit_key);
    /* From 0.3.22 on, once its count has been set, an OpenMP build no longer asks OpenMP. */
    const int *leaves = symbol(handle, "blas_num_threads_set", "");
    *found = (struct found_library){
        .library = {.kind = LIBRARY_OPENBLAS,
                    .scope = threading() == PTHREADS ? COUNT_OF_PROCESS : COUNT_OF_OPENMP,
                    .get_threads = symbol(handle, "openblas_get_num_threads", suffix),
                    .set_threads = symbol(handle, "openblas_set_num_threads", suffix),
                    .leaves_openmp =
                        leaves ? leaves : symbol(handle, "blas_is_num_threads_set_explicitly", "")},
        .is_threaded = threading() != SERIAL,
        .most_callers = limit ? (int)strtol(limit + strlen(limit_key), NULL, 10) : 0};
    if (!found->is_threaded && !strstr(config(), "USE_LOCKING"))
        found->most_callers = 1;
    return true;
}

static bool find_blis(void *handle, struct found_library *found)
{
    static const char *const loops[BLIS_LOOPS] = {"jc_nt", "pc_nt", "ic_nt", "jr_nt", "ir_nt"};
    void *set_threads = symbol(handle, "bli_thread_set_num_threads", "");
    if (!set_threads)
        return false;
    int (*has_locals)(void) = symbol(handle, "bli_info_get_enable_tls", "");
    *found = (struct found_library){
        .library = {.kind = LIBRARY_BLIS,
                    .scope = has_locals && has_locals() ? COUNT_OF_THREAD : COUNT_OF_PROCESS,
                    .get_threads = symbol(handle, "bli_thread_get_num_threads", ""),
                    .set_threads = set_threads,
                    .set_ways = symbol(handle, "bli_thread_set_ways", ""),
                    .starts_at_one = symbol(handle, "bli_thread_get_thread_impl", "")},
        .is_threaded = true};
    for (int i = 0; i < BLIS_LOOPS; i++) {
        found->library.get_ways[i] = symbol(handle, "bli_thread_get_", loops[i]);
        if (!found->library.get_ways[i])
            found->library.set_ways = NULL;
    }
    return true;
}

static bool find_mkl(void *handle, struct found_library *found)
{
    void *swap = symbol(handle, "MKL_Set_Num_Threads_Local", "");
    if (swap)
        *found = (struct found_library){
            .library = {.kind = LIBRARY_MKL,
                        .scope = COUNT_OF_THREAD,
                        .get_threads = symbol(handle, "MKL_Get_Max_Threads", ""),
                        .set_threads = symbol(handle, "MKL_Set_Num_Threads", ""),
                        .swap_threads = swap},
            .is_threaded = true};
    return swap;
}

/* In a module and what it links. */
static bool find_library(void *handle, struct found_library *found)
{
    return find_openblas(handle, "", found) || find_openblas(handle, "64_", found) ||
           find_blis(handle, found) || find_mkl(handle, found);
}

static void find_openmp(void *handle, struct openmp_runtime *openmp)
{
    if (openmp->set_num_threads)
        return;
    struct openmp_runtime found = {
        dlsym(handle, "omp_set_num_threads"),       dlsym(handle, "omp_get_max_threads"),
        dlsym(handle, "omp_get_thread_limit"),      dlsym(handle, "omp_get_active_level"),
        dlsym(handle, "omp_get_max_active_levels"), dlsym(handle, "omp_pause_resource_all")};
    if (found.get_max_threads && found.get_thread_limit && found.get_active_level &&
        found.get_max_active_levels)
        *openmp = found;
}

static void limit_callers(struct blas *blas, int most)
{
    if (most && (!blas->most_callers || most < blas->most_callers))
        blas->most_callers = most;
}

static void add_library(struct blas *blas, void *handle, const struct found_library *found)
{
    struct blas_controls *controls = &blas->controls;
    const struct threaded_library *library = &found->library;
    limit_callers(blas, found->most_callers);
    find_openmp(handle, &controls->openmp);
    if (!found->is_threaded || !library->get_threads || !library->set_threads)
        return;
    for (int i = 0; i < controls->count; i++)
        if (controls->libraries[i].set_threads == library->set_threads)
            return;
    if (controls->count < MOST_BLAS_LIBRARIES)
        controls->libraries[controls->count++] = *library;
    else
        limit_callers(blas, 1); /* it cannot be held, so let its own team be the only one */
}

struct survey {
    struct blas *blas;
    bool has_wrapper; /* some routine may go to any library */
};

static bool look_at_module(void *context, void *handle)
{
    struct survey *survey = context;
    struct found_library found;
    if (!find_library(handle, &found))
        return false;
    if (survey->has_wrapper)
        add_library(survey->blas, handle, &found);
    else if (found.most_callers == 1)
        limit_callers(survey->blas, 1);
    return survey->has_wrapper;
}

/* True if it is in a shared library that is no known BLAS, and links none. */
static bool look_at_routine(struct survey *survey, const void *routine)
{
    if (!routine)
        return false;
    void *handle = module_of(routine);
    struct found_library found;
    if (handle && find_library(handle, &found)) {
        add_library(survey->blas, handle, &found);
        return false;
    }
    if (handle)
        find_openmp(handle, &survey->blas->controls.openmp);
    survey->has_wrapper = true;
    return handle;
}

/* A wrapper may load its back end only when it is first called. */
static void wake_wrappers(const struct blas *blas, char type)
{
    int at = type_index(type);
    union scalar one = scalar_of(type, (const double[]){1, 0});
    union scalar result = one;
    struct gemm_call call = gemm_product(type, 1, 1, 1, &one, 1, &one, 1, &result, 1);
    struct blas_thread saved;
    blas_enter(blas, &saved);
    if (blas->gemm[at])
        blas_gemm(blas, &call);
    if (blas->potrf[at])
        (void)blas_potrf(blas, type, 1, &result, 1);
    blas_leave(blas, &saved);
}

void blas_survey(struct blas *blas)
{
    if (blas->controls.modules == modules_loaded())
        return;
    bool is_first = !blas->controls.modules;
    struct survey survey = {blas, false};
    blas->most_callers = 0;
    blas->controls = (struct blas_controls){0};
    find_openmp(RTLD_DEFAULT, &blas->controls.openmp);
    for (const char *type = ALL_TYPES; *type; type++) {
        int at = type_index(*type);
        const void *routines[] = {blas->gemm[at], blas->syrk[at], blas->trsm[at], blas->potrf[at]};
        bool is_wrapped = false;
        for (int i = 0; i < COUNT(routines); i++)
            is_wrapped |= look_at_routine(&survey, routines[i]);
        if (is_wrapped && is_first)
            wake_wrappers(blas, *type);
    }
    blas->controls.modules = modules_loaded();
    if (!modules_each(look_at_module, &survey))
        limit_callers(blas, 1);
    (void)dlerror(); /* the program must not find our failed look-ups there */
}
