/* An adapter's settings and models, from `accsplit run` or else from the environment. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/run/ledger.h"
#include "base/device_name.h"
#include "base/installed.h"
#include "base/util.h"
#include "formats/message.h"
#include "model/sample.h"

enum { TYPES = sizeof ALL_TYPES - 1 };

/* The interfaces that the adapters take over have no handle to keep this in. */
static struct {
    pthread_once_t started;
    struct ledger *ledger;
    atomic_bool tried[TYPES];
    _Atomic(accsplit_model *) models[TYPES];
} client = {.started = PTHREAD_ONCE_INIT};

static struct ledger *map_ledger(const char *reference)
{
    char *path;
    unsigned long long token = strtoull(reference, &path, 16);
    struct stat facts;
    /* On another node the path may be any file, which must not even be opened. */
    if (*path++ != ':' || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        facts.st_size != sizeof(struct ledger))
        return NULL;
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct ledger *ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (ledger == MAP_FAILED)
        return NULL;
    if (ledger->token == token)
        return ledger;
    munmap(ledger, sizeof *ledger);
    return NULL;
}

static bool read_number(const char *variable, double most, double *value)
{
    const char *text = environment(variable);
    if (!text || (text_to_double(text, value) && *value >= 0 && *value <= most))
        return true;
    print_message("standing aside, because %s takes a number from 0 to %g, not '%s'", variable,
                  most, text);
    return false;
}

static struct ledger *private_ledger(void)
{
    const char *device = environment("ACCSPLIT_DEVICE");
    struct device_name name = {DEVICE_AUTO, 0};
    double share = 0;
    double gigabytes = 0;
    accsplit_error error;
    if (device && device_name_parse(device, &name, &error)) {
        print_message("standing aside, because of ACCSPLIT_DEVICE: %s", error.message);
        return NULL;
    }
    if (!read_number("ACCSPLIT_FORCE", 1, &share) ||
        !read_number("ACCSPLIT_DEVICE_MEMORY", 1e6, &gigabytes))
        return NULL;
    struct ledger *ledger =
        mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (ledger == MAP_FAILED)
        return NULL;
    ledger->settings.force = share;
    ledger->settings.device_bytes = (size_t)(1e9 * gigabytes);
    TEXT_SET(ledger->settings.device, "%s", name.kind == DEVICE_AUTO ? "" : device);
    for (int adapter = 0; adapter < ADAPTERS; adapter++)
        ledger->enabled[adapter] = true;
    return ledger;
}

static void start(void)
{
    int cause = errno;
    const char *reference = environment(LEDGER_VARIABLE);
    client.ledger = reference ? map_ledger(reference) : private_ledger();
    errno = cause;
}

struct ledger *run_ledger(void)
{
    pthread_once(&client.started, start);
    return client.ledger;
}

/* At once, since the program may clear its environment, or outlive the command. */
__attribute__((constructor)) static void join_run(void)
{
    if (environment(LEDGER_VARIABLE) && run_ledger())
        client.ledger->was_loaded = true;
}

const struct run_settings *run_settings(enum adapter adapter)
{
    const struct ledger *ledger = run_ledger();
    return ledger && ledger->enabled[adapter] ? &ledger->settings : NULL;
}

/* libaccsplit is loaded for this moment only. Were its SQLite to stay, it would stand in for any
 * other that the program brings along. */
static accsplit_model *open_model(const accsplit_selection *selection, accsplit_error *error)
{
    typedef accsplit_status open_function(const accsplit_selection *, accsplit_model **,
                                          accsplit_error *);
    typedef size_t pack_function(const accsplit_model *, void *, size_t);
    char path[PATH_MAX];
    void *library = installed_file("../libaccsplit.so.0", path) ? dlopen(path, RTLD_NOW) : NULL;
    if (!library) {
        const char *cause = dlerror();
        TEXT_SET(error->message, "cannot load libaccsplit: %s", cause ? cause : "it is missing");
        return NULL;
    }
    accsplit_model *theirs = NULL;
    accsplit_model *ours = NULL;
    if (!((open_function *)dlsym(library, "accsplit_open"))(selection, &theirs, error)) {
        pack_function *pack = (pack_function *)dlsym(library, "accsplit_pack");
        size_t count = pack(theirs, NULL, 0);
        void *bytes = malloc(count);
        if (bytes)
            accsplit_unpack(bytes, pack(theirs, bytes, count), &ours, error);
        else
            TEXT_SET(error->message, "there was no memory for the model");
        free(bytes);
        ((void (*)(accsplit_model *))dlsym(library, "accsplit_close"))(theirs);
    }
    dlclose(library);
    return ours;
}

static accsplit_model *load_model(const struct ledger *ledger, enum adapter adapter, char type)
{
    accsplit_selection selection = {.db = *ledger->db ? ledger->db : NULL,
                                    .profile = *ledger->profile ? ledger->profile : NULL,
                                    .type = type};
    accsplit_model *model = NULL;
    accsplit_error error;
    if (!ledger->settings.under_run && *ledger->settings.device)
        selection.device = ledger->settings.device;
    if (*ledger->no_profile)
        TEXT_SET(error.message, "%s", ledger->no_profile);
    else
        model = open_model(&selection, &error);
    if (!model && ledger->settings.force == 0)
        run_explain(adapter, OBSTACLE_NO_MODEL, "%s", error.message);
    return model;
}

/* Threads that come first together each load one, so there is no lock for a fork to strand. */
const accsplit_model *run_model(enum adapter adapter, char type)
{
    int index = type_index(type);
    if (!atomic_load_explicit(&client.tried[index], memory_order_acquire) && run_ledger()) {
        int cause = errno;
        accsplit_model *none = NULL;
        accsplit_model *model = load_model(client.ledger, adapter, type);
        if (!atomic_compare_exchange_strong(&client.models[index], &none, model))
            accsplit_close(model);
        atomic_store(&client.tried[index], true);
        errno = cause;
    }
    return atomic_load_explicit(&client.models[index], memory_order_acquire);
}

accsplit_exec_settings run_exec_settings(enum adapter adapter, char type, const void *caller)
{
    const struct ledger *ledger = run_ledger();
    return (accsplit_exec_settings){.model = run_model(adapter, type),
                                    .device =
                                        *ledger->settings.device ? ledger->settings.device : NULL,
                                    .type = type,
                                    .device_bytes = ledger->settings.device_bytes,
                                    .threads = ledger->settings.threads,
                                    .pool_cpus = ledger->pool_workers ? ledger->pool_cpus : NULL,
                                    .caller = caller};
}
