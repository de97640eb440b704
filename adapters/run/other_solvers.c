/* The solvers that no adapter reaches, known by their libraries' names, for the summary. */
#include "adapters/run/other_solvers.h"

#include <fnmatch.h>
#include <stddef.h>

#include "adapters/run/elf_tables.h"

const struct other_solver other_solvers[] = {
    {"MUMPS", "*/lib[sdcz]mumps*", NULL},
    {"SPQR", "*/libspqr*", NULL},
    {"SPOOLES", "*/libspooles*", NULL},
    {"KLU", "*/libklu[-.]*", NULL},
    {"the sequential SuperLU", "*/libsuperlu[-.]*", NULL},
    {"PaStiX", "*/libpastix*", NULL},
    {"STRUMPACK", "*/libstrumpack*", NULL},
    {"SPRAL", "*/libspral*", NULL},
    {"PETSc", "*/libpetsc*",
     "give it -pc_factor_mat_solver_type cholmod or umfpack; or, with superlu_dist, "
     "-mat_superlu_dist_3d"},
    {"SciPy", "*/scipy/*/_superlu.*",
     "its SuperLU is linked into it, and cannot be reached; scikit-sparse calls CHOLMOD, and "
     "scikit-umfpack UMFPACK"},
    {"Julia", "*/libjulia.*",
     "it calls its own CHOLMOD and UMFPACK past the dynamic linker, so they cannot be reached"},
    {"R's Matrix", "*/Matrix/libs/Matrix.so",
     "it has a copy of CHOLMOD of its own, which accsplit cannot take over"},
    {0}};

static unsigned solvers_named(const char *path)
{
    unsigned found = 0;
    for (int i = 0; other_solvers[i].name; i++)
        found |= (unsigned)(fnmatch(other_solvers[i].files, path, 0) == 0) << i;
    return found;
}

static int add_loaded(struct dl_phdr_info *info, size_t size, void *found)
{
    (void)size;
    *(unsigned *)found |= solvers_named(info->dlpi_name);
    return 0;
}

unsigned other_solvers_loaded(void)
{
    unsigned found = 0;
    dl_iterate_phdr(add_loaded, &found);
    return found;
}

struct address_range {
    uintptr_t first, end;
    unsigned solvers;
};

static int widen_to_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct address_range *range = context;
    struct elf_tables tables = elf_tables_read(info);
    if (range->first < tables.first || range->first >= tables.end)
        return 0;
    *range = (struct address_range){tables.first, tables.end, solvers_named(info->dlpi_name)};
    return 1;
}

unsigned other_solvers_at(const void *address)
{
    enum { KEPT = 8 };
    static _Thread_local struct address_range kept[KEPT];
    static _Thread_local unsigned oldest;
    uintptr_t at = (uintptr_t)address;
    for (const struct address_range *range = kept; range < kept + KEPT; range++)
        if (at >= range->first && at < range->end)
            return range->solvers;
    struct address_range *range = &kept[oldest++ % KEPT];
    *range = (struct address_range){at, at + 1, 0};
    dl_iterate_phdr(widen_to_module, range);
    return range->solvers;
}
