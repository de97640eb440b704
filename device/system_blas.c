/* The BLAS that the command was built with. Which one that is shows only at run time. */
#include "device/system_blas.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/installed.h"
#include "base/library_path.h"
#include "base/util.h"

typedef const char *text_function(void);
typedef int number_function(void);

#define FIND(type, name) ((type *)dlsym(library, name))

static bool is_openblas(void *library, struct system_blas *found)
{
    static const char *const threading[] = {"serial", "pthreads", "OpenMP"};
    text_function *config = FIND(text_function, "openblas_get_config");
    text_function *core = FIND(text_function, "openblas_get_corename");
    number_function *parallel = FIND(number_function, "openblas_get_parallel");
    if (!config || !core || !parallel)
        return false;
    const char *version = config() + strcspn(config(), " ");
    TEXT_SET(found->kernels, "%s", core());
    TEXT_SET(found->name, "OpenBLAS%.*s (%s, %s)", (int)strcspn(version + !!*version, " ") + 1,
             version, found->kernels, threading[(unsigned)parallel() % COUNT(threading)]);
    found->uses_pthreads = parallel() == 1;
    return true;
}

static bool is_blis(void *library, struct system_blas *found)
{
    typedef const char *name_function(int);
    text_function *version = FIND(text_function, "bli_info_get_version_str");
    number_function *arch = FIND(number_function, "bli_arch_query_id");
    name_function *arch_name = FIND(name_function, "bli_arch_string");
    if (!version || !arch || !arch_name)
        return false;
    TEXT_SET(found->kernels, "%s", arch_name(arch()));
    TEXT_SET(found->name, "BLIS %s (%s)", version(), found->kernels);
    return true;
}

static bool is_mkl(void *library, struct system_blas *found)
{
    typedef void version_function(char *, int);
    version_function *version = FIND(version_function, "MKL_Get_Version_String");
    if (version)
        version(found->name, sizeof found->name - 1);
    return version;
}

accsplit_status system_blas_load(accsplit_error *error)
{
    char path[PATH_MAX];
    if (!installed_file("libaccsplit_system_blas.so", path))
        return FAIL(error, ACCSPLIT_IO, "%s is missing; install accsplit again", path);
    if (!dlopen(path, RTLD_NOW | RTLD_GLOBAL))
        return FAIL(error, ACCSPLIT_IO, "cannot load the BLAS that accsplit was built with: %s",
                    dlerror());
    return ACCSPLIT_OK;
}

static void identify_in(void *library, const void *routine, struct system_blas *found)
{
    Dl_info module;
    char path[PATH_MAX];
    found->is_known =
        is_openblas(library, found) || is_blis(library, found) || is_mkl(library, found);
    if (found->is_known || !dladdr(routine, &module) || !realpath(module.dli_fname, path))
        return;
    bool is_static = strstr(path, "libaccsplit_system_blas");
    TEXT_SET(found->name, "%s", is_static ? "a static BLAS" : path);
}

void system_blas_find(struct system_blas *found)
{
    *found = (struct system_blas){0};
    if (!system_blas_load(NULL) && blas_find(&found->blas, NULL))
        identify_in(RTLD_DEFAULT, dlsym(RTLD_DEFAULT, "dtrsm_"), found);
}

void system_blas_identify(const void *routine, struct system_blas *found)
{
    const char *path = library_path_at(routine);
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    *found = (struct system_blas){0};
    if (library) {
        identify_in(library, routine, found);
        dlclose(library);
    }
}

/* OpenBLAS takes memory for each thread as it is loaded, and tries for ever if there is none. */
static _Noreturn void send_name(int file)
{
    struct system_blas found;
    setenv("OMP_NUM_THREADS", "1", 1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    setrlimit(RLIMIT_CPU, &(struct rlimit){1, 1});
    system_blas_find(&found);
    _exit(write(file, found.name, sizeof found.name) < 0);
}

bool system_blas_name(char name[NODE_TEXT])
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        send_name(ends[1]);
    close(ends[1]);
    bool arrived = read(ends[0], name, NODE_TEXT) == NODE_TEXT;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return arrived && *name;
}
