/* Opens the executor for a forest's factorization, brings its panels back, and keeps accounts. */
#include "adapters/superlu3d/forest.h"

#include "adapters/run/definitions.h"
#include "base/clock.h"
#include "base/util.h"
#include "model/sample.h"

/* The solver's functions take no handle of ours. */
static struct forest forests[sizeof ALL_TYPES - 1];

/* Every OpenMP runtime has GCC's entry point, so the adapter need not link one. */
static void (*_Atomic start_team)(void (*work)(void *), void *argument, unsigned threads,
                                  unsigned flags);

static int (*_Atomic most_threads)(void);

/* The program may have lowered its limit since the executor was opened. */
static void run_team(int threads, void (*work)(void *), void *argument)
{
    if (threads > 1 && !run_settings(ADAPTER_SUPERLU)->threads)
        threads = min_int(threads, most_threads());
    if (threads > 1)
        start_team(work, argument, (unsigned)threads, 0);
    else
        work(argument);
}

/* The host's share runs on the solver's own threads, and with the solver's own BLAS. */
static bool open_executor(struct forest *forest)
{
    accsplit_exec_settings settings =
        run_exec_settings(ADAPTER_SUPERLU, forest->type, forest->function);
    char gemm[] = {forest->type, 'g', 'e', 'm', 'm', '_', 0};
    settings.blas.gemm = run_symbol(gemm, forest->function);
    most_threads = run_symbol("omp_get_max_threads", forest->function);
    start_team = run_symbol("GOMP_parallel", forest->function);
    settings.run_team = run_team;
    if (!most_threads || !start_team)
        settings.threads = 1;
    else if (!settings.threads)
        settings.threads = most_threads();
    accsplit_error error;
    if (accsplit_exec_open(&settings, &forest->exec, &error))
        run_explain(ADAPTER_SUPERLU, OBSTACLE_UNSUPPORTED, "SuperLU_DIST is left alone: %s",
                    error.message);
    return forest->exec;
}

static bool prepare(struct forest *forest, const void *lu)
{
    bool is_first = !forest->started && forest->grid->iam == 0;
    forest->started = forest->resumed = clock_seconds();
    forest->settings = superlu_settings_read(forest->type, is_first);
    forest->model = run_model(ADAPTER_SUPERLU, forest->type);
    forest->fetches = false;
    forest->indices = NULL;
    forest->work = (struct run_work){0};
    if (!forest->run->observe && !forest->exec && !open_executor(forest))
        return false;
    if (forest->exec)
        accsplit_exec_report(forest->exec, &forest->before);
    return panels_begin(&forest->panels, solver_factors(forest->type, lu, forest->grid),
                        (size_t)forest->packed->nsupers);
}

struct forest *forest_begin(char type, const void *function, void *lu, void *packed, void *grid)
{
    const struct run_settings *run = run_settings(ADAPTER_SUPERLU);
    struct forest *forest = &forests[type_index(type)];
    if (!run || !solver_is_known(function) || atomic_exchange(&forest->in_use, true))
        return NULL;
    forest->type = type;
    forest->run = run;
    forest->function = function;
    forest->grid = grid;
    forest->packed = packed;
    if (!prepare(forest, lu)) {
        forest->in_use = false;
        return NULL;
    }
    run_enter();
    return forest;
}

void forest_fetch(struct forest *forest, word k)
{
    accsplit_error error;
    double began = clock_seconds();
    forest->fetches = true;
    for (accsplit_panel_kind kind = ACCSPLIT_PANEL_L; kind <= ACCSPLIT_PANEL_U; kind++)
        if (forest->exec && panels_have(&forest->panels, kind, (int_t)k) &&
            accsplit_exec_fetch(forest->exec, kind, (int)forest->panels.factors.starts[(int_t)k],
                                &error))
            solver_stop(forest->function, forest->grid, error.message);
    forest->resumed += clock_seconds() - began;
}

void forest_note_packed(struct forest *forest, word k, void *indices)
{
    forest->k = (int_t)k;
    forest->indices = indices;
    if (!forest->fetches)
        run_explain(ADAPTER_SUPERLU, OBSTACLE_UNSUPPORTED,
                    "SuperLU_DIST is left alone: it does not call %cDiagFactIBCast through the "
                    "dynamic linker",
                    forest->type);
}

static void add_totals(struct forest *forest)
{
    accsplit_exec_totals now;
    const accsplit_exec_totals *before = &forest->before;
    accsplit_exec_report(forest->exec, &now);
    forest->work.host_flops += now.host_flops - before->host_flops;
    forest->work.acc_flops += now.acc_flops - before->acc_flops;
    if (now.overflowed)
        run_explain(ADAPTER_SUPERLU, OBSTACLE_DEVICE_FULL,
                    "%s was full, so the host did more of the updates", now.device);
    if (*now.no_device)
        run_explain(ADAPTER_SUPERLU, OBSTACLE_NO_DEVICE, "%s", now.no_device);
    else if (!now.offloaded)
        run_explain(ADAPTER_SUPERLU, OBSTACLE_NO_GAIN, "no update was faster on %s", now.device);
}

/* The ancestors' panels are next summed across layers, and may then move. */
void forest_end(struct forest *forest, struct run_work *work)
{
    accsplit_error error;
    if (forest->exec && accsplit_exec_clear(forest->exec, &error))
        solver_stop(forest->function, forest->grid, error.message);
    if (forest->exec)
        add_totals(forest);
    panels_end(&forest->panels);
    run_leave();
    work->seconds += clock_seconds() - forest->started;
    work->host_flops += forest->work.host_flops;
    work->acc_flops += forest->work.acc_flops;
    work->saved_seconds += forest->work.saved_seconds;
    forest->in_use = false;
}

const struct superlu_calls accsplit_superlu_calls = {
    solver_is_known,    solver_factor_seconds, forest_begin, forest_fetch,
    forest_note_packed, forest_update,         forest_end};
