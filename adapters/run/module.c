/* The private module's settings and models, from `accsplit run` or else from the environment. */
#include "adapters/run/module.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "adapters/run/definitions.h"
#include "adapters/run/stack.h"
#include "base/device_name.h"
#include "base/error.h"
#include "base/installed.h"
#include "base/util.h"
#include "device/system_blas.h"
#include "formats/message.h"
#include "model/model.h"
#include "model/start_rule.h"

enum { TYPES = sizeof ALL_TYPES - 1 };

/* The interfaces that the adapters take over have no handle to keep this in. */
static struct {
    pthread_once_t has_read_environment;
    _Atomic(struct ledger *) ledger;
    atomic_int modules_at_start;
    pthread_mutex_t loading;
    atomic_bool tried[TYPES];
    _Atomic(accsplit_model *) models[TYPES];
} client = {.has_read_environment = PTHREAD_ONCE_INIT, .loading = PTHREAD_MUTEX_INITIALIZER};

static bool read_number(const char *variable, double most, double *value)
{
    const char *text = environment(variable);
    if (!text || (text_to_double(text, value) && *value >= 0 && *value <= most))
        return true;
    print_notice("standing aside, because %s takes a number from 0 to %g, not '%s'", variable, most,
                 text);
    return false;
}

static void read_environment(void)
{
    const char *device = environment("ACCSPLIT_DEVICE");
    struct device_name name = {DEVICE_AUTO, 0};
    double share = 0;
    double gigabytes = 0;
    double threads = 0;
    double factorizations = 0;
    accsplit_error error;
    if (device && device_name_parse(device, &name, &error)) {
        print_notice("standing aside, because of ACCSPLIT_DEVICE: %s", error.message);
        return;
    }
    if (client.ledger || !read_number("ACCSPLIT_FORCE", 1, &share) ||
        !read_number("ACCSPLIT_DEVICE_MEMORY", 1e6, &gigabytes) ||
        !read_number("ACCSPLIT_THREADS", MOST_THREADS, &threads) ||
        !read_number("ACCSPLIT_FACTORIZATIONS", 1e9, &factorizations))
        return;
    struct ledger *ledger = ledger_make_private();
    if (!ledger)
        return;
    ledger->settings.force = share;
    ledger->settings.device_bytes = (size_t)(1e9 * gigabytes);
    ledger->settings.threads = (int)threads;
    ledger->settings.factorizations = (int)factorizations;
    ledger->settings.keep_ordering = environment_is_on("ACCSPLIT_KEEP_ORDERING");
    TEXT_SET(ledger->settings.device, "%s", name.kind == DEVICE_AUTO ? "" : device);
    ledger->has_pool = device_traits_of(name).takes_cpus;
    client.ledger = ledger;
}

bool accsplit_module_join(struct ledger *commands_ledger, int modules_at_start)
{
    int none = 0;
    atomic_compare_exchange_strong(&client.modules_at_start, &none, modules_at_start);
    if (commands_ledger)
        atomic_compare_exchange_strong(&client.ledger, &(struct ledger *){NULL}, commands_ledger);
    else
        pthread_once(&client.has_read_environment, read_environment);
    if (commands_ledger && commands_ledger->is_trial)
        run_model(ADAPTER_GEMM, 'd');
    return client.ledger;
}

struct ledger *run_ledger(void)
{
    return client.ledger;
}

int run_modules_at_start(void)
{
    return client.modules_at_start;
}

/* libaccsplit is loaded for this moment only, and into a namespace of its own. So its SQLite and
 * any that the program brings along never meet. */
static accsplit_model *open_model(const accsplit_selection *selection, accsplit_error *error)
{
    typedef accsplit_status open_function(const accsplit_selection *, accsplit_model **,
                                          accsplit_error *);
    typedef size_t pack_function(const accsplit_model *, void *, size_t);
    char path[PATH_MAX];
    void *library = installed_file("../libaccsplit.so.0", path)
                        ? dlmopen(PROFILE_NAMESPACE, path, RTLD_NOW)
                        : NULL;
    if (!library) {
        const char *cause = dlerror();
        error_set(error, ACCSPLIT_IO, "cannot load libaccsplit: %s",
                  cause ? cause : "it is missing");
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
            error_set(error, ACCSPLIT_NO_MEMORY, "there was no memory for the model");
        free(bytes);
        ((void (*)(accsplit_model *))dlsym(library, "accsplit_close"))(theirs);
    }
    dlclose(library);
    return ours;
}

/* From another type if the profile lacks this one. The nearest types come first. */
static accsplit_model *open_or_derive(enum adapter adapter, accsplit_selection selection,
                                      accsplit_error *error)
{
    const char type = selection.type;
    accsplit_model *model = open_model(&selection, error);
    for (const char *other = type_is_complex(type) ? "zcds" : "dszc";
         *other && !model && error->status == ACCSPLIT_NO_KERNEL; other++) {
        selection.type = *other;
        model = *other == type ? NULL : open_model(&selection, error);
    }
    if (model && model->type != type) {
        run_explain(adapter, OBSTACLE_ADVICE,
                    "the prices of type %c were derived from those of %c; 'accsplit calibrate "
                    "--types %c%c' measures both",
                    type, model->type, model->type, type);
        model_derive_type(model, type);
    }
    return model;
}

struct model_loading {
    enum adapter adapter;
    char type;
    accsplit_model *model;
};

static void load_model(void *context)
{
    struct model_loading *loading = context;
    const struct ledger *ledger = client.ledger;
    accsplit_selection selection = {.db = *ledger->db ? ledger->db : NULL,
                                    .profile = *ledger->profile ? ledger->profile : NULL,
                                    .threads = ledger->settings.threads,
                                    .type = loading->type};
    accsplit_error error;
    if (!ledger->settings.under_run && *ledger->settings.device)
        selection.device = ledger->settings.device;
    if (*ledger->no_profile)
        TEXT_SET(error.message, "%s", ledger->no_profile);
    else
        loading->model = open_or_derive(loading->adapter, selection, &error);
    if (!loading->model && ledger->settings.force == 0)
        run_explain(loading->adapter, OBSTACLE_NO_MODEL, "%s", error.message);
}

/* There are few namespaces, so threads take turns. The lock's holder may have been lost in a fork,
 * or wait for a constructor that this thread is running, so this one goes on after a while. */
static bool wait_for_turn(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 2;
    return pthread_mutex_timedlock(&client.loading, &deadline) == 0;
}

const accsplit_model *run_model(enum adapter adapter, char type)
{
    int index = type_index(type);
    if (!atomic_load_explicit(&client.tried[index], memory_order_acquire)) {
        bool has_turn = wait_for_turn();
        accsplit_model *none = NULL;
        struct model_loading loading = {adapter, type, NULL};
        if (!client.tried[index])
            run_with_large_stack(load_model, &loading);
        if (!atomic_compare_exchange_strong(&client.models[index], &none, loading.model))
            accsplit_close(loading.model);
        client.tried[index] = true;
        if (has_turn)
            pthread_mutex_unlock(&client.loading);
    }
    return atomic_load_explicit(&client.models[index], memory_order_acquire);
}

double run_would_save(const accsplit_model *model, double seconds)
{
    static _Atomic double credit_seconds; /* negative once the accelerator would have started */
    double before = credit_seconds;
    for (;;) {
        struct start_rule rule = {larger(before, 0), before < 0};
        double saved = start_rule_saving(&rule, seconds, model_start_up_seconds(model, 0));
        if (atomic_compare_exchange_weak(&credit_seconds, &before,
                                         rule.has_started ? -1 : rule.credit_seconds))
            return saved;
    }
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

void run_note_blas(const void *routine)
{
    struct ledger *ledger = client.ledger;
    if (!routine || !ledger->settings.under_run || ledger->has_blas ||
        atomic_exchange(&ledger->has_blas, true))
        return;
    struct system_blas found;
    system_blas_identify(routine, &found);
    TEXT_SET(ledger->blas, "%s", found.name);
}
