/* Loads METIS and CAMD into a namespace of their own. In the program's, the loader would hand back
 * the program's METIS, with its width of index and bound to its rand. A process has only a few
 * namespaces, so all threads and executors share this one. */
#include "analysis/libraries.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/error.h"
#include "base/installed.h"

static const struct partitioners *loaded;
static accsplit_error failure;

static void load_once(void)
{
    char path[PATH_MAX];
    if (!installed_file("libaccsplit_partitioners.so", path)) {
        error_set(&failure, ACCSPLIT_IO,
                  "this accsplit was built without orderings; install libmetis-dev and "
                  "libsuitesparse-dev, and build again");
        return;
    }
    void *module = dlmopen(LM_ID_NEWLM, path, RTLD_NOW | RTLD_LOCAL);
    void *entry = module ? dlsym(module, "accsplit_partitioners_open") : NULL;
    if (!entry)
        error_set(&failure, ACCSPLIT_IO, "METIS and CAMD do not load (%s)", dlerror());
    else if (!(loaded = ((partitioners_open_function *)entry)((struct allocator){malloc, free})))
        error_set(&failure, ACCSPLIT_IO,
                  "the METIS on the library path has 64-bit indices; the analysis needs 32");
}

accsplit_status partitioners_load(const struct partitioners **partitioners, accsplit_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    *partitioners = loaded;
    return loaded ? ACCSPLIT_OK : FAIL(error, ACCSPLIT_IO, "%s", failure.message);
}
