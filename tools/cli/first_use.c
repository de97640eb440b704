/* The short calibration that `accsplit run` makes where it finds no profile. */
#include "tools/cli/first_use.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/local_device.h"
#include "base/quota.h"
#include "calibrate/calibration_run.h"
#include "db/locate.h"
#include "tools/cli/common.h"

/* Beyond its budget, a calibration may take this long to start a GPU and to store. */
enum { PATIENCE_SECONDS = 60 };

struct first_use {
    accsplit_selection selection;
    struct device_name device;
    struct node node;
    int threads;
    double seconds;
    char why[MODEL_TEXT];
};

static double read_seconds(const struct request *request)
{
    const char *text = environment("ACCSPLIT_FIRST_USE_SECONDS");
    double seconds = 5;
    if (text && !(text_to_double(text, &seconds) && seconds >= 0 && seconds <= 3600))
        usage_error(request, "ACCSPLIT_FIRST_USE_SECONDS takes a number from 0 to 3600, not '%s'",
                    text);
    return seconds;
}

/* Those that the program will have, as far as they can be timed together. */
static int threads_to_time(const struct first_use *use)
{
    cpu_set_t allowed;
    int workers = placement_workers(use->device);
    int cpus = sched_getaffinity(0, sizeof allowed, &allowed) ? MOST_THREADS : CPU_COUNT(&allowed);
    int wanted = use->selection.threads ? use->selection.threads : use->node.threads;
    double usable = smaller(cpus, ceil(quota_cpus(node_root()))) - workers;
    return (int)larger(smaller(wanted, usable), 1);
}

static bool is_needed(struct first_use *use)
{
    struct chosen chosen;
    accsplit_error error;
    accsplit_status status = profile_choose(&use->selection, &use->node, &chosen, &error);
    TEXT_SET(use->why, "there is no profile of this node");
    if (status)
        return status == ACCSPLIT_NO_PROFILE;
    db_close(&chosen.db, NULL);
    const struct profile *profile = &chosen.profile;
    bool lacks_threads = profile->threads < use->threads && !strstr(profile->blas, AT_BLAS_LIMIT);
    bool lacks_gpu = use->device.kind != DEVICE_NONE && visible_gpus() > 0 &&
                     strcmp(profile->no_device, NO_DEVICE_ASKED) == 0;
    TEXT_SET(use->why, "the provisional profile %s",
             lacks_threads ? "is for fewer threads" : "has no GPU");
    return profile_is_provisional(profile) && (lacks_threads || lacks_gpu);
}

static accsplit_status tell_stored(const char *path, const struct publication *publication,
                                   accsplit_error *error)
{
    (void)error;
    print_notice("stored the provisional profile '%s' in %s; 'accsplit calibrate' makes a better "
                 "one, which then takes its place",
                 publication->profile.name, path);
    return ACCSPLIT_OK;
}

static accsplit_status calibrate_briefly(const struct first_use *use, struct calibration_run *run,
                                         accsplit_error *error)
{
    /* OpenBLAS maps buffers for each CPU and each caller, and waits for ever if it cannot. */
    const double bytes_each = 256 << 20;
    struct edit trial;
    if (quota_address_bytes() < bytes_each * (use->node.hardware_threads + use->threads + 2))
        return FAIL(error, ACCSPLIT_NO_MEMORY,
                    "the limit on virtual memory leaves no room to calibrate; run 'accsplit "
                    "calibrate' once without it");
    TRY(calibration_run_open(run, error));
    edit_begin(&trial, run->path, print_waiting);
    TRY(edit_discard(&trial, error));
    print_notice("%s, so calibrating for about %g s first", use->why, use->seconds);
    run->deadline = clock_seconds() + use->seconds;
    return calibration_run_make_profiles(run, error);
}

/* In a child, since it loads a BLAS and binds threads, and the program must inherit neither. */
static _Noreturn void be_calibration(const struct first_use *use)
{
    struct calibration_run run = {.targets = {.devices = {use->device},
                                              .threads = {use->threads},
                                              .device_count = 1,
                                              .thread_count = 1},
                                  .db = use->selection.db,
                                  .is_alone = true,
                                  .is_provisional = true,
                                  .listener = {.on_wait = print_waiting, .stored = tell_stored}};
    accsplit_error error;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm((unsigned)use->seconds + PATIENCE_SECONDS);
    if (calibrate_briefly(use, &run, &error))
        print_notice("%s, and the program runs all the same: %s", use->why, error.message);
    calibration_run_close(&run);
    _exit(EXIT_DONE);
}

static void calibrate_in_child(const struct first_use *use)
{
    int ending = 0;
    pid_t child = fork();
    if (child == 0)
        be_calibration(use);
    if (child > 0 && waitpid(child, &ending, 0) == child && WIFSIGNALED(ending))
        print_notice("the calibration ended early (%s), and the program runs all the same",
                     strsignal(WTERMSIG(ending)));
}

/* An abstract socket's name is the lock. It is the node's alone, needs no file system, and goes
 * with its holder. Returns whether another process had it first. */
static bool wait_for_lock(const struct first_use *use, int lock)
{
    char path[PATH_MAX] = "";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    locate_file(use->selection.db, path, NULL, NULL);
    text_format(address.sun_path + 1, sizeof address.sun_path - 1, "accsplit-first-use-%u-%llx",
                getuid(), (unsigned long long)checksum(path, strlen(path)));
    double deadline = clock_seconds() + use->seconds + PATIENCE_SECONDS;
    bool has_waited = false;
    while (bind(lock, (const struct sockaddr *)&address, sizeof address) != 0 &&
           errno == EADDRINUSE && clock_seconds() < deadline) {
        has_waited = true;
        usleep(100000);
    }
    return has_waited;
}

void first_use_calibrate(const struct request *request)
{
    struct first_use use = {.selection = request_selection(request),
                            .device = request_device(request),
                            .seconds = read_seconds(request)};
    if (use.seconds == 0 || profile_name_asked(use.selection.profile))
        return;
    node_identify(node_root(), &use.node);
    use.threads = threads_to_time(&use);
    if (!is_needed(&use))
        return;
    int lock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    /* Those that waited do not try in their turn: what failed once would fail for each. */
    if (!wait_for_lock(&use, lock) && is_needed(&use))
        calibrate_in_child(&use);
    if (lock >= 0)
        close(lock);
}
