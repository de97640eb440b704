/* accsplit run: runs an unmodified program, with accsplit's adapters in front of its libraries. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "adapters/run/owner.h"
#include "base/clock.h"
#include "base/installed.h"
#include "base/local_device.h"
#include "calibrate/node/cores.h"
#include "tools/cli/child.h"
#include "tools/cli/run_summary.h"
#include "tools/commands/commands.h"

#define ADAPTER_NAMES "gemm|cholmod|superlu|umfpack"

static const struct flag flag_only = {
    "only", "ADAPTER,...", "Use only these of cholmod, umfpack, superlu and gemm (default: all)",
    0};
static const struct flag flag_observe = {
    "observe", NULL,
    "Offload nothing, record each GEMM's shape and time, and say what the profile's node would "
    "have saved",
    0};
static const struct flag flag_record = {
    "record", "FILE", "The CSV that --observe adds to (default: accsplit-observed.csv)", 0};
static const struct flag flag_force = {
    "force", "SHARE", "Offload this share of all work, whatever the model says", 0};
static const struct flag flag_memory = {
    "device-memory", "GB",
    "The most that a process holds on the accelerator (default: its share of what is free)", 0};
static const struct flag flag_expected = {
    "factorizations", "N",
    "How many factorizations of each pattern to expect; more of them repay a more careful "
    "ordering (default: $ACCSPLIT_FACTORIZATIONS, else 1)",
    0};

/* The adapters' fronts, in the private folder. */
static const char *const libraries[ADAPTERS] = {
    [ADAPTER_GEMM] = "libaccsplit_preload_gemm.so",
    [ADAPTER_CHOLMOD] = "libaccsplit_preload_cholmod.so",
    [ADAPTER_SUPERLU] = "libaccsplit_preload_superlu.so",
    [ADAPTER_UMFPACK] = "libaccsplit_preload_umfpack.so",
};

struct task {
    const struct request *request;
    struct ledger *ledger;
    struct device_name device;
    struct profile profile;
};

static int request_factorizations(const struct request *request)
{
    enum { MOST = 1000000000 };
    const char *text = environment("ACCSPLIT_FACTORIZATIONS");
    double count = 0;
    if (text && !flag_text(request, &flag_expected) &&
        !(text_to_double(text, &count) && count >= 0 && count <= MOST))
        usage_error(request, "ACCSPLIT_FACTORIZATIONS takes a number from 0 to %d, not '%s'", MOST,
                    text);
    return flag_int(request, &flag_expected, 1, MOST, (int)count);
}

static void read_flags(struct task *t)
{
    const struct request *request = t->request;
    struct run_settings *settings = &t->ledger->settings;
    t->device = request_device(request);
    settings->observe = flag_text(request, &flag_observe);
    settings->force = flag_number(request, &flag_force, 1e-6, 1, 0);
    settings->threads = request_selection(request).threads;
    settings->device_bytes = (size_t)(1e9 * flag_number(request, &flag_memory, 1e-9, 1e6, 0));
    settings->factorizations = request_factorizations(request);
    settings->keep_ordering = request_keep_ordering(request);
    if (t->device.kind != DEVICE_AUTO)
        TEXT_SET(settings->device, "%s", flag_text(request, &flag_device));
    if ((flag_text(request, &flag_record) && !settings->observe) ||
        (settings->force > 0 && (settings->observe || t->device.kind < DEVICE_CUDA)))
        usage_error(request,
                    "--record goes with --observe, and --force with a --device and no --observe");

    const char *only = flag_text(request, &flag_only);
    for (int adapter = 0; adapter < ADAPTERS; adapter++)
        t->ledger->enabled[adapter] = !only;
    for (const char *word = only; word;) {
        size_t length = strcspn(word, ",");
        int adapter = choice_index(ADAPTER_NAMES, word, length);
        if (adapter < 0)
            usage_error(request, "--only takes cholmod, umfpack, superlu or gemm, not '%.*s'",
                        (int)length, word);
        t->ledger->enabled[adapter] = true;
        word = word[length] ? word + length + 1 : NULL;
    }
}

static accsplit_status join_variable(const char *name, const char *first, const char *second,
                                     accsplit_error *error)
{
    char *joined;
    if (asprintf(&joined, "%s%s%s", first ? first : "", first && second ? ":" : "",
                 second ? second : "") < 0)
        return FAIL_NO_MEMORY(error);
    int failed = setenv(name, joined, 1);
    free(joined);
    return failed ? FAIL_NO_MEMORY(error) : ACCSPLIT_OK;
}

static accsplit_status preload_adapters(struct task *t, accsplit_error *error)
{
    int loaded = 0;
    for (int adapter = 0; adapter < ADAPTERS; adapter++) {
        char found[PATH_MAX];
        char path[PATH_MAX];
        if (!t->ledger->enabled[adapter])
            continue;
        t->ledger->enabled[adapter] =
            installed_file(libraries[adapter], found) && realpath(found, path);
        if (!t->ledger->enabled[adapter] && flag_text(t->request, &flag_only))
            return FAIL(error, ACCSPLIT_IO, "this accsplit was built without %s; CMake says why",
                        basename(libraries[adapter]));
        if (!t->ledger->enabled[adapter])
            continue;
        if (strpbrk(path, " :"))
            return FAIL(
                error, ACCSPLIT_IO,
                "LD_PRELOAD cannot hold %s; install accsplit under a path without spaces or colons",
                path);
        TRY(join_variable("LD_PRELOAD", environment("LD_PRELOAD"), path, error));
        loaded++;
    }
    if (!loaded)
        return FAIL(error, ACCSPLIT_IO,
                    "this accsplit was built without its BLAS shim; build with -DACCSPLIT_SHIM=ON");
    /* AddressSanitizer will not start behind another library, lest that define malloc. */
    return join_variable("ASAN_OPTIONS", "verify_asan_link_order=0", environment("ASAN_OPTIONS"),
                         error);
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
    struct device_name measured = {DEVICE_CUDA, 0};
    device_name_parse(profile->device, &measured, NULL);
    t->profile = *profile;
    if (t->device.kind != DEVICE_AUTO)
        return;
    t->device = measured;
    if (measured.kind != DEVICE_CUDA)
        TEXT_SET(t->ledger->settings.device, "%s", profile->device);
}

/* Without a profile the command still runs, and the summary says why nothing was offloaded. */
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
    if (*chosen.mismatch && decides)
        print_message("using profile '%s', but %s", chosen.profile.name, chosen.mismatch);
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
        print_message("pool:%d has no cores of its own here, so it will not be faster", workers);
    }
    cores_close(&cores);
    if (ledger->pool_workers && sched_setaffinity(0, sizeof left, &left) != 0)
        return FAIL(error, ACCSPLIT_IO, "cannot keep the command off the pool's cores: %s",
                    strerror(errno));
    return status;
}

static accsplit_status prepare(struct task *t, accsplit_error *error)
{
    TRY(ledger_create(&t->ledger, error));
    struct ledger *ledger = t->ledger;
    read_flags(t);
    TRY(preload_adapters(t, error));
    if (ledger->settings.observe && ledger->enabled[ADAPTER_GEMM])
        TRY(start_record(t, error));
    TRY(choose_profile(t, error));
    ledger->has_pool = t->device.kind == DEVICE_POOL;
    ledger->is_host_only = t->device.kind == DEVICE_NONE;
    if (ledger->settings.observe || (*ledger->no_profile && ledger->settings.force == 0))
        return ACCSPLIT_OK;
    if (t->device.kind == DEVICE_CUDA)
        local_device_claim_instance();
    return ledger->has_pool ? place_pool(ledger, t->device.number, error) : ACCSPLIT_OK;
}

static accsplit_status run(const struct request *request, accsplit_error *error)
{
    struct task task = {.request = request};
    int exit_status = EXIT_FAILED;
    accsplit_status status = prepare(&task, error);
    double start = clock_seconds();
    if (!status)
        status = child_run(request->arguments, false, &exit_status, error);
    if (status)
        print_message("%s", error->message);
    else
        run_summary_print(task.ledger, &task.profile, clock_seconds() - start);
    if (!status && *task.ledger->record)
        print_message("the GEMM calls are in %s", task.ledger->record);
    exit(exit_status);
}

const struct command command_run = {
    .name = "run",
    .arguments = "[--] COMMAND...",
    .summary = "Run an unmodified program, taking over the factorizations and GEMM calls that pay",
    .details = "It preloads adapters in front of the program's CHOLMOD, SuperLU_DIST and BLAS, and "
               "ends with a summary on standard error. The exit status is the command's. On "
               "several nodes, put it after mpirun or srun.",
    .flags = {&flag_db, &flag_profile, &flag_device, &flag_threads, &flag_memory, &flag_only,
              &flag_expected, &flag_keep_ordering, &flag_observe, &flag_record, &flag_force},
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .options_come_first = true,
    .run = run};
