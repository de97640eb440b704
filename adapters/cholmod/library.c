/* Looks up the functions of the caller's CHOLMOD. */
#include "adapters/cholmod/library.h"

#include "adapters/run/client.h"
#include "adapters/run/definitions.h"
#include "base/util.h"

struct search {
    const void *original;
    const char *prefix;
    char missing[48]; /* the first name that was not found */
};

static void *function(struct search *search, const char *name)
{
    char whole[sizeof search->missing];
    TEXT_SET(whole, "%s%s", search->prefix, name);
    void *found = run_symbol(whole, search->original);
    if (!found && !*search->missing)
        TEXT_SET(search->missing, "%s", whole);
    return found;
}

static bool has_known_version(struct search *search, struct library *library)
{
    int (*read_version)(int version[3]) = function(search, "version");
    int version[3] = {0};
    if (!read_version) {
        run_explain(ADAPTER_CHOLMOD, OBSTACLE_UNSUPPORTED,
                    "this CHOLMOD does not tell its version, so it is left alone");
        return false;
    }
    read_version(version);
    library->has_single = version[0] == 5;
    if (version[0] == 3 || version[0] == 5)
        return true;
    run_explain(ADAPTER_CHOLMOD, OBSTACLE_UNSUPPORTED,
                "CHOLMOD %d.%d.%d is left alone; accsplit knows versions 3 and 5", version[0],
                version[1], version[2]);
    return false;
}

/* A build without OpenMP starts at 1, which is no limit of the user's. */
static int default_threads_of(int (*start)(struct common *common))
{
    const double default_chunk = 128000;
    struct {
        struct common_5 known;
        char of_other_builds[1024];
    } common = {0};
    bool is_laid_out =
        start && start(&common.known.beginning) && common.known.chunk == default_chunk;
    return is_laid_out ? common.known.nthreads_max : 0;
}

int library_threads(const struct library *library, const struct common *common)
{
    int threads = library->default_threads ? ((const struct common_5 *)common)->nthreads_max : 0;
    return threads == 1 && library->default_threads == 1 ? 0 : threads;
}

static bool look_up(const void *original, bool wide, char type, struct library *library)
{
    struct search search = {original, wide ? "cholmod_l_" : "cholmod_", ""};
    library->wide = wide;
    if (!has_known_version(&search, library))
        return false;
    if (library->has_single)
        library->default_threads = default_threads_of(function(&search, "start"));
    library->super_numeric = function(&search, "super_numeric");
    library->allocate_work = function(&search, "allocate_work");
    library->change_factor = function(&search, "change_factor");
    library->error = function(&search, "error");
    library->ensure_dense = function(&search, "ensure_dense");
    library->free_dense = function(&search, "free_dense");
    library->free_sparse = function(&search, "free_sparse");
    library->ptranspose = function(&search, "ptranspose");
    library->resymbol_noperm = function(&search, "resymbol_noperm");
    library->aat = function(&search, "aat");
    library->copy_factor = function(&search, "copy_factor");
    library->free_factor = function(&search, "free_factor");

    search.prefix = (const char[]){type, '\0'};
    library->blas.gemm = function(&search, "gemm_");
    library->blas.syrk = function(&search, type == 'c' || type == 'z' ? "herk_" : "syrk_");
    library->blas.trsm = function(&search, "trsm_");
    library->blas.potrf = function(&search, "potrf_");
    if (*search.missing)
        run_explain(ADAPTER_CHOLMOD, OBSTACLE_UNSUPPORTED,
                    "this CHOLMOD is left alone, because no shared library gives it %s",
                    search.missing);
    return !*search.missing;
}

bool library_find(const void *original, bool wide, char type, struct library *library)
{
    enum { KEPT = 4 };
    static _Thread_local struct kept {
        const void *original;
        unsigned long long unloads;
        char type;
        bool usable;
        struct library library;
    } kept[KEPT];
    static _Thread_local unsigned oldest;

    unsigned long long unloads = run_unloads();
    struct kept *k = kept;
    while (k < kept + KEPT &&
           !(k->original == original && k->type == type && k->unloads == unloads))
        k++;
    if (k == kept + KEPT) {
        k = &kept[oldest++ % KEPT];
        *k = (struct kept){.original = original, .unloads = unloads, .type = type};
        k->usable = look_up(original, wide, type, &k->library);
    }
    *library = k->library;
    return k->usable;
}
