/* accsplit run: runs an unmodified program, with its GEMM calls going where the model says. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "adapters/blas/ledger.h"
#include "base/installed.h"
#include "calibrate/node/cores.h"
#include "tools/cli/child.h"
#include "tools/cli/files.h"
#include "tools/commands/commands.h"

static const struct flag flag_observe = {
    "observe", NULL, "Offload nothing, and record each call's shape and time", 0};
static const struct flag flag_record = {
    "record", "FILE", "The CSV that --observe adds to (default: accsplit-observed.csv)", 0};
static const struct flag flag_force = {
    "force", "SHARE", "Offload this share of every call's columns, whatever the model says", 0};

struct task {
    const struct request *request;
    struct ledger *ledger;
    char ledger_path[PATH_MAX];
    accsplit_error why_not; /* nothing can be offloaded */
};

static accsplit_status open_ledger(struct task *t, accsplit_error *error)
{
    int file;
    TRY(temporary_file("run", "", t->ledger_path, &file, error));
    int cause = posix_fallocate(file, 0, sizeof *t->ledger);
    void *mapped = cause
                       ? MAP_FAILED
                       : mmap(NULL, sizeof *t->ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    cause = cause ? cause : errno;
    close(file);
    if (mapped == MAP_FAILED)
        return FAIL(error, ACCSPLIT_IO, "cannot map %s: %s", t->ledger_path, strerror(cause));
    t->ledger = mapped;
    return ACCSPLIT_OK;
}

static accsplit_status start_record(struct task *t, accsplit_error *error)
{
    const char *asked = flag_text(t->request, &flag_record);
    const char *path = asked ? asked : "accsplit-observed.csv";
    FILE *file = fopen(path, "ae");
    bool written = file && (ftell(file) > 0 || !accsplit_record_header(file, NULL));
    if (!file || fclose(file) != 0 || !written || !realpath(path, t->ledger->record))
        return FAIL(error, ACCSPLIT_IO, "cannot write %s: %s", path, strerror(errno));
    error_set(&t->why_not, ACCSPLIT_MISUSE, "--observe was given; the calls are in %s", path);
    return ACCSPLIT_OK;
}

/* Without a profile that offloads, the command still runs, and the summary says why. */
static accsplit_status choose_profile(struct task *t, accsplit_error *error)
{
    accsplit_selection selection = request_selection(t->request);
    struct ledger *ledger = t->ledger;
    struct node node;
    struct chosen chosen;
    struct device_name measured = {DEVICE_CUDA, 0};
    node_identify(node_root(), &node);
    accsplit_status status = profile_choose(&selection, &node, &chosen, &t->why_not);
    if (status)
        return status == ACCSPLIT_NO_PROFILE ? ACCSPLIT_OK
                                             : FAIL(error, status, "%s", t->why_not.message);
    device_name_parse(chosen.profile.device, &measured, NULL);
    if (*chosen.mismatch)
        say("using profile '%s', but %s", chosen.profile.name, chosen.mismatch);
    if (measured.kind == DEVICE_NONE)
        error_set(&t->why_not, ACCSPLIT_DEVICE, "profile '%s' has no accelerator: %s",
                  chosen.profile.name, chosen.profile.no_device);
    else if (realpath(chosen.db.path, ledger->db))
        TEXT_SET(ledger->profile, "%s", chosen.profile.name);
    if (ledger->device.kind == DEVICE_AUTO)
        ledger->device = measured;
    return db_close(&chosen.db, error);
}

/* The command keeps off the pool's cores, and its OpenMP runtime sizes its team to what is left. */
static accsplit_status place_pool(struct ledger *ledger, accsplit_error *error)
{
    struct cores cores;
    int workers = ledger->device.number;
    accsplit_status status = cores_open(&cores, error);
    for (int i = 0; i < workers; i++)
        ledger->worker_cpus[i] = -1;
    if (!status && cores_count(&cores) > workers) {
        cores_take_for_pool(&cores, workers, 1, ledger->worker_cpus);
        cores_bind(&cores);
    } else if (!status) {
        say("pool:%d has no cores of its own here, so it will not be faster", workers);
    }
    cores_close(&cores);
    return status;
}

static accsplit_status prepare(struct task *t, accsplit_error *error)
{
    const struct request *request = t->request;
    char shim[PATH_MAX];
    char preload[2 * PATH_MAX];
    bool observes = flag_text(request, &flag_observe);
    double share = flag_number(request, &flag_force, 1e-6, 1, 0);
    struct device_name device = request_device(request);
    if ((flag_text(request, &flag_record) && !observes) ||
        (share > 0 && (observes || device.kind < DEVICE_CUDA)))
        usage_error(request,
                    "--record goes with --observe, and --force with a --device and no --observe");
    if (!installed_file("libaccsplit_blas.so", shim))
        return FAIL(error, ACCSPLIT_IO,
                    "this accsplit was built without its BLAS shim; build with -DACCSPLIT_SHIM=ON");
    if (strpbrk(shim, " :"))
        return FAIL(
            error, ACCSPLIT_IO,
            "LD_PRELOAD cannot hold %s; install accsplit under a path without spaces or colons",
            shim);
    TRY(open_ledger(t, error));
    t->ledger->device = device;
    t->ledger->forced_share = share;
    if (observes)
        TRY(start_record(t, error));
    else if (device.kind == DEVICE_NONE)
        error_set(&t->why_not, ACCSPLIT_DEVICE, "--device none was given");
    else if (share == 0)
        TRY(choose_profile(t, error));
    if (t->ledger->device.kind == DEVICE_POOL && !t->why_not.status)
        TRY(place_pool(t->ledger, error));
    const char *others = environment("LD_PRELOAD");
    TEXT_SET(preload, "%s%s%s", others ? others : "", others ? ":" : "", shim);
    return setenv("LD_PRELOAD", preload, 1) || setenv(LEDGER_VARIABLE, t->ledger_path, 1)
               ? FAIL_NO_MEMORY(error)
               : ACCSPLIT_OK;
}

static void say_obstacles(const struct task *t, double calls, double offloaded)
{
    struct ledger *ledger = t->ledger;
    for (enum obstacle obstacle = NO_MODEL; obstacle < OBSTACLES; obstacle++)
        if (ledger->met[obstacle])
            say("%s: %.1000s",
                offloaded > 0 ? "some calls stayed on the host" : "nothing was offloaded",
                ledger->messages[obstacle]);
    if (offloaded > 0 || ledger->met[NO_MODEL] || ledger->met[DEVICE_FULL] ||
        ledger->met[DEVICE_FAILED])
        return;
    const char *why = "no call was predicted to be faster with the accelerator";
    if (calls == 0)
        why = "no GEMM call was seen; the program must use a shared BLAS with 32-bit integers, on "
              "this node";
    else if (t->why_not.status)
        why = t->why_not.message;
    else if (ledger->met[START_UP_NOT_REPAID])
        why = "the predicted savings never covered the cost of starting the accelerator";
    say("nothing was offloaded: %s", why);
}

static void summarise(const struct task *t)
{
    double calls[PLACES] = {0};
    double flops[2] = {0};
    double seconds[2] = {0};
    for (const struct ledger_row *row = t->ledger->rows; row < t->ledger->rows + LEDGER_ROWS;
         row++) {
        for (int place = 0; place < PLACES; place++)
            calls[place] += (double)row->calls[place];
        for (int side = ON_HOST; side <= ON_ACC; side++) {
            flops[side] += (double)row->flops[side];
            seconds[side] += 1e-9 * (double)row->nanoseconds[side];
        }
    }
    const char *names[] = {"host", t->ledger->device.kind == DEVICE_POOL ? "pool" : "accelerator"};
    for (int side = ON_HOST; side <= ON_ACC; side++)
        say("%s: %.0f GEMM calls and %.0f split ones, %.4g Gflop, %.4g s", names[side], calls[side],
            calls[SPLIT], 1e-9 * flops[side], seconds[side]);
    say_obstacles(t, calls[ON_HOST] + calls[ON_ACC] + calls[SPLIT], calls[ON_ACC] + calls[SPLIT]);
}

static accsplit_status run(const struct request *request, accsplit_error *error)
{
    struct task task = {.request = request};
    int exit_status = EXIT_FAILED;
    accsplit_status status = prepare(&task, error);
    if (!status)
        status = child_run(request->arguments, false, &exit_status, error);
    if (*task.ledger_path)
        unlink(task.ledger_path);
    if (status)
        say("%s", error->message);
    else
        summarise(&task);
    exit(exit_status);
}

const struct command command_run = {
    .name = "run",
    .arguments = "[--] COMMAND...",
    .summary = "Run an unmodified program, offloading the GEMM calls that pay",
    .details =
        "It preloads a shim in front of the program's BLAS, and ends with a summary on standard "
        "error. The exit status is the command's. On several nodes, put it after mpirun or srun.",
    .flags = {&flag_db, &flag_profile, &flag_device, &flag_threads, &flag_observe, &flag_record,
              &flag_force},
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .options_come_first = true,
    .run = run};
