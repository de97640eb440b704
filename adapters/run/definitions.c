/* Finds the definition that a call would have reached without accsplit.
 *
 * The dynamic linker looks in the global scope, and then in the scope of the module whose dlopen
 * brought the caller in. */
#include "adapters/run/definitions.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/run/elf_tables.h"
#include "base/library_path.h"

/* A copy of what is needed of the loaded modules, in the order of their loading. The loader's own
 * list may change as soon as its lock is given up. */
struct module {
    char *path;
    struct elf_tables tables;
    int root;      /* the module that was asked for when this one was loaded */
    bool mentions; /* the symbol that is looked for; only where `reads_names` */
};

struct modules {
    const char *symbol;
    struct module *items;
    int count, at_start;
    bool reads_names; /* which is slow, as MKL has megabytes of them */
};

static int count_module(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info, (void)size;
    ++*(int *)count;
    return 0;
}

int run_count_modules(void)
{
    int count = 0;
    dl_iterate_phdr(count_module, &count);
    return count;
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool needs(const struct elf_tables *tables, const char *path)
{
    for (const ElfW(Dyn) *entry = tables->dynamic; tables->strings && entry->d_tag; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp(file_name(tables->strings + entry->d_un.d_val), file_name(path)) == 0)
            return true;
    return false;
}

static int add_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct modules *list = context;
    struct module *items = realloc(list->items, ((size_t)list->count + 1) * sizeof *items);
    if (!items)
        return 1;
    list->items = items;
    struct module module = {.tables = elf_tables_read(info), .root = list->count};
    const struct elf_tables *tables = &module.tables;
    module.mentions =
        list->reads_names && tables->strings &&
        memmem(tables->strings, tables->string_bytes, list->symbol, strlen(list->symbol) + 1);
    for (int i = list->count - 1; i >= list->at_start && module.root == list->count; i--)
        if (needs(&items[i].tables, info->dlpi_name))
            module.root = items[i].root;
    module.path = strdup(info->dlpi_name);
    if (!module.path)
        return 1;
    items[list->count++] = module;
    return 0;
}

static void free_modules(struct modules *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
}

static int index_of(const struct modules *list, const void *address)
{
    for (int i = 0; i < list->count; i++)
        if ((uintptr_t)address >= list->items[i].tables.first &&
            (uintptr_t)address < list->items[i].tables.end)
            return i;
    return -1;
}

static bool is_in_adapter(const void *address)
{
    static const char prefix[] = "libaccsplit_";
    const char *path = library_path_at(address);
    return path && strncmp(file_name(path), prefix, sizeof prefix - 1) == 0;
}

static void *in_scope_of(const char *path, const char *name)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = handle ? dlsym(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    return symbol && !is_in_adapter(symbol) ? symbol : NULL;
}

static void *in_local_scope(const struct modules *list, int index)
{
    void *symbol = in_scope_of(list->items[list->items[index].root].path, list->symbol);
    return symbol ? symbol : in_scope_of(list->items[index].path, list->symbol);
}

/* After a tail call, the return address is not in the module that asked for the symbol. A module
 * that imports it is then a better guess than one that only defines it. */
static void *in_any_scope(const char *name)
{
    struct modules list = {.symbol = name, .at_start = run_modules_at_start(), .reads_names = true};
    void *imported = NULL;
    void *defined = NULL;
    dl_iterate_phdr(add_module, &list);
    for (int i = 0; i < list.count && !imported; i++) {
        void *symbol = list.items[i].mentions ? in_local_scope(&list, i) : NULL;
        if (symbol && index_of(&list, symbol) != i)
            imported = symbol;
        defined = defined ? defined : symbol;
    }
    free_modules(&list);
    return imported ? imported : defined;
}

/* The global scope's next definition after a linked adapter's. */
static void *behind_adapter(const struct modules *list, const void *adapters)
{
    for (int i = index_of(list, adapters) + 1; i < list->at_start && i < list->count; i++) {
        void *symbol = in_scope_of(list->items[i].path, list->symbol);
        if (symbol && index_of(list, symbol) == i)
            return symbol;
    }
    return NULL;
}

struct definition run_find_definition(const char *name, void *global, const void *caller,
                                      bool guesses)
{
    struct modules list = {.symbol = name, .at_start = run_modules_at_start()};
    struct definition found = {.first = (uintptr_t)caller, .end = (uintptr_t)caller + 1};
    dl_iterate_phdr(add_module, &list);
    if (global && is_in_adapter(global))
        global = behind_adapter(&list, global);
    int definer = index_of(&list, global);
    int from = index_of(&list, caller);
    found.is_common = definer >= 0 && definer < list.at_start;
    if (from >= 0) {
        found.first = list.items[from].tables.first;
        found.end = list.items[from].tables.end;
    }
    /* What joined the global scope after the caller was bound does not count. */
    void *local = from >= 0 && !found.is_common && (!global || definer > from)
                      ? in_local_scope(&list, from)
                      : NULL;
    found.symbol = local ? local : global;
    if (!found.symbol && guesses)
        found.symbol = in_any_scope(name);
    free_modules(&list);
    dlerror(); /* a failed look-up of ours is not the program's */
    return found;
}

void *run_symbol(const char *name, const void *caller)
{
    return run_find_definition(name, dlsym(RTLD_DEFAULT, name), caller, false).symbol;
}

void *run_symbol_beside(const char *name, const void *definition)
{
    const char *path = library_path_at(definition);
    void *symbol = path ? in_scope_of(path, name) : NULL;
    dlerror();
    return symbol;
}

static int read_unloads(struct dl_phdr_info *info, size_t size, void *unloads)
{
    (void)size;
    *(unsigned long long *)unloads = info->dlpi_subs;
    return 1;
}

unsigned long long run_unloads(void)
{
    unsigned long long unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    return unloads;
}
