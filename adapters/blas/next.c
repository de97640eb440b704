/* Finds the BLAS that the shim stands in front of. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <unistd.h>

#include "adapters/blas/shim.h"
#include "base/util.h"
#include "formats/say.h"

struct listing {
    int wanted, seen;
    char path[PATH_MAX];
};

static int note_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct listing *listing = context;
    return listing->seen++ == listing->wanted && TEXT_SET(listing->path, "%s", object->dlpi_name);
}

static bool is_ours(const void *symbol)
{
    static const char anchor;
    Dl_info ours;
    Dl_info theirs;
    return dladdr(&anchor, &ours) && dladdr(symbol, &theirs) && ours.dli_fbase == theirs.dli_fbase;
}

void *shim_next(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    /* A plug-in's BLAS, such as a Python module's, is loaded but not in the global scope. */
    for (int index = 1; !symbol; index++) {
        struct listing listing = {.wanted = index};
        if (!dl_iterate_phdr(note_object, &listing)) {
            say("the program calls %s, but has no shared BLAS that defines it", name);
            _exit(127);
        }
        void *object = dlopen(listing.path, RTLD_LAZY | RTLD_NOLOAD);
        symbol = object ? dlsym(object, name) : NULL;
        if (symbol && is_ours(symbol))
            symbol = NULL;
        if (object && !symbol)
            dlclose(object);
    }
    return symbol;
}
