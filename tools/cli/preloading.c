/* What `run`, `env` and `doctor` share: the adapters' options, and their fronts in LD_PRELOAD. */
#include "tools/cli/preloading.h"

#include <stdlib.h>

#include "adapters/run/owner.h"
#include "base/installed.h"
#include "evaluate/checkup/capture.h"

const struct flag flag_only = {
    "only", "ADAPTER,...", "Use only these of cholmod, umfpack, superlu and gemm (default: all)",
    0};
const struct flag flag_process_memory = {
    "device-memory", "GB",
    "The most that a process holds on the accelerator (default: its share of what is free)", 0};
const struct flag flag_expected = {
    "factorizations", "N",
    "How many factorizations of each pattern to expect; more of them repay a more careful "
    "ordering (default: $ACCSPLIT_FACTORIZATIONS, else 1)",
    0};

static const char *const adapter_words[ADAPTERS] = {[ADAPTER_GEMM] = "gemm",
                                                    [ADAPTER_CHOLMOD] = "cholmod",
                                                    [ADAPTER_SUPERLU] = "superlu",
                                                    [ADAPTER_UMFPACK] = "umfpack"};

static int expected_factorizations(const struct request *request)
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

void request_run_settings(const struct request *request, struct run_settings *settings)
{
    settings->threads = request_selection(request).threads;
    settings->device_bytes =
        (size_t)(1e9 * flag_number(request, &flag_process_memory, 1e-9, 1e6, 0));
    settings->factorizations = expected_factorizations(request);
    settings->keep_ordering = request_keep_ordering(request);
    if (request_device(request).kind != DEVICE_AUTO)
        TEXT_SET(settings->device, "%s", flag_text(request, &flag_device));
}

/* One that was not built is left out. */
static accsplit_status add_front(struct fronts *fronts, enum adapter adapter, accsplit_error *error)
{
    char name[64];
    char found[PATH_MAX];
    char path[PATH_MAX];
    TEXT_SET(name, "libaccsplit_preload_%s.so", adapter_words[adapter]);
    if (fronts->has[adapter] || !installed_file(name, found) || !realpath(found, path))
        return ACCSPLIT_OK;
    if (strpbrk(path, " :"))
        return FAIL(
            error, ACCSPLIT_IO,
            "LD_PRELOAD cannot hold %s; install accsplit under a path without spaces or colons",
            path);
    fronts->has[adapter] = true;
    TEXT_ADD(fronts->list, "%s%s", *fronts->list ? ":" : "", path);
    return ACCSPLIT_OK;
}

static enum adapter adapter_named(const struct request *request, const char *word, size_t length)
{
    for (int adapter = 0; adapter < ADAPTERS; adapter++)
        if (choice_index(adapter_words[adapter], word, length) == 0)
            return adapter;
    usage_error(request, "--only takes cholmod, umfpack, superlu or gemm, not '%.*s'", (int)length,
                word);
}

accsplit_status request_fronts(const struct request *request, struct fronts *fronts,
                               accsplit_error *error)
{
    const char *only = flag_text(request, &flag_only);
    *fronts = (struct fronts){0};
    for (int adapter = 0; adapter < ADAPTERS && !only; adapter++)
        TRY(add_front(fronts, adapter, error));
    for (const char *word = only; word;) {
        size_t length = strcspn(word, ",");
        enum adapter adapter = adapter_named(request, word, length);
        TRY(add_front(fronts, adapter, error));
        if (!fronts->has[adapter])
            return FAIL(error, ACCSPLIT_IO,
                        "this accsplit was built without the %s adapter; CMake says why",
                        adapter_words[adapter]);
        word = word[length] ? word + length + 1 : NULL;
    }
    return *fronts->list
               ? ACCSPLIT_OK
               : FAIL(error, ACCSPLIT_IO, "accsplit's adapters are missing; install it again");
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

accsplit_status fronts_preload(const struct fronts *fronts, accsplit_error *error)
{
    TRY(join_variable("LD_PRELOAD", environment("LD_PRELOAD"), fronts->list, error));
    return join_variable("ASAN_OPTIONS", PRELOAD_ASAN_OPTION, environment("ASAN_OPTIONS"), error);
}

static accsplit_status try_front(const struct fronts *front, const accsplit_selection *selection,
                                 accsplit_error *error)
{
    struct ledger *ledger;
    struct node node;
    struct chosen chosen;
    char *output;
    TRY(ledger_create(&ledger, error));
    ledger->is_trial = true;
    node_identify(node_root(), &node);
    if (!profile_choose(selection, &node, &chosen, NULL)) {
        TEXT_SET(ledger->db, "%s", chosen.db.path);
        TEXT_SET(ledger->profile, "%s", chosen.profile.name);
        db_close(&chosen.db, NULL);
    }
    unsetenv("LD_PRELOAD");
    TRY(fronts_preload(front, error));
    TRY(capture_output((const char *[]){"/proc/self/exe", "--version", NULL}, "", 30, &output,
                       error));
    free(output);
    if (!ledger->was_loaded)
        return FAIL(error, ACCSPLIT_IO, "the dynamic linker does not load %s, or it cannot read %s",
                    front->list, strchr(ledger->reference, '/'));
    const struct ledger_section *section = &ledger->sections[ADAPTER_GEMM];
    enum obstacle obstacle = *ledger->profile && section->met[OBSTACLE_NO_MODEL]
                                 ? OBSTACLE_NO_MODEL
                                 : OBSTACLE_UNSUPPORTED;
    return section->met[obstacle] ? FAIL(error, ACCSPLIT_IO, "%s", section->messages[obstacle])
                                  : ACCSPLIT_OK;
}

void fronts_try(const accsplit_selection *selection, struct checkup *checkup)
{
    char tried[64] = "";
    accsplit_error error;
    for (int adapter = 0; adapter < ADAPTERS; adapter++) {
        struct fronts front = {0};
        if (add_front(&front, adapter, &error) ||
            (front.has[adapter] && try_front(&front, selection, &error))) {
            checkup_add(checkup, "adapters", HEALTH_PROBLEM, "install accsplit again",
                        "the %s adapter fails: %s", adapter_words[adapter], error.message);
            return;
        }
        if (front.has[adapter])
            TEXT_ADD(tried, "%s%s", *tried ? ", " : "", adapter_words[adapter]);
    }
    if (*tried)
        checkup_add(checkup, "adapters", HEALTH_OK, "", "a program starts with each of %s", tried);
    else
        checkup_add(checkup, "adapters", HEALTH_PROBLEM, "install accsplit again",
                    "none was found");
}
