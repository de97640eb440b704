/* The shared objects that the process has loaded. None is ever loaded here. */
#include "device/host/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/library_path.h"
#include "base/util.h"

void *module_of(const void *address)
{
    const char *path = library_path_at(address);
    if (path)
        return *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    /* It may be in another namespace. */
    Dl_info symbol;
    struct link_map *map = NULL;
    Lmid_t space = LM_ID_BASE;
    if (!address || !dladdr1(address, &symbol, (void **)&map, RTLD_DL_LINKMAP) || !*map->l_name ||
        dlinfo(map, RTLD_DI_LMID, &space) != 0)
        return NULL;
    return dlmopen(space, map->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

static int read_count(struct dl_phdr_info *module, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = module->dlpi_adds;
    return 1;
}

unsigned long long modules_loaded(void)
{
    unsigned long long count = 0;
    dl_iterate_phdr(read_count, &count);
    return count;
}

static int has_in_name(struct dl_phdr_info *module, size_t size, void *part)
{
    (void)size;
    return strstr(module->dlpi_name, part) != NULL;
}

bool modules_include(const char *part_of_name)
{
    return dl_iterate_phdr(has_in_name, (void *)part_of_name);
}

struct module_names {
    struct module_name {
        Lmid_t space;
        char *path;
    } * names;
    size_t count, capacity;
    bool is_whole;
};

static void add_name(struct module_names *list, Lmid_t space, const char *path)
{
    struct module_name *names =
        array_reserve(list->names, &list->capacity, list->count + 1, sizeof *names);
    list->names = names ? names : list->names;
    char *copy = names ? strdup(path) : NULL;
    if (copy)
        names[list->count++] = (struct module_name){space, copy};
    else
        list->is_whole = false;
}

/* From version 2 on, the debuggers' record leads on to those of the other namespaces, which are in
 * the order of their numbers. */
struct namespace_record {
    struct r_debug modules;
    const struct namespace_record *next;
};

/* It runs within dl_iterate_phdr, for the lock on the lists. */
static int list_names(struct dl_phdr_info *module, size_t size, void *list)
{
    (void)module;
    (void)size;
    const struct namespace_record *record = NULL;
    for (const ElfW(Dyn) *tag = _r_debug.r_map->l_ld; tag && tag->d_tag != DT_NULL; tag++)
        if (tag->d_tag == DT_DEBUG)
            record = (const void *)tag->d_un.d_ptr; /* NOLINT(performance-no-int-to-ptr) */
    if (!record)
        record = (const void *)&_r_debug;
    for (Lmid_t space = LM_ID_BASE; record; space++) {
        for (const struct link_map *map = record->modules.r_map; map; map = map->l_next)
            add_name(list, space, map->l_name);
        record = record->modules.r_version >= 2 ? record->next : NULL;
    }
    return 1;
}

bool modules_each(bool (*visit)(void *context, void *handle), void *context)
{
    struct module_names list = {.is_whole = true};
    dl_iterate_phdr(list_names, &list);
    for (size_t i = 0; i < list.count; i++) {
        const char *path = list.names[i].path;
        void *handle = dlmopen(list.names[i].space, *path ? path : NULL, RTLD_LAZY | RTLD_NOLOAD);
        if (handle && !visit(context, handle))
            dlclose(handle);
        free(list.names[i].path);
    }
    free(list.names);
    return list.is_whole;
}
