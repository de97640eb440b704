/* Reading a loaded module's program headers and dynamic section. */
#include "adapters/run/elf_tables.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers */
static void read_dynamic(struct elf_tables *tables, uintptr_t base)
{
    size_t relocation_bytes = 0;
    size_t relative = 0;
    for (const ElfW(Dyn) *entry = tables->dynamic; entry && entry->d_tag; entry++) {
        uintptr_t value = entry->d_un.d_ptr;
        /* A read-only section is not relocated. */
        const void *address = (const void *)(value < tables->first ? value + base : value);
        if (entry->d_tag == DT_STRTAB)
            tables->strings = address;
        else if (entry->d_tag == DT_STRSZ)
            tables->string_bytes = value;
        else if (entry->d_tag == DT_SYMTAB)
            tables->symbols = address;
        else if (entry->d_tag == DT_RELA)
            tables->relocations = address;
        else if (entry->d_tag == DT_RELASZ)
            relocation_bytes = value;
        else if (entry->d_tag == DT_RELACOUNT)
            relative = value;
    }
    if (tables->relocations) {
        tables->relocations_end = tables->relocations + relocation_bytes / sizeof(ElfW(Rela));
        tables->relocations += relative;
    }
}

struct elf_tables elf_tables_read(const struct dl_phdr_info *info)
{
    struct elf_tables tables = {.first = UINTPTR_MAX};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &info->dlpi_phdr[i];
        uintptr_t address = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_DYNAMIC) {
            tables.dynamic = (const ElfW(Dyn) *)address;
        } else if (part->p_type == PT_LOAD) {
            tables.first = address < tables.first ? address : tables.first;
            tables.end = address + part->p_memsz;
        } else if (part->p_type == PT_GNU_RELRO) {
            tables.relro_first = address;
            tables.relro_end = address + part->p_memsz;
        }
    }
    read_dynamic(&tables, info->dlpi_addr);
    return tables;
}
/* NOLINTEND(performance-no-int-to-ptr) */
