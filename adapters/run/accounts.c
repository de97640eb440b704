/* Keeps an adapter's accounts in the ledger. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "adapters/run/ledger.h"
#include "base/clock.h"
#include "base/util.h"
#include "formats/message.h"

static _Thread_local struct ledger_row *own_rows[ADAPTERS][STAGES];
static atomic_int own_slot;

/* A child keeps accounts of its own. */
static void note_process(void)
{
    own_slot = getpid() % LEDGER_PROCESSES;
    memset((void *)own_rows, 0, sizeof own_rows);
}

__attribute__((constructor)) static void follow_forks(void)
{
    note_process();
    pthread_atfork(NULL, NULL, note_process);
}

struct ledger *ledger_make_private(void)
{
    struct ledger *ledger =
        mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (ledger == MAP_FAILED)
        return NULL;
    for (int adapter = 0; adapter < ADAPTERS; adapter++)
        ledger->enabled[adapter] = true;
    return ledger;
}

const struct run_settings *run_settings(enum adapter adapter)
{
    const struct ledger *ledger = run_ledger();
    return ledger && ledger->enabled[adapter] ? &ledger->settings : NULL;
}

static struct ledger_row *own_row(enum adapter adapter, enum stage stage)
{
    struct ledger_row **row = &own_rows[adapter][stage];
    if (!*row) {
        struct ledger_account *account = &run_ledger()->sections[adapter].accounts[stage];
        *row = &account->rows[atomic_fetch_add(&account->rows_taken, 1) % LEDGER_ROWS];
    }
    return *row;
}

static void add(atomic_llong *counter, double amount)
{
    if (amount != 0)
        atomic_fetch_add_explicit(counter, (long long)amount, memory_order_relaxed);
}

void run_account(enum adapter adapter, const struct run_work *work)
{
    struct ledger_row *row = own_row(adapter, work->stage);
    add(&row->calls[work->acc_flops == 0 ? ON_HOST : work->host_flops == 0 ? ON_ACC : SPLIT], 1);
    add(&row->flops[ON_HOST], work->host_flops);
    add(&row->flops[ON_ACC], work->acc_flops);
    if (work->seconds == 0)
        return;
    add(&row->nanoseconds[work->acc_flops == 0 ? ON_HOST : ON_ACC], 1e9 * work->seconds);
    if (adapter == ADAPTER_GEMM && run_is_entered())
        return;
    add(&row->reached_nanoseconds, 1e9 * work->seconds);
    add(&row->saved_nanoseconds, 1e9 * work->saved_seconds);
    double now = clock_seconds();
    if (!row->first_nanosecond)
        row->first_nanosecond = (long long)(1e9 * (now - work->seconds));
    row->last_nanosecond = (long long)(1e9 * now);
}

void run_count_passed(enum adapter adapter, enum stage stage)
{
    add(&own_row(adapter, stage)->calls[PASSED_ON], 1);
}

/* The reason's place among those of all processes, or LEDGER_REASONS if there is no room. */
static int find_reason(struct ledger_account *account, const char *reason)
{
    unsigned long long sum = checksum(reason, strlen(reason)) | 1;
    for (int i = 0; i < LEDGER_REASONS; i++) {
        unsigned long long found = 0;
        if (atomic_compare_exchange_strong(&account->reasons[i].checksum, &found, sum))
            memcpy(account->reasons[i].text, reason, strnlen(reason, LEDGER_PHRASE - 1));
        if (!found || found == sum)
            return i;
    }
    return LEDGER_REASONS;
}

void run_decline(enum adapter adapter, enum stage stage, const char *reason)
{
    static _Atomic(const char *) known[ADAPTERS][STAGES][LEDGER_REASONS];
    struct ledger *ledger = run_ledger();
    if (!ledger || !ledger->settings.under_run || !ledger->enabled[adapter])
        return;
    struct ledger_row *row = own_row(adapter, stage);
    int i = 0;
    while (i < LEDGER_REASONS && known[adapter][stage][i] != reason)
        i++;
    if (i == LEDGER_REASONS) {
        i = find_reason(&ledger->sections[adapter].accounts[stage], reason);
        if (i < LEDGER_REASONS)
            known[adapter][stage][i] = reason;
    }
    add(&row->calls[PASSED_ON], 1);
    if (i < LEDGER_REASONS)
        add(&row->declined[i], 1);
}

void run_note_threads(int threads, const char *limit)
{
    struct ledger *ledger = run_ledger();
    int fewest = ledger->fewest_threads;
    int most = ledger->most_threads;
    while ((!fewest || threads < fewest) &&
           !atomic_compare_exchange_weak(&ledger->fewest_threads, &fewest, threads))
        continue;
    while (threads > most && !atomic_compare_exchange_weak(&ledger->most_threads, &most, threads))
        continue;
    if (limit && !ledger->has_limit && !atomic_exchange(&ledger->has_limit, true))
        TEXT_SET(ledger->limit, "%s", limit);
}

void run_enter(void)
{
    atomic_fetch_add(&run_ledger()->entered[own_slot], 1);
}

void run_leave(void)
{
    atomic_fetch_sub(&run_ledger()->entered[own_slot], 1);
}

bool run_is_entered(void)
{
    return atomic_load_explicit(&run_ledger()->entered[own_slot], memory_order_relaxed) > 0;
}

void run_explain(enum adapter adapter, enum obstacle obstacle, const char *format, ...)
{
    struct ledger *ledger = run_ledger();
    struct ledger_section *section = ledger ? &ledger->sections[adapter] : NULL;
    if (!section || atomic_load_explicit(&section->met[obstacle], memory_order_relaxed) ||
        atomic_exchange(&section->met[obstacle], 1))
        return;
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(section->messages[obstacle], LEDGER_TEXT, format, arguments);
    va_end(arguments);
    if (!ledger->settings.under_run &&
        (obstacle == OBSTACLE_UNSUPPORTED || obstacle == OBSTACLE_DEVICE_FAILED ||
         obstacle == OBSTACLE_WRONG_FACTOR))
        print_notice("%s", section->messages[obstacle]);
    errno = cause;
}
