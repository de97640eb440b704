/* Making and closing an executor: its BLAS, its threads and its choice of device. */
#include <stdlib.h>
#include <string.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/node.h"
#include "device/host/scatter.h"
#include "exec/executor.h"
#include "model/model.h"

static accsplit_status choose_type(accsplit_exec *exec, char asked, accsplit_error *error)
{
    exec->type = (char)(asked ? asked : exec->model ? exec->model->type : 'd');
    if (!strchr(ALL_TYPES, exec->type))
        return FAIL(error, ACCSPLIT_INVALID, "the type must be s, d, c or z");
    if (exec->model && exec->model->type != exec->type)
        return FAIL(error, ACCSPLIT_INVALID, "the model is for type %c; open one for type %c",
                    exec->model->type, exec->type);
    return ACCSPLIT_OK;
}

/* Finding none is no failure yet, since a lone GEMM may bring its own. */
static void choose_blas(accsplit_exec *exec, const accsplit_exec_settings *settings)
{
    const accsplit_blas *given = &settings->blas;
    if (!given->gemm) {
        (void)blas_find(&exec->blas, settings->caller);
        return;
    }
    int type = type_index(exec->type);
    exec->blas.gemm[type] = (fortran_gemm *)given->gemm;
    exec->blas.syrk[type] = (fortran_syrk *)given->syrk;
    exec->blas.trsm[type] = (fortran_trsm *)given->trsm;
    exec->blas.potrf[type] = (fortran_potrf *)given->potrf;
}

static accsplit_status choose_device(accsplit_exec *exec, const char *asked,
                                     struct device *borrowed, accsplit_error *error)
{
    const accsplit_model *model = exec->model;
    struct device_text measured = {"auto"};
    if (model)
        measured = device_stood_for(model->text[ACCSPLIT_FIELD_DEVICE], model->traits);
    exec->local = (struct local_device){.name.kind = DEVICE_NONE, .ranks = 1};
    if (borrowed)
        exec->local.name = borrowed->name;
    else if (asked || (model && model->has_device))
        TRY(local_device_find(asked, measured.text, &exec->local, error));
    struct device_name name = exec->local.name;
    TEXT_SET(exec->device_text, "%s", device_name_text(name).text);
    exec->may_start = name.kind != DEVICE_NONE;
    if (!exec->may_start)
        TEXT_SET(exec->no_device, "%s",
                 asked   ? "no accelerator was asked for"
                 : model ? model->text[ACCSPLIT_FIELD_NO_DEVICE]
                         : "there is no profile");
    else
        TEXT_SET(exec->no_device, "no work has been predicted to repay starting it");
    exec->pool_workers = device_traits_of(name).takes_cpus ? name.number : 0;
    return ACCSPLIT_OK;
}

/* Takes the pool's CPUs out of the host's, unless that would leave none. */
static accsplit_status place_pool(accsplit_exec *exec, const int *asked, cpu_set_t *cpus,
                                  accsplit_error *error)
{
    int workers = exec->pool_workers;
    if (!workers || exec->borrows_device || (!asked && CPU_COUNT(cpus) <= workers))
        return ACCSPLIT_OK;
    exec->pool_cpus = calloc((size_t)workers, sizeof *exec->pool_cpus);
    if (!exec->pool_cpus)
        return FAIL_NO_MEMORY(error);
    cpu_set_t before = *cpus;
    if (!asked)
        cpus_take_for_pool(node_root(), cpus, workers, exec->most_threads, exec->pool_cpus);
    for (int w = 0; asked && w < workers; w++) {
        int cpu = exec->pool_cpus[w] = asked[w];
        if (cpu < 0 || cpu >= CPU_SETSIZE)
            return FAIL(error, ACCSPLIT_INVALID, "the pool cannot run on CPU %d", cpu);
        if (CPU_COUNT(cpus) > 1)
            CPU_CLR(cpu, cpus);
    }
    CPU_XOR(&exec->pool_cores, &before, cpus);
    return ACCSPLIT_OK;
}

static accsplit_status choose_threads(accsplit_exec *exec, const accsplit_exec_settings *settings,
                                      const cpu_set_t *given, accsplit_error *error)
{
    cpu_set_t cpus;
    if (given)
        cpus = *given;
    else
        cpus_given(&cpus);
    exec->has_fixed_threads = settings->threads > 0;
    exec->most_threads =
        settings->threads || !exec->model ? settings->threads : exec->model->threads;
    TRY(place_pool(exec, settings->pool_cpus, &cpus, error));
    if (!exec->most_threads)
        exec->most_threads = max_int(cpus_count_cores(node_root(), &cpus), 1);
    exec->allowed.threads =
        exec->has_fixed_threads ? settings->threads : min_int(exec->most_threads, CPU_COUNT(&cpus));
    (void)executor_guard(exec, NULL);
    exec->run_team = settings->run_team;
    exec->team = thread_team_new(exec->most_threads, &cpus, &exec->blas);
    return exec->team ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}

static void choose_variants(accsplit_exec *exec)
{
    static const char *const host[] = {HOST_VARIANT_NAMES, NULL};
    static const char *const pieces[] = {PIECES_VARIANT_NAMES, NULL};
    for (int i = 0; i < SHAPE_CLASSES; i++) {
        const char *name = executor_variant(exec, CPU_SCATTER_TRIAL, i);
        /* Untimed, blocks tall enough to hold runs of rows are scattered by runs. */
        exec->variants.host[i] = (unsigned char)variant_index(host, *name || !i ? name : "runs");
        exec->variants.pieces[i] = (unsigned char)variant_index(
            pieces, executor_variant(exec, ROUNDTRIP_STREAMS_TRIAL, i));
    }
}

const char *executor_variant(const accsplit_exec *exec, enum kernel trial, int shape_class)
{
    return exec->model ? exec->model->choices.variant[trial - FIRST_TRIAL][shape_class] : "";
}

static accsplit_status set_up(accsplit_exec *exec, const accsplit_exec_settings *settings,
                              const struct blas *blas, struct device *device, const cpu_set_t *cpus,
                              accsplit_error *error)
{
    if (settings->threads < 0)
        return FAIL(error, ACCSPLIT_INVALID, "there cannot be %d threads", settings->threads);
    exec->model = settings->model;
    exec->device_limit = settings->device_bytes;
    exec->borrows_device = device;
    exec->cache.limit_bytes = settings->cache_bytes ? settings->cache_bytes : CACHE_DEFAULT_BYTES;
    TRY(choose_type(exec, settings->type, error));
    if (blas)
        exec->blas = *blas;
    else
        choose_blas(exec, settings);
    TRY(choose_device(exec, settings->device, device, error));
    TRY(choose_threads(exec, settings, cpus, error));
    choose_variants(exec);
    accsplit_tracker_apply(&exec->tracker, &exec->scales);
    return device ? executor_adopt_device(exec, device, error) : ACCSPLIT_OK;
}

accsplit_status executor_open(const accsplit_exec_settings *settings, const struct blas *blas,
                              struct device *device, const cpu_set_t *cpus, accsplit_exec **exec,
                              accsplit_error *error)
{
    if (!exec)
        return FAIL(error, ACCSPLIT_INVALID, "there is nowhere to put the executor");
    *exec = calloc(1, sizeof **exec);
    if (!*exec)
        return FAIL_NO_MEMORY(error);
    accsplit_status status = set_up(*exec, settings ? settings : &(accsplit_exec_settings){0}, blas,
                                    device, cpus, error);
    if (status) {
        accsplit_exec_close(*exec);
        *exec = NULL;
    }
    return status;
}

accsplit_status accsplit_exec_open(const accsplit_exec_settings *settings, accsplit_exec **exec,
                                   accsplit_error *error)
{
    return executor_open(settings, NULL, NULL, NULL, exec, error);
}

void accsplit_exec_close(accsplit_exec *exec)
{
    if (!exec)
        return;
    cache_clear(&exec->cache);
    executor_stop_device(exec, "");
    thread_team_free(exec->team);
    executor_hold_blas(exec, false);
    panels_free(&exec->panels);
    workspace_free(&exec->workspace);
    free(exec->scratch);
    free((void *)exec->owners);
    free((void *)exec->events);
    free(exec->gemm_product);
    free(exec->ends);
    free(exec->pool_cpus);
    free(exec);
}

void executor_hold_blas(accsplit_exec *exec, bool hold)
{
    if (hold && !exec->holds_blas)
        exec->held_counts = blas_hold(&exec->blas);
    else if (!hold && exec->holds_blas)
        blas_release(exec->held_counts);
    exec->holds_blas = hold;
}

int accsplit_exec_is_working(void)
{
    return blas_is_entered();
}

void accsplit_exec_report(const accsplit_exec *exec, accsplit_exec_totals *totals)
{
    if (!totals)
        return;
    if (!exec) {
        *totals = (accsplit_exec_totals){.device = "none", .no_device = "there is no executor"};
        return;
    }
    *totals = exec->totals;
    totals->cache_bytes = cache_bytes(&exec->cache);
    (void)accsplit_tracker_drift(&exec->tracker, &totals->cpu_scale, &totals->acc_scale);
    totals->device_bytes = exec->device_heap.held;
    totals->peak_device_bytes = exec->device_heap.peak;
    totals->threads = exec->threads;
    totals->device = exec->device_text;
    totals->no_device = exec->no_device;
}
