/* What a calibration shows as it goes. */
#include "tools/cli/calibration_output.h"

#include <unistd.h>

#include "base/error.h"
#include "evaluate/checkup/checkup.h"
#include "formats/message.h"
#include "tools/cli/describe.h"
#include "tools/cli/files.h"
#include "tools/cli/sample_table.h"

static volatile sig_atomic_t interrupted;

static void note_interruption(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

/* Until there is something to store, a signal may end the process. A second one is caught too:
 * launchers send one to the process and another to its group. */
static void show_measuring(void *bar, bool begins, int rank)
{
    if (!begins) {
        progress_end(bar);
        return;
    }
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    progress_begin(bar, rank > 0);
}

static void warn_of_findings(const struct placement *place, int ranks, int ranks_per_device,
                             bool checks_device)
{
    struct checkup checkup = {0};
    if (checks_device)
        checkup_gpu(&checkup, place, ranks_per_device);
    checkup_host(&checkup, place, ranks);
    for (const struct finding *f = checkup.findings; f < checkup.findings + checkup.count; f++)
        if (f->health == HEALTH_PROBLEM)
            print_notice("warning: %s. Cure: %s", f->text, f->cure);
}

static accsplit_status show_stored(const char *path, const struct publication *publication,
                                   accsplit_error *error)
{
    TRY(describe_published(path, publication, error));
    fflush(stdout); /* within this rank's turn */
    return ACCSPLIT_OK;
}

/* What took a whole budget to measure is not thrown away because its file cannot be written. */
static void rescue(const struct samples *samples)
{
    char path[PATH_MAX];
    int descriptor;
    FILE *file =
        temporary_file("samples", ".csv", path, &descriptor, NULL) ? NULL : fdopen(descriptor, "w");
    if (file && !print_samples(file, FORMAT_CSV, samples, NULL))
        print_notice("the samples are saved in %s; 'accsplit import' makes a profile of them",
                     path);
    else if (file)
        unlink(path);
    if (file)
        fclose(file);
}

void calibration_output_attach(struct calibration_run *run, struct progress_bar *bar)
{
    run->listener = (struct calibration_listener){.tell = print_notice,
                                                  .on_wait = print_waiting,
                                                  .progress = progress_begin(bar, false),
                                                  .placed = warn_of_findings,
                                                  .measuring = show_measuring,
                                                  .stored = show_stored,
                                                  .unstored = rescue};
    run->stop = &interrupted;
}
