/* Which loaded library holds an address. */
#include "base/library_path.h"

#include <link.h>
#include <stddef.h>
#include <stdint.h>

struct library_search {
    uintptr_t address;
    const char *path;
};

static int look_in_library(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &info->dlpi_phdr[i];
        if (part->p_type == PT_LOAD &&
            search->address - info->dlpi_addr - part->p_vaddr < part->p_memsz)
            search->path = info->dlpi_name;
    }
    return search->path != NULL;
}

const char *library_path_at(const void *address)
{
    struct library_search search = {(uintptr_t)address, NULL};
    dl_iterate_phdr(look_in_library, &search);
    return search.path;
}
