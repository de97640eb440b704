/* `accsplit run --compare`: timing a program with and without the adapters, in turns. */
#include "tools/cli/run_comparison.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/run/ledger.h"
#include "base/clock.h"
#include "base/error.h"
#include "evaluate/turns/turns.h"
#include "formats/message.h"
#include "tools/cli/child.h"

enum { WITHOUT, WITH, WAYS };

/* The list is copied, but not its strings, which setenv never frees. */
static accsplit_status note_inheritance(struct inheritance *way, accsplit_error *error)
{
    size_t count = 0;
    while (environ[count])
        count++;
    way->variables = (char **)calloc(count + 1, sizeof *environ);
    if (!way->variables)
        return FAIL_NO_MEMORY(error);
    memcpy((void *)way->variables, (const void *)environ, count * sizeof *environ);
    sched_getaffinity(0, sizeof way->cpus, &way->cpus);
    return ACCSPLIT_OK;
}

/* Batch systems leave a pipe open that nothing writes to, so one that is silent is not awaited. */
static bool is_piped_input(void)
{
    struct stat facts;
    return fstat(STDIN_FILENO, &facts) == 0 && S_ISFIFO(facts.st_mode) &&
           poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 500) > 0;
}

static accsplit_status keep_piped_input(accsplit_error *error)
{
    char buffer[1 << 16];
    int copy = memfd_create("accsplit-input", MFD_CLOEXEC);
    ssize_t bytes = copy < 0 ? -1 : 1;
    while (bytes > 0 && (bytes = read(STDIN_FILENO, buffer, sizeof buffer)) > 0)
        bytes = write(copy, buffer, (size_t)bytes) == bytes ? bytes : -1;
    if (bytes < 0 || lseek(copy, 0, SEEK_SET) < 0 || dup2(copy, STDIN_FILENO) < 0)
        return FAIL(error, ACCSPLIT_IO, "cannot keep standard input for each run: %s",
                    strerror(errno));
    close(copy);
    return ACCSPLIT_OK;
}

accsplit_status run_comparison_open(struct run_comparison *comparison, accsplit_error *error)
{
    if (is_piped_input())
        TRY(keep_piped_input(error));
    comparison->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    /* Adapters that are linked, or on through `accsplit env`, then pass every call on. */
    if (setenv(LEDGER_VARIABLE, "none", 1) != 0)
        return FAIL_NO_MEMORY(error);
    return note_inheritance(&comparison->ways[WITHOUT], error);
}

struct timed_runs {
    const struct run_comparison *comparison;
    char *const *arguments;
    int exit_status;
    double seconds[WAYS][TURNS_MOST_ROUNDS];
};

static accsplit_status time_run(void *context, int way, int round, accsplit_error *error)
{
    struct timed_runs *runs = context;
    const struct inheritance *given = &runs->comparison->ways[way];
    char **own_variables = environ;
    if (runs->comparison->input_start >= 0)
        lseek(STDIN_FILENO, runs->comparison->input_start, SEEK_SET);
    sched_setaffinity(0, sizeof given->cpus, &given->cpus);
    environ = given->variables;
    double start = clock_seconds();
    accsplit_status status = child_run(runs->arguments, true, &runs->exit_status, error);
    runs->seconds[way][round] = clock_seconds() - start;
    environ = own_variables;
    if (!status && runs->exit_status)
        return FAIL(error, ACCSPLIT_IO,
                    "nothing is compared, because the program exited with %d in round %d, %s "
                    "accsplit",
                    runs->exit_status, round + 1, way == WITH ? "with" : "without");
    return status;
}

static void print_ratio(const struct timed_runs *runs, int rounds)
{
    struct median_interval ratio = turns_ratio(runs->seconds[WITHOUT], runs->seconds[WITH], rounds);
    print_notice("the program took %.3g s with accsplit and %.3g s without, in the median of %d "
                 "rounds",
                 turns_median(runs->seconds[WITH], rounds).median,
                 turns_median(runs->seconds[WITHOUT], rounds).median, rounds);
    print_notice("it ran %.2f times as fast with accsplit (%.2f to %.2f, at %.0f%% confidence)%s",
                 ratio.median, ratio.low, ratio.high, 100 * ratio.confidence,
                 ratio.low <= 1 && ratio.high >= 1 ? ", which shows no difference" : "");
}

accsplit_status run_comparison_measure(struct run_comparison *comparison, char *const *arguments,
                                       int rounds, int *exit_status, accsplit_error *error)
{
    struct timed_runs runs = {.comparison = comparison, .arguments = arguments};
    TRY(note_inheritance(&comparison->ways[WITH], error));
    print_notice("timing %d more runs, with and without accsplit in turns; their standard output "
                 "is dropped",
                 WAYS * rounds);
    accsplit_status status = turns_take(WAYS, rounds, time_run, &runs, error);
    *exit_status = runs.exit_status;
    if (!status)
        print_ratio(&runs, rounds);
    return status;
}

void run_comparison_close(struct run_comparison *comparison)
{
    for (int way = 0; way < WAYS; way++)
        free((void *)comparison->ways[way].variables);
}
