/* accsplit doctor: what would spoil a calibration or a run, and the cure. */
#include "evaluate/checkup/checkup.h"
#include "tools/cli/describe.h"
#include "tools/cli/preloading.h"
#include "tools/commands/commands.h"

static const struct flag flag_strict = {"strict", NULL, "Exit with 1 if there is a problem", 0};

static const char *const health_names[] = {"ok", "note", "problem"};

static void print_words(const struct checkup *checkup)
{
    for (const struct finding *f = checkup->findings; f < checkup->findings + checkup->count; f++) {
        describe_line(health_names[f->health], "%s: %s", f->check, f->text);
        if (*f->cure)
            describe_line("", "cure: %s", f->cure);
    }
}

static accsplit_status print_rows(const struct checkup *checkup, enum format format,
                                  accsplit_error *error)
{
    struct table_writer table;
    table_begin(&table, stdout, format, "check,status,finding,cure");
    for (const struct finding *f = checkup->findings; f < checkup->findings + checkup->count; f++) {
        write_text(&table, f->check);
        write_text(&table, health_names[f->health]);
        write_text(&table, f->text);
        write_text(&table, f->cure);
    }
    return table_end(&table, error);
}

static accsplit_status examine(const struct request *request, struct placement *place,
                               struct checkup *checkup, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    struct device_name device = request_device(request);
    /* A GPU that does not open is a finding, not a failure. */
    bool needs_gpu = device_traits_of(device).is_gpu;
    struct device_name tolerant = {needs_gpu ? DEVICE_AUTO : device.kind, device.number};
    TRY(placement_open(place, error));
    TRY(placement_apply(place, tolerant, selection.threads, error));
    if (device.kind != DEVICE_NONE)
        checkup_gpu(checkup, place, 1);
    if (needs_gpu && !place->device)
        checkup->findings[0].health = HEALTH_PROBLEM;
    checkup_host(checkup, place, 1);
    checkup_profile(checkup, place, &selection);
    fronts_try(&selection, checkup);
    return ACCSPLIT_OK;
}

static accsplit_status do_doctor(const struct request *request, accsplit_error *error)
{
    enum format format = request_format(request);
    struct placement place = {0};
    struct checkup checkup = {0};
    accsplit_status status = examine(request, &place, &checkup, error);
    placement_close(&place);
    TRY(status);
    if (format == FORMAT_TABLE)
        print_words(&checkup);
    else
        TRY(print_rows(&checkup, format, error));
    int problems = 0;
    for (int i = 0; i < checkup.count; i++)
        problems += checkup.findings[i].health == HEALTH_PROBLEM;
    if (problems && flag_text(request, &flag_strict))
        return FAIL(error, ACCSPLIT_INVALID, "found %d problem%s", problems,
                    problems == 1 ? "" : "s");
    return ACCSPLIT_OK;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "Say what would spoil a calibration or a run, and the cure",
    .details = "It checks the GPU and its driver, the BLAS, the threads and the profile, and it "
               "tries the adapters of 'accsplit run'. Run it where the job runs, with the job's "
               "variables.",
    .flags = {PROFILE_FLAGS, &flag_format, &flag_strict},
    .run = do_doctor};
