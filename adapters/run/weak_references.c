/* Takes a preloaded front out of the weak references that would have been null without it.
 *
 * A program that tests such a reference to learn whether it has a BLAS or a solver must hear no. */
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "adapters/run/elf_tables.h"
#include "adapters/run/front.h"

/* The linker's names for this library's header and its dynamic section. Its code is between. */
extern const char own_first[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char own_end[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers */
static void clear(const struct elf_tables *tables, uintptr_t slot)
{
    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = slot & -page_bytes;
    bool is_protected = slot >= tables->relro_first && page < (tables->relro_end & -page_bytes);
    if (is_protected && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    memset((void *)slot, 0, sizeof(void *));
    if (is_protected)
        mprotect((void *)page, page_bytes, PROT_READ);
}

static bool is_writable(const struct dl_phdr_info *info, uintptr_t offset)
{
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &info->dlpi_phdr[i];
        if (part->p_type == PT_LOAD && offset - part->p_vaddr < part->p_memsz)
            return part->p_flags & PF_W;
    }
    return false;
}

static int clear_in_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct elf_tables tables = elf_tables_read(info);
    for (const ElfW(Rela) *at = tables.relocations; at < tables.relocations_end; at++) {
        const ElfW(Sym) *symbol = &tables.symbols[ELF64_R_SYM(at->r_info)];
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_WEAK ||
            !is_writable(info, at->r_offset))
            continue;
        uintptr_t slot = info->dlpi_addr + at->r_offset;
        uintptr_t bound;
        memcpy(&bound, (const void *)slot, sizeof bound);
        if (bound >= (uintptr_t)own_first && bound < (uintptr_t)own_end &&
            !dlsym(RTLD_DEFAULT, tables.strings + symbol->st_name))
            clear(&tables, slot);
    }
    return 0;
}
/* NOLINTEND(performance-no-int-to-ptr) */

__attribute__((constructor)) static void clear_weak_references(void)
{
    struct program_errors errors = front_save_errors();
    dl_iterate_phdr(clear_in_module, NULL);
    dlerror();
    front_restore_errors(&errors);
}
