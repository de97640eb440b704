/* What `accsplit run` says when the command has ended: what was taken, and why the rest was not. */
#include "tools/cli/run_summary.h"

#include <string.h>

#include "adapters/run/other_solvers.h"
#include "adapters/run/owner.h"
#include "base/local_device.h"
#include "base/util.h"
#include "formats/message.h"

static const struct {
    const char *name;
    bool only_offloads; /* so without an accelerator, the program's library does all the work */
} adapters[ADAPTERS] = {
    [ADAPTER_GEMM] = {"GEMM", true},
    [ADAPTER_CHOLMOD] = {"CHOLMOD", false},
    [ADAPTER_SUPERLU] = {"SuperLU_DIST", true},
    [ADAPTER_UMFPACK] = {"UMFPACK", false},
};
static const enum adapter adapter_order[ADAPTERS] = {ADAPTER_CHOLMOD, ADAPTER_UMFPACK,
                                                     ADAPTER_SUPERLU, ADAPTER_GEMM};
static const enum stage stage_order[STAGES] = {STAGE_ANALYSIS, STAGE_FACTORIZATION, STAGE_SOLVE};

struct summary {
    const struct ledger *ledger;
    const struct profile *profile;
    const char *accelerator;
    struct ledger_totals totals[ADAPTERS][STAGES];
};

struct phrase {
    char text[64];
};

static struct phrase count_of(double count, enum adapter adapter, enum stage stage)
{
    static const char *const nouns[STAGES + 1][2] = {
        [STAGE_FACTORIZATION] = {"factorization", "factorizations"},
        [STAGE_ANALYSIS] = {"analysis", "analyses"},
        [STAGE_SOLVE] = {"solve", "solves"},
        [STAGES] = {"call", "calls"}};
    struct phrase phrase;
    TEXT_SET(phrase.text, "%.0f %s", count,
             nouns[adapter == ADAPTER_GEMM ? STAGES : stage][count != 1]);
    return phrase;
}

/* What stands before an item of a list. */
static const char *separator(int index, int count)
{
    return index == 0 ? "" : index == count - 1 ? " and " : ", ";
}

static double calls_run(const struct ledger_totals *totals)
{
    return totals->all_calls - totals->calls[PASSED_ON];
}

static double calls_offloaded(const struct ledger_totals *totals)
{
    return totals->calls[ON_ACC] + totals->calls[SPLIT];
}

static int stages_run(const struct summary *s, enum adapter adapter)
{
    int count = 0;
    for (int stage = 0; stage < STAGES; stage++)
        count += calls_run(&s->totals[adapter][stage]) > 0;
    return count;
}

static bool took_work(const struct summary *s, enum adapter adapter)
{
    if (s->ledger->settings.observe)
        return false;
    return adapters[adapter].only_offloads
               ? calls_offloaded(&s->totals[adapter][STAGE_FACTORIZATION]) > 0
               : stages_run(s, adapter) > 0;
}

/* ---- What ran ---- */

static void add_threads(const struct ledger *ledger, char line[LEDGER_TEXT])
{
    int fewest = ledger->fewest_threads;
    int most = ledger->most_threads;
    if (fewest != most)
        text_append(line, LEDGER_TEXT, ", on %d to %d threads", fewest, most);
    else if (most)
        text_append(line, LEDGER_TEXT, ", on %d thread%s", most, most == 1 ? "" : "s");
    if (ledger->has_limit)
        text_append(line, LEDGER_TEXT, " (the limit was %.200s)", ledger->limit);
}

static void print_stages(const struct summary *s, enum adapter adapter)
{
    char line[LEDGER_TEXT] = "";
    int listed = 0;
    for (int i = 0; i < STAGES; i++) {
        const struct ledger_totals *totals = &s->totals[adapter][stage_order[i]];
        if (calls_run(totals) > 0)
            TEXT_ADD(line, "%s%s in %.3g s", separator(listed++, stages_run(s, adapter)),
                     count_of(calls_run(totals), adapter, stage_order[i]).text,
                     totals->reached_seconds);
    }
    if (took_work(s, adapter) && !adapters[adapter].only_offloads)
        add_threads(s->ledger, line);
    print_notice("%s: %s %s", adapters[adapter].name, took_work(s, adapter) ? "took" : "timed",
                 line);
}

static void print_gemm_calls(const struct summary *s)
{
    const struct ledger_totals *totals = &s->totals[ADAPTER_GEMM][STAGE_FACTORIZATION];
    char line[LEDGER_TEXT] = "";
    if (calls_offloaded(totals) > 0)
        TEXT_ADD(line, ", %.0f on the %s and %.0f shared between them", totals->calls[ON_ACC],
                 s->accelerator, totals->calls[SPLIT]);
    if (totals->reached_seconds > 0)
        TEXT_ADD(line, ", in %.3g s", totals->reached_seconds);
    print_notice("GEMM: %s on the host%s",
                 count_of(totals->calls[ON_HOST], ADAPTER_GEMM, STAGE_FACTORIZATION).text, line);
}

static void print_run(const struct summary *s, enum adapter adapter)
{
    const struct ledger *ledger = s->ledger;
    const struct ledger_totals *totals = &s->totals[adapter][STAGE_FACTORIZATION];
    const char *name = adapters[adapter].name;
    if (adapter == ADAPTER_GEMM)
        print_gemm_calls(s);
    else
        print_stages(s, adapter);
    if (calls_offloaded(totals) > 0)
        print_notice("%s: %s %s the %s; %.4g Gflop on the host and %.4g on the %s", name,
                     count_of(calls_offloaded(totals), adapter, STAGE_FACTORIZATION).text,
                     ledger->settings.observe ? "would have used" : "used", s->accelerator,
                     1e-9 * totals->flops[ON_HOST], 1e-9 * totals->flops[ON_ACC], s->accelerator);
    if (!ledger->settings.observe || !*s->profile->name ||
        ledger->sections[adapter].met[OBSTACLE_NO_MODEL])
        return;
    double saved = 0;
    for (int stage = 0; stage < STAGES; stage++)
        saved += s->totals[adapter][stage].saved_seconds;
    print_notice("%s: the prediction for profile '%s' is a saving of %.3g s", name,
                 s->profile->name, saved);
}

static void print_share(const struct summary *s, double wall_seconds)
{
    double seconds = 0;
    for (int adapter = 0; adapter < ADAPTERS; adapter++)
        for (int stage = 0; stage < STAGES; stage++)
            seconds = smaller(seconds + s->totals[adapter][stage].reached_seconds, wall_seconds);
    if (seconds > 0)
        print_notice("that is %.3g s of the %.3g s that the program ran (%.0f%%)", seconds,
                     wall_seconds, 100 * seconds / wall_seconds);
}

/* ---- What did not ---- */

static void print_left(enum adapter adapter, enum stage stage, double count, const char *reason)
{
    if (count > 0)
        print_notice("%s: left %s to the original%s%.*s", adapters[adapter].name,
                     count_of(count, adapter, stage).text, *reason ? ": " : "", LEDGER_PHRASE,
                     reason);
}

/* True if some calls were left for a reason that only an obstacle gives. */
static bool print_declined(const struct summary *s, enum adapter adapter)
{
    bool lacks_reason = false;
    for (int i = 0; i < STAGES; i++) {
        enum stage stage = stage_order[i];
        const struct ledger_totals *totals = &s->totals[adapter][stage];
        const struct ledger_account *account = &s->ledger->sections[adapter].accounts[stage];
        double others = totals->calls[PASSED_ON];
        for (int reason = 0; reason < LEDGER_REASONS; reason++) {
            print_left(adapter, stage, totals->declined[reason], account->reasons[reason].text);
            others -= totals->declined[reason];
        }
        print_left(adapter, stage, others, "");
        lacks_reason |= others > 0;
    }
    return lacks_reason;
}

static bool left_accelerator_idle(const struct summary *s, enum adapter adapter)
{
    const struct ledger *ledger = s->ledger;
    const struct ledger_totals *totals = &s->totals[adapter][STAGE_FACTORIZATION];
    return !ledger->settings.observe && !ledger->is_host_only &&
           (*s->profile->name || ledger->settings.force > 0) && calls_run(totals) > 0 &&
           calls_offloaded(totals) == 0;
}

static void print_obstacles(const struct summary *s, enum adapter adapter)
{
    const struct ledger_section *section = &s->ledger->sections[adapter];
    const char *name = adapters[adapter].name;
    bool lacks_reason = print_declined(s, adapter);
    bool is_idle = left_accelerator_idle(s, adapter);
    char idle[64];
    TEXT_SET(idle, "the %s was not used: ", s->accelerator);
    for (int obstacle = OBSTACLE_ADVICE - 1; obstacle >= 0; obstacle--) {
        bool is_wanted = obstacle >= OBSTACLE_NO_MODEL || is_idle ||
                         (lacks_reason && obstacle == OBSTACLE_NO_GAIN);
        if (!section->met[obstacle] || !is_wanted)
            continue;
        print_notice("%s: %s%.1000s", name, is_idle && !lacks_reason ? idle : "",
                     section->messages[obstacle]);
        is_idle = lacks_reason = false;
    }
    if (is_idle)
        print_notice("%s: %sno call was predicted to be faster with it", name, idle);
    if (section->met[OBSTACLE_ADVICE])
        print_notice("%s: %.1000s", name, section->messages[OBSTACLE_ADVICE]);
}

static void print_solver_names(unsigned set, const char *before, const char *after)
{
    char names[LEDGER_TEXT] = "";
    int listed = 0;
    for (int i = 0; other_solvers[i].name; i++)
        if (set >> i & 1)
            TEXT_ADD(names, "%s%s", separator(listed++, __builtin_popcount(set)),
                     other_solvers[i].name);
    if (listed)
        print_notice("%s%s%s", before, names, after);
}

/* A program may link many solvers and call one. So those that were merely loaded are named only if
 * no other was seen at work. */
static void print_other_solvers(const struct summary *s)
{
    bool saw_solver = false;
    bool took_solver = false;
    for (int adapter = ADAPTER_GEMM + 1; adapter < ADAPTERS; adapter++) {
        took_solver |= stages_run(s, adapter) > 0;
        saw_solver |= s->totals[adapter][STAGE_FACTORIZATION].all_calls > 0;
    }
    unsigned loaded = s->ledger->solvers_loaded;
    unsigned at_work = s->ledger->solvers_at_work;
    unsigned with_remedy = 0;
    for (int i = 0; other_solvers[i].name; i++)
        with_remedy |= (unsigned)(other_solvers[i].remedy != NULL) << i;
    print_solver_names(at_work & ~with_remedy, "the program used ",
                       ", of which accsplit reaches only the GEMM calls");
    if (!saw_solver && !at_work)
        print_solver_names(loaded & ~with_remedy, "the program had loaded ",
                           ", for which accsplit has no adapter");
    for (int i = 0; other_solvers[i].name && !took_solver; i++)
        if ((loaded & with_remedy) >> i & 1)
            print_notice("%s: %s", other_solvers[i].name, other_solvers[i].remedy);
}

static void print_nothing_seen(const struct ledger *ledger)
{
    char names[LEDGER_TEXT] = "";
    for (int i = 0; i < ADAPTERS; i++)
        if (ledger->enabled[adapter_order[i]])
            TEXT_ADD(names, "%s%s", *names ? ", " : "", adapters[adapter_order[i]].name);
    if (ledger->was_loaded)
        print_notice("nothing was taken: no call reached an adapter (%s)", names);
    else
        print_notice("nothing was taken: the program never loaded accsplit's adapters; it must "
                     "be linked dynamically, and not be set-user-ID");
}

/* Where the profile does not describe what the program met. */
static void print_mismatches(const struct summary *s)
{
    const struct ledger *ledger = s->ledger;
    const struct profile *profile = s->profile;
    size_t length = strnlen(ledger->blas, LEDGER_PHRASE);
    /* After a comma comes how it is threaded, and a plan calls it on one thread at a time. */
    const char *comma = memchr(ledger->blas, ',', length);
    size_t compared = comma ? (size_t)(comma - ledger->blas) : length;
    if (*profile->blas && strncmp(profile->blas, ledger->blas, compared) != 0)
        print_notice("the program's BLAS is %.*s, but profile '%s' timed %s, so its prices may "
                     "be off",
                     (int)length, ledger->blas, profile->name, profile->blas);
    if (!length || strcmp(profile->device, "none") != 0 || visible_gpus() == 0)
        return;
    struct node node; /* $CUDA_VISIBLE_DEVICES may name a GPU that is not there */
    node_identify(node_root(), &node);
    if (node.gpus > 0)
        print_notice("this node's GPU was not used, as profile '%s' has none: %s", profile->name,
                     profile->no_device);
}

void run_summary_print(const struct ledger *ledger, const struct profile *profile,
                       double wall_seconds)
{
    struct summary s = {ledger, profile, .accelerator = ledger->has_pool ? "pool" : "accelerator"};
    double calls = 0;
    for (int i = 0; i < ADAPTERS; i++) {
        enum adapter adapter = adapter_order[i];
        for (int stage = 0; stage < STAGES; stage++) {
            s.totals[adapter][stage] = ledger_add_up(&ledger->sections[adapter].accounts[stage]);
            calls += s.totals[adapter][stage].all_calls;
        }
        if (stages_run(&s, adapter))
            print_run(&s, adapter);
    }
    print_share(&s, wall_seconds);
    if (calls == 0)
        print_nothing_seen(ledger);
    for (int i = 0; i < ADAPTERS; i++)
        print_obstacles(&s, adapter_order[i]);
    print_other_solvers(&s);
    print_mismatches(&s);
}
