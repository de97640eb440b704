/* accsplit run: runs an unmodified program, with accsplit's adapters in front of its libraries. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "adapters/run/owner.h"
#include "base/clock.h"
#include "base/launch.h"
#include "base/local_device.h"
#include "calibrate/node/cores.h"
#include "evaluate/turns/turns.h"
#include "tools/cli/child.h"
#include "tools/cli/first_use.h"
#include "tools/cli/preloading.h"
#include "tools/cli/run_comparison.h"
#include "tools/cli/run_summary.h"
#include "tools/commands/commands.h"

static const struct flag flag_compare = {
    "compare", NULL,
    "Measure the gain. The program runs several times: once as usual, and then once with and once "
    "without accsplit in each round",
    0};
static const struct flag flag_rounds = {"rounds", "N", "The rounds of --compare (default: 5)", 0};
static const struct flag flag_observe = {
    "observe", NULL,
    "Take nothing over, record each GEMM's shape and time, and predict what the profile's node "
    "would save",
    0};
static const struct flag flag_record = {
    "record", "FILE", "The CSV that --observe adds to (default: accsplit-observed.csv)", 0};
static const struct flag flag_force = {
    "force", "SHARE", "Offload this share of all work, whatever the model says", 0};

struct task {
    const struct request *request;
    struct ledger *ledger;
    struct device_name device;
    struct profile profile;
    int rounds; /* 0 without --compare */
    struct run_comparison comparison;
};

static void read_flags(struct task *t, struct run_settings *settings)
{
    const struct request *request = t->request;
    bool compares = flag_text(request, &flag_compare);
    struct launch launch;
    request_run_settings(request, settings);
    t->device = request_device(request);
    t->rounds = flag_int(request, &flag_rounds, 2, TURNS_MOST_ROUNDS, compares ? 5 : 0);
    settings->observe = flag_text(request, &flag_observe);
    settings->force = flag_number(request, &flag_force, 1e-6, 1, 0);
    if ((flag_text(request, &flag_record) && !settings->observe) ||
        (settings->force > 0 && (settings->observe || !device_traits_of(t->device).lanes)))
        usage_error(request,
                    "--record goes with --observe, and --force with a --device and no --observe");
    if (t->rounds && (!compares || settings->observe))
        usage_error(request, "--rounds goes with --compare, and that not with --observe");
    if (compares && !launch_find(&launch, NULL) && launch.ranks > 1)
        usage_error(request, "a rank cannot be run again by itself; put 'accsplit run --compare' "
                             "before the launcher");
}

static accsplit_status check_record(FILE *file, const char *path, accsplit_error *error)
{
    char header[256] = "";
    char first[sizeof header] = "";
    FILE *text = fmemopen(header, sizeof header, "w");
    if (!text)
        return FAIL_NO_MEMORY(error);
    accsplit_record_header(text, NULL);
    fclose(text);
    rewind(file);
    if (!fgets(first, sizeof first, file) || strcmp(first, header) != 0)
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s has other columns than --observe writes; give --record a new file", path);
    if (fseek(file, -1, SEEK_END) != 0 || fgetc(file) != '\n')
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s ends in the middle of a line; mend that, or give --record a new file",
                    path);
    return ACCSPLIT_OK;
}

static accsplit_status start_record(struct task *t, accsplit_error *error)
{
    const char *asked = flag_text(t->request, &flag_record);
    const char *path = asked ? asked : "accsplit-observed.csv";
    struct stat facts;
    FILE *file = fopen(path, "a+e");
    if (!file)
        return FAIL(error, ACCSPLIT_IO, "cannot write %s: %s", path, strerror(errno));
    bool has_lines = fstat(fileno(file), &facts) == 0 && facts.st_size > 0;
    accsplit_status status =
        has_lines ? check_record(file, path, error) : accsplit_record_header(file, error);
    if ((fclose(file) != 0 || !realpath(path, t->ledger->record)) && !status)
        return FAIL(error, ACCSPLIT_IO, "cannot write %s: %s", path, strerror(errno));
    return status;
}

/* A pool is known by its workers, but a GPU's number is the rank's and not the profile's. */
static void follow_profile(struct task *t, const struct profile *profile)
{
    struct device_name measured = device_name_of_gpu(0);
    device_name_parse(profile->device, &measured, NULL);
    t->profile = *profile;
    if (t->device.kind != DEVICE_AUTO)
        return;
    t->device = measured;
    if (!device_traits_of(measured).is_gpu)
        TEXT_SET(t->ledger->settings.device, "%s", profile->device);
}

/* Without a profile the command still runs, and the summary says why nothing was taken. */
static accsplit_status choose_profile(struct task *t, accsplit_error *error)
{
    accsplit_selection selection = request_selection(t->request);
    struct ledger *ledger = t->ledger;
    bool decides = !ledger->settings.observe && ledger->settings.force == 0;
    struct node node;
    struct chosen chosen;
    accsplit_error absent;
    node_identify(node_root(), &node);
    accsplit_status status = profile_choose(&selection, &node, &chosen, &absent);
    if (status) {
        TEXT_SET(ledger->no_profile, "%s", absent.message);
        return status != ACCSPLIT_NO_PROFILE && decides ? FAIL(error, status, "%s", absent.message)
                                                        : ACCSPLIT_OK;
    }
    if (*chosen.mismatch && decides && t->device.kind != DEVICE_NONE &&
        !profile_is_provisional(&chosen.profile))
        print_notice("using profile '%s', but %s", chosen.profile.name, chosen.mismatch);
    if (realpath(chosen.db.path, ledger->db))
        TEXT_SET(ledger->profile, "%s", chosen.profile.name);
    follow_profile(t, &chosen.profile);
    return db_close(&chosen.db, error);
}

/* The command keeps off the pool's cores, and its OpenMP runtime sizes its team to what is left. */
static accsplit_status place_pool(struct ledger *ledger, int workers, accsplit_error *error)
{
    struct cores cores;
    cpu_set_t left;
    CPU_ZERO(&left);
    accsplit_status status = cores_open(&cores, error);
    if (!status && cores_count(&cores) > workers && workers <= LEDGER_MOST_WORKERS) {
        cores_take_for_pool(&cores, workers, 1, ledger->pool_cpus);
        ledger->pool_workers = workers;
        for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (hwloc_bitmap_isset(cores.allowed, cpu))
                CPU_SET(cpu, &left);
    } else if (!status) {
        print_notice("pool:%d has no cores of its own here, so it will not be faster", workers);
    }
    cores_close(&cores);
    if (ledger->pool_workers && sched_setaffinity(0, sizeof left, &left) != 0)
        return FAIL(error, ACCSPLIT_IO, "cannot keep the command off the pool's cores: %s",
                    strerror(errno));
    return status;
}

static accsplit_status prepare(struct task *t, accsplit_error *error)
{
    struct run_settings settings = {.under_run = true};
    struct fronts fronts;
    read_flags(t, &settings);
    TRY(request_fronts(t->request, &fronts, error));
    if (!settings.observe && settings.force == 0)
        first_use_calibrate(t->request);
    if (t->rounds)
        TRY(run_comparison_open(&t->comparison, error));
    TRY(ledger_create(&t->ledger, error));
    struct ledger *ledger = t->ledger;
    ledger->settings = settings;
    memcpy(ledger->enabled, fronts.has, sizeof fronts.has);
    TRY(fronts_preload(&fronts, error));
    if (ledger->settings.observe && ledger->enabled[ADAPTER_GEMM])
        TRY(start_record(t, error));
    TRY(choose_profile(t, error));
    ledger->has_pool = device_traits_of(t->device).takes_cpus;
    ledger->is_host_only = t->device.kind == DEVICE_NONE;
    if (ledger->settings.observe || (*ledger->no_profile && ledger->settings.force == 0))
        return ACCSPLIT_OK;
    if (device_traits_of(t->device).is_gpu)
        local_device_claim_instance();
    return ledger->has_pool ? place_pool(ledger, t->device.number, error) : ACCSPLIT_OK;
}

static accsplit_status run_program(struct task *t, int *exit_status, accsplit_error *error)
{
    TRY(prepare(t, error));
    double start = clock_seconds();
    TRY(child_run(t->request->arguments, false, exit_status, error));
    run_summary_print(t->ledger, &t->profile, clock_seconds() - start);
    if (*t->ledger->record)
        print_notice("the GEMM calls are in %s", t->ledger->record);
    if (!t->rounds)
        return ACCSPLIT_OK;
    if (*exit_status)
        return FAIL(error, ACCSPLIT_IO, "nothing is compared, because the program exited with %d",
                    *exit_status);
    return run_comparison_measure(&t->comparison, t->request->arguments, t->rounds, exit_status,
                                  error);
}

static accsplit_status do_run(const struct request *request, accsplit_error *error)
{
    struct task task = {.request = request};
    int exit_status = EXIT_FAILED;
    accsplit_status status = run_program(&task, &exit_status, error);
    if (status)
        print_notice("%s", error->message);
    run_comparison_close(&task.comparison);
    exit(status && !exit_status ? EXIT_FAILED : exit_status);
}

const struct command command_run = {
    .name = "run",
    .arguments = "[--] COMMAND...",
    .summary = "Run an unmodified program, taking over the solver's work where that pays",
    .details = "It preloads adapters in front of the program's CHOLMOD, UMFPACK, SuperLU_DIST and "
               "BLAS, and ends with a summary on standard error. The exit status is the command's. "
               "Where there is no profile, it first calibrates for 5 seconds, or for "
               "$ACCSPLIT_FIRST_USE_SECONDS. On several nodes, put it after mpirun or srun.",
    .flags = {ADAPTER_FLAGS, &flag_compare, &flag_rounds, &flag_observe, &flag_record, &flag_force},
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .options_come_first = true,
    .run = do_run};
