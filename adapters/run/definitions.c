/* Finds the definition that a call would have reached without accsplit.
 *
 * The dynamic linker looks in the global scope, and then in the scope of the module whose dlopen
 * brought the caller in. */
#include "adapters/run/definitions.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "formats/message.h"

/* A copy of what is needed of the loaded modules, in the order of their loading. The loader's own
 * list may change as soon as its lock is given up. */
struct module {
    char *path;
    uintptr_t first, end;
    int root;      /* the module that was asked for when this one was loaded */
    bool mentions; /* the symbol that is looked for */
    const ElfW(Dyn) * dynamic;
    const char *strings;
};

struct modules {
    const char *symbol;
    struct module *items;
    size_t capacity;
    int count;
};

static atomic_int modules_at_start;

static int count_module(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info, (void)size;
    ++*(int *)count;
    return 0;
}

/* Another library's constructor may call an adapter before this has run as one. */
__attribute__((constructor)) static void count_modules_at_start(void)
{
    int count = 0;
    if (modules_at_start)
        return;
    dl_iterate_phdr(count_module, &count);
    modules_at_start = count;
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool needs(const struct module *module, const char *path)
{
    for (const ElfW(Dyn) *entry = module->dynamic; module->strings && entry->d_tag; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp(file_name(module->strings + entry->d_un.d_val), file_name(path)) == 0)
            return true;
    return false;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers */
static struct module read_module(const struct dl_phdr_info *info, const char *symbol)
{
    struct module module = {.first = UINTPTR_MAX};
    size_t string_bytes = 0;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uintptr_t address = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_DYNAMIC)
            module.dynamic = (const ElfW(Dyn) *)address;
        if (part->p_type == PT_LOAD) {
            module.first = address < module.first ? address : module.first;
            module.end = address + part->p_memsz;
        }
    }
    for (const ElfW(Dyn) *entry = module.dynamic; entry && entry->d_tag; entry++) {
        uintptr_t value = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ)
            string_bytes = value;
        if (entry->d_tag == DT_STRTAB) /* a read-only section is not relocated */
            module.strings = (const char *)(value < module.first ? value + info->dlpi_addr : value);
    }
    module.mentions =
        module.strings && memmem(module.strings, string_bytes, symbol, strlen(symbol) + 1);
    return module;
}
/* NOLINTEND(performance-no-int-to-ptr) */

static int add_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct modules *list = context;
    struct module *items =
        array_reserve(list->items, &list->capacity, (size_t)list->count + 1, sizeof *items);
    if (!items)
        return 1;
    list->items = items;
    struct module module = read_module(info, list->symbol);
    module.root = list->count;
    for (int i = list->count - 1; i >= modules_at_start && module.root == list->count; i--)
        if (needs(&items[i], info->dlpi_name))
            module.root = items[i].root;
    module.path = strdup(info->dlpi_name);
    if (!module.path)
        return 1;
    items[list->count++] = module;
    return 0;
}

static int index_of(const struct modules *list, const void *address)
{
    for (int i = 0; i < list->count; i++)
        if ((uintptr_t)address >= list->items[i].first && (uintptr_t)address < list->items[i].end)
            return i;
    return -1;
}

static bool is_in_adapter(const void *address)
{
    static const char prefix[] = "libaccsplit_";
    Dl_info found;
    return dladdr(address, &found) &&
           strncmp(file_name(found.dli_fname), prefix, sizeof prefix - 1) == 0;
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
static void *in_any_scope(const struct modules *list)
{
    void *defined = NULL;
    for (int i = 0; i < list->count; i++) {
        void *symbol = list->items[i].mentions ? in_local_scope(list, i) : NULL;
        if (symbol && index_of(list, symbol) != i)
            return symbol;
        defined = defined ? defined : symbol;
    }
    return defined;
}

struct found {
    void *symbol;
    bool is_common;
    uintptr_t first, end; /* the callers that it is for */
};

static struct found find(const char *name, void *global, const void *caller, bool must_exist)
{
    struct modules list = {.symbol = name};
    struct found found = {global, false, (uintptr_t)caller, (uintptr_t)caller + 1};
    int cause = errno;
    count_modules_at_start();
    dl_iterate_phdr(add_module, &list);
    int definer = index_of(&list, global);
    int from = index_of(&list, caller);
    found.is_common = definer >= 0 && definer < modules_at_start;
    if (from >= 0) {
        found.first = list.items[from].first;
        found.end = list.items[from].end;
    }
    /* What joined the global scope after the caller was bound does not count. */
    void *local = from >= 0 && !found.is_common && (!global || definer > from)
                      ? in_local_scope(&list, from)
                      : NULL;
    found.symbol = local ? local : global;
    if (!found.symbol && must_exist)
        found.symbol = in_any_scope(&list);
    for (int i = 0; i < list.count; i++)
        free(list.items[i].path);
    free(list.items);
    dlerror(); /* a failed look-up of ours is not the program's */
    errno = cause;
    return found;
}

/* A second copy of an adapter, further on, is passed over. */
static void *next_in_global_scope(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    return symbol && !is_in_adapter(symbol) ? symbol : NULL;
}

void *run_symbol(const char *name, const void *caller)
{
    void *global = dlsym(RTLD_DEFAULT, name);
    if (global && is_in_adapter(global))
        global = next_in_global_scope(name);
    return find(name, global, caller, false).symbol;
}

void *run_symbol_beside(const char *name, const void *definition)
{
    Dl_info module;
    void *symbol = dladdr(definition, &module) ? in_scope_of(module.dli_fname, name) : NULL;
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

void *run_next_slowly(struct hidden *hidden, const void *caller)
{
    enum { KEPT = 24 };
    static _Thread_local struct kept {
        const struct hidden *hidden;
        struct found found;
        unsigned long long unloads;
    } kept[KEPT];
    static _Thread_local unsigned oldest;

    unsigned long long unloads = run_unloads();
    for (const struct kept *k = kept; k < kept + KEPT; k++)
        if (k->hidden == hidden && k->unloads == unloads && (uintptr_t)caller >= k->found.first &&
            (uintptr_t)caller < k->found.end)
            return k->found.symbol;
    struct found found = find(hidden->name, next_in_global_scope(hidden->name), caller, true);
    if (!found.symbol) {
        print_message("the program calls %s, but none of its shared libraries defines it; "
                      "'accsplit run --only' can leave this adapter out",
                      hidden->name);
        _exit(127);
    }
    if (found.is_common)
        atomic_store(&hidden->common, found.symbol);
    kept[oldest++ % KEPT] = (struct kept){hidden, found, unloads};
    return found.symbol;
}
