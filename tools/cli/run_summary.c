/* What `accsplit run` says when the command has ended. */
#include "tools/cli/run_summary.h"

#include <math.h>

#include "adapters/run/owner.h"
#include "base/util.h"
#include "formats/message.h"

static const struct {
    const char *name, *unseen;
} adapters[ADAPTERS] = {
    [ADAPTER_GEMM] = {"GEMM", "no GEMM call was seen"},
    [ADAPTER_CHOLMOD] = {"CHOLMOD", "no supernodal CHOLMOD factorization"},
    [ADAPTER_SUPERLU] = {"SuperLU_DIST", "no SuperLU_DIST 3-D factorization"},
};

static const char *accelerator(const struct ledger *ledger)
{
    return ledger->has_pool ? "pool" : "accelerator";
}

static void print_where(const struct ledger *ledger, enum adapter adapter,
                        const struct ledger_totals *totals)
{
    const double *calls = totals->calls;
    const char *name = adapters[adapter].name;
    if (adapter == ADAPTER_GEMM) {
        print_message(
            "GEMM: %.0f %s on the host, %.0f on the %s and %.0f shared between them; %.4g Gflop on "
            "the host and %.4g on the %s",
            calls[ON_HOST], calls[ON_HOST] == 1 ? "call" : "calls", calls[ON_ACC],
            accelerator(ledger), calls[SPLIT], 1e-9 * totals->flops[ON_HOST],
            1e-9 * totals->flops[ON_ACC], accelerator(ledger));
    } else if (totals->all_calls > calls[PASSED_ON]) {
        print_message(
            "%s: %.0f %s on the host and %.0f with the %s; %.4g Gflop on the host and %.4g on "
            "the %s",
            name, calls[ON_HOST], calls[ON_HOST] == 1 ? "factorization" : "factorizations",
            calls[ON_ACC] + calls[SPLIT], accelerator(ledger), 1e-9 * totals->flops[ON_HOST],
            1e-9 * totals->flops[ON_ACC], accelerator(ledger));
    }
    if (calls[PASSED_ON] > 0)
        print_message("%s: %.0f %s passed on to the original", name, calls[PASSED_ON],
                      calls[PASSED_ON] == 1 ? "call was" : "calls were");
}

static void print_gain(const struct ledger *ledger, enum adapter adapter,
                       const struct ledger_totals *totals)
{
    char gain[LEDGER_TEXT] = "";
    double saved = totals->saved_seconds;
    bool is_priced = *ledger->profile && !ledger->sections[adapter].met[OBSTACLE_NO_MODEL];
    if (ledger->settings.observe && (is_priced || saved != 0))
        TEXT_SET(gain, "; with profile '%s', an estimated %.3g s would have been saved",
                 ledger->profile, saved);
    else if (saved != 0)
        TEXT_SET(gain, "; an estimated %.3g s %s", fabs(saved), saved > 0 ? "saved" : "lost");
    if (totals->reached_seconds > 0)
        print_message("%s: %.3g s reached%s", adapters[adapter].name, totals->reached_seconds,
                      gain);
}

static void print_obstacles(const struct ledger *ledger, enum adapter adapter,
                            const struct ledger_totals *totals, const char *why_not)
{
    const struct ledger_section *section = &ledger->sections[adapter];
    const char *name = adapters[adapter].name;
    bool offloaded = totals->calls[ON_ACC] + totals->calls[SPLIT] > 0;
    const char *outcome = offloaded               ? "some work stayed on the host"
                          : totals->all_calls > 0 ? "nothing was offloaded"
                                                  : "left alone";
    bool is_explained = offloaded;
    if (!offloaded && totals->all_calls > 0 && *why_not) {
        print_message("%s: %s: %s", name, outcome, why_not);
        is_explained = true;
    }
    for (int obstacle = OBSTACLE_DEVICE_FAILED; obstacle >= 0; obstacle--) {
        if (!section->met[obstacle] || (is_explained && obstacle < OBSTACLE_NO_MODEL))
            continue;
        print_message("%s: %s: %.1000s", name,
                      ledger->settings.observe && obstacle == OBSTACLE_NO_MODEL
                          ? "no saving was estimated"
                          : outcome,
                      section->messages[obstacle]);
        is_explained = true;
    }
    if (!is_explained && totals->all_calls > 0)
        print_message("%s: %s: no call was predicted to be faster with the %s", name, outcome,
                      accelerator(ledger));
    if (section->met[OBSTACLE_ADVICE])
        print_message("%s: %.1000s", name, section->messages[OBSTACLE_ADVICE]);
}

static void print_nothing_seen(const struct ledger *ledger)
{
    char unseen[LEDGER_TEXT] = "";
    for (int adapter = 0; adapter < ADAPTERS; adapter++)
        if (ledger->enabled[adapter])
            TEXT_ADD(unseen, "%s%s%s", *unseen ? ", and " : "", adapters[adapter].unseen,
                     *unseen || adapter == ADAPTER_GEMM ? "" : " was seen");
    print_message("nothing was offloaded: %s%s", unseen,
                  ledger->was_loaded
                      ? ""
                      : ", because the command never loaded accsplit's adapters; it must be "
                        "linked dynamically, and not be set-user-ID");
}

void run_summary_print(const struct ledger *ledger, double wall_seconds, const char *why_not)
{
    struct ledger_totals totals[ADAPTERS];
    double calls = 0;
    double reached = 0;
    for (int adapter = 0; adapter < ADAPTERS; adapter++) {
        totals[adapter] = ledger_add_up(&ledger->sections[adapter]);
        calls += totals[adapter].all_calls;
        reached = smaller(reached + totals[adapter].reached_seconds, wall_seconds);
    }
    print_message("wall time %.3g s, of which accsplit reached %.3g s (%.0f%%)", wall_seconds,
                  reached, 100 * reached / wall_seconds);
    for (int adapter = ADAPTERS - 1; adapter >= 0; adapter--) {
        if (totals[adapter].all_calls > 0) {
            print_where(ledger, adapter, &totals[adapter]);
            print_gain(ledger, adapter, &totals[adapter]);
        }
        print_obstacles(ledger, adapter, &totals[adapter], why_not);
    }
    if (calls == 0)
        print_nothing_seen(ledger);
}
