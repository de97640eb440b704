/* A front's ledger, and loading the private module. */
#include "adapters/run/front.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "adapters/run/definitions.h"
#include "adapters/run/module.h"
#include "adapters/run/other_solvers.h"
#include "base/util.h"

/* The interfaces that the adapters take over have no handle to keep this in. */
static struct {
    atomic_bool has_started;
    _Atomic(struct ledger *) ledger;
} front;

/* On another node the path may be any file, which must not even be opened. */
static bool is_a_ledger(const char *path)
{
    static const char expected[] = "/memfd:" LEDGER_NAME;
    char target[sizeof expected - 1];
    return readlink(path, target, sizeof target) == sizeof target &&
           memcmp(target, expected, sizeof target) == 0;
}

static struct ledger *map_ledger(const char *reference)
{
    const char *path = strchr(reference, '/');
    int file = path && is_a_ledger(path) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    struct ledger *ledger =
        lseek(file, 0, SEEK_END) == sizeof *ledger
            ? mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
            : MAP_FAILED;
    close(file);
    if (ledger == MAP_FAILED)
        return NULL;
    if (strncmp(ledger->reference, reference, sizeof ledger->reference) == 0)
        return ledger;
    munmap(ledger, sizeof *ledger);
    return NULL;
}

/* The module reads the variables. A front only needs to know which calls are wanted. */
static struct ledger *ledger_without_run(void)
{
    const char *share = environment("ACCSPLIT_FORCE");
    struct ledger *ledger = ledger_make_private();
    if (ledger) {
        ledger->settings.force = share && strpbrk(share, "123456789");
        ledger->settings.keep_ordering = environment_is_on("ACCSPLIT_KEEP_ORDERING");
    }
    return ledger;
}

/* Threads that come first together each map one, so there is no lock for a fork to strand. */
static void start(void)
{
    int cause = errno;
    const char *reference = environment(LEDGER_VARIABLE);
    struct ledger *ledger = reference ? map_ledger(reference) : ledger_without_run();
    struct ledger *none = NULL;
    if (ledger && !atomic_compare_exchange_strong(&front.ledger, &none, ledger))
        munmap(ledger, sizeof *ledger);
    front.has_started = true;
    errno = cause;
}

struct ledger *run_ledger(void)
{
    if (!atomic_load_explicit(&front.has_started, memory_order_acquire))
        start();
    return atomic_load_explicit(&front.ledger, memory_order_relaxed);
}

/* By now the program has loaded all that it needed. */
__attribute__((destructor)) static void note_loaded_solvers(void)
{
    struct ledger *ledger = front.ledger;
    if (ledger && ledger->settings.under_run)
        ledger->solvers_loaded |= other_solvers_loaded();
}

/* The dynamic linker noted the folder at the start, so the program may have changed its own. */
static bool find_module(char path[PATH_MAX])
{
    Dl_info self;
    void *handle = dladdr(&front, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return handle && dlinfo(handle, RTLD_DI_ORIGIN, path) == 0 &&
           text_append(path, PATH_MAX, "/%s", MODULE_FROM_FRONT);
}

static const void *load_module(enum adapter adapter, const char *table_name)
{
    char path[PATH_MAX];
    void *module = find_module(path) ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    __typeof__(accsplit_module_join) *join = module ? dlsym(module, "accsplit_module_join") : NULL;
    const void *table = join ? dlsym(module, table_name) : NULL;
    if (!table) {
        const char *cause = dlerror();
        run_explain(adapter, OBSTACLE_UNSUPPORTED, "accsplit's module does not load here: %s",
                    cause ? cause : "its path is too long");
        return NULL;
    }
    struct ledger *ledger = run_ledger();
    return join(ledger->settings.under_run ? ledger : NULL, run_modules_at_start()) ? table : NULL;
}

const void *front_module(enum adapter adapter, struct module_table *table)
{
    if (!atomic_load_explicit(&table->was_sought, memory_order_acquire)) {
        table->calls = FRONT_GUARDED(load_module(adapter, table->name));
        table->was_sought = true;
    }
    return atomic_load_explicit(&table->calls, memory_order_relaxed);
}

/* At once, since the program may clear its environment, or outlive the command. */
__attribute__((constructor)) static void join_run(void)
{
    struct ledger *ledger = environment(LEDGER_VARIABLE) ? run_ledger() : NULL;
    if (ledger)
        ledger->was_loaded = true;
    if (ledger && ledger->is_trial)
        load_module(ADAPTER_GEMM, "accsplit_module_join");
}
