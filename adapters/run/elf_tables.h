/* Reading a loaded module's program headers and dynamic section. */
#ifndef ADAPTERS_RUN_ELF_TABLES_H
#define ADAPTERS_RUN_ELF_TABLES_H

#include <link.h>
#include <stdint.h>

struct elf_tables {
    uintptr_t first, end;             /* all its addresses */
    uintptr_t relro_first, relro_end; /* those that are made read-only once they are relocated */
    const ElfW(Dyn) * dynamic;
    const char *strings;
    size_t string_bytes;
    const ElfW(Sym) * symbols;
    /* Those that name a symbol, but for the calls through the PLT. */
    const ElfW(Rela) * relocations, *relocations_end;
};

/* What the module lacks is NULL or 0. */
struct elf_tables elf_tables_read(const struct dl_phdr_info *info);

#endif
