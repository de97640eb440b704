/* Looks up the functions of the caller's UMFPACK, and calls them. */
#include "adapters/umfpack/library.h"

#include <string.h>

#include "adapters/run/client.h"
#include "adapters/run/definitions.h"
#include "adapters/run/elf_tables.h"
#include "base/util.h"

static const char prefix[] = "umfpack_";

/* Those that the front defines, and those that neither take nor make an object of ours. */
static bool is_known(const char *name)
{
    static const char known[] =
        " symbolic qsymbolic numeric solve wsolve scale get_determinant get_lunz get_numeric"
        " get_symbolic free_symbolic free_numeric report_symbolic report_numeric save_symbolic"
        " save_numeric copy_symbolic copy_numeric serialize_symbolic serialize_numeric"
        " serialize_symbolic_size serialize_numeric_size"
        " fsymbolic paru_symbolic paru_free_sw load_symbolic load_numeric deserialize_symbolic"
        " deserialize_numeric defaults transpose col_to_triplet triplet_to_col report_control"
        " report_info report_matrix report_perm report_status report_triplet report_vector"
        " tic toc timer version ";
    name += sizeof prefix - 1;
    if (strspn(name, "dz") == 1 && strspn(name + 1, "il") == 1 && name[2] == '_')
        name += 3;
    char word[64];
    return TEXT_SET(word, " %s ", name) && strstr(known, word);
}

struct unknown_search {
    uintptr_t address;
    char name[64];
};

static int find_unknown(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct unknown_search *search = context;
    struct elf_tables tables = elf_tables_read(info);
    if (search->address < tables.first || search->address >= tables.end)
        return 0;
    for (size_t at = 0; at < tables.string_bytes; at += strlen(tables.strings + at) + 1)
        if (strncmp(tables.strings + at, prefix, sizeof prefix - 1) == 0 &&
            !is_known(tables.strings + at))
            TEXT_SET(search->name, "%s", tables.strings + at);
    return 1;
}

/* A function that we do not know might be handed one of our objects. */
static bool has_known_functions(const void *original)
{
    void (*read_version)(int version[3]) = run_symbol_beside("umfpack_version", original);
    int version[3] = {5}; /* which does not tell it */
    if (read_version)
        read_version(version);
    struct unknown_search search = {.address = (uintptr_t)original};
    dl_iterate_phdr(find_unknown, &search);
    if (version[0] > 6)
        run_explain(ADAPTER_UMFPACK, OBSTACLE_UNSUPPORTED,
                    "UMFPACK %d.%d.%d is left alone; accsplit knows versions 5 and 6", version[0],
                    version[1], version[2]);
    else if (*search.name)
        run_explain(ADAPTER_UMFPACK, OBSTACLE_UNSUPPORTED,
                    "this UMFPACK is left alone, because accsplit does not know its %s",
                    search.name);
    return version[0] <= 6 && !*search.name;
}

static void *solver_function(const void *original, char type, int index_bytes, const char *job)
{
    char name[64];
    TEXT_SET(name, "%s%c%c_%s", prefix, type, index_bytes == 8 ? 'l' : 'i', job);
    return run_symbol_beside(name, original);
}

static void *blas_routine(const void *original, char type, const char *job)
{
    char name[16];
    TEXT_SET(name, "%c%s_", type, job);
    return run_symbol(name, original);
}

static bool look_up_umfpack(const void *original, char type, int index_bytes,
                            struct umf_library *library)
{
    if (!has_known_functions(original))
        return false;
    *library = (struct umf_library){
        .type = type,
        .qsymbolic = solver_function(original, type, index_bytes, "qsymbolic"),
        .numeric = solver_function(original, type, index_bytes, "numeric"),
        .free_symbolic = solver_function(original, type, index_bytes, "free_symbolic"),
        .free_numeric = solver_function(original, type, index_bytes, "free_numeric")};
    /* The executor is shared with CHOLMOD's calls, so it gets Cholesky's routines too. */
    library->blas.gemm = blas_routine(original, type, "gemm");
    library->blas.syrk = blas_routine(original, type, type == 'z' ? "herk" : "syrk");
    library->blas.trsm = blas_routine(original, type, "trsm");
    library->blas.potrf = blas_routine(original, type, "potrf");
    bool is_whole = library->qsymbolic && library->numeric && library->free_symbolic &&
                    library->free_numeric && library->blas.gemm && library->blas.trsm;
    if (!is_whole)
        run_explain(ADAPTER_UMFPACK, OBSTACLE_UNSUPPORTED,
                    "this UMFPACK is left alone, because it lacks %s",
                    library->blas.gemm && library->blas.trsm
                        ? "some of its functions"
                        : "a shared BLAS with the usual names");
    return is_whole;
}

bool umf_library_find(const void *original, char type, int index_bytes, struct umf_library *library)
{
    /* Each function belongs to one variant. */
    static _Thread_local struct {
        const void *original;
        unsigned long long unloads;
        bool is_usable;
        struct umf_library library;
    } last;
    if (last.original != original || last.unloads != run_unloads()) {
        last.original = original;
        last.unloads = run_unloads();
        last.is_usable = look_up_umfpack(original, type, index_bytes, &last.library);
    }
    *library = last.library;
    return last.is_usable;
}

#define CALL_SYMBOLIC(INDEX, ...)                                                                  \
    ((int (*)(INDEX, INDEX, const INDEX *, const INDEX *, __VA_ARGS__, const INDEX *, void **,     \
              const double *, double *))library->qsymbolic)

/* Its values are packed. */
int umf_call_symbolic(const struct umf_library *library, const accsplit_matrix *a, void **symbolic,
                      const double *control)
{
    int32_t n = (int32_t)a->order;
    if (library->type == 'd')
        return a->index_bytes == 8
                   ? CALL_SYMBOLIC(int64_t, const double *)(n, n, a->starts, a->rows, a->values,
                                                            NULL, symbolic, control, NULL)
                   : CALL_SYMBOLIC(int32_t, const double *)(n, n, a->starts, a->rows, a->values,
                                                            NULL, symbolic, control, NULL);
    return a->index_bytes == 8
               ? CALL_SYMBOLIC(int64_t, const double *, const double *)(
                     n, n, a->starts, a->rows, a->values, NULL, NULL, symbolic, control, NULL)
               : CALL_SYMBOLIC(int32_t, const double *, const double *)(
                     n, n, a->starts, a->rows, a->values, NULL, NULL, symbolic, control, NULL);
}

#define CALL_NUMERIC(...)                                                                          \
    ((int (*)(const void *, const void *, __VA_ARGS__, void *, void **, const double *,            \
              double *))library->numeric)

int umf_call_numeric(const struct umf_library *library, const accsplit_matrix *a, void *symbolic,
                     void **numeric, const double *control, double *info)
{
    if (library->type == 'd')
        return CALL_NUMERIC(const double *)(a->starts, a->rows, a->values, symbolic, numeric,
                                            control, info);
    return CALL_NUMERIC(const double *, const double *)(a->starts, a->rows, a->values, a->imaginary,
                                                        symbolic, numeric, control, info);
}
