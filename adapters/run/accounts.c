/* Keeps an adapter's accounts in the ledger. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "adapters/run/ledger.h"
#include "base/clock.h"
#include "formats/message.h"

static _Thread_local struct ledger_row *own_rows[ADAPTERS];
static atomic_int own_slot;

/* A child keeps accounts of its own. */
static void note_process(void)
{
    own_slot = getpid() % LEDGER_PROCESSES;
    for (int adapter = 0; adapter < ADAPTERS; adapter++)
        own_rows[adapter] = NULL;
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

static struct ledger_row *own_row(enum adapter adapter)
{
    if (!own_rows[adapter]) {
        struct ledger_section *section = &run_ledger()->sections[adapter];
        own_rows[adapter] = &section->rows[atomic_fetch_add(&section->rows_taken, 1) % LEDGER_ROWS];
    }
    return own_rows[adapter];
}

static void add(atomic_llong *counter, double amount)
{
    if (amount != 0)
        atomic_fetch_add_explicit(counter, (long long)amount, memory_order_relaxed);
}

void run_account(enum adapter adapter, const struct run_work *work)
{
    struct ledger_row *row = own_row(adapter);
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

void run_count_passed(enum adapter adapter)
{
    add(&own_row(adapter)->calls[PASSED_ON], 1);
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
        (obstacle == OBSTACLE_UNSUPPORTED || obstacle == OBSTACLE_DEVICE_FAILED))
        print_message("%s", section->messages[obstacle]);
    errno = cause;
}
