/* The command's side of the ledger: making it, and adding it up. */
#include "adapters/run/owner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"

accsplit_status ledger_create(struct ledger **ledger, accsplit_error *error)
{
    unsigned long long token = 0;
    /* The descriptor stays open, since others reach the memory through it. */
    int file = memfd_create(LEDGER_NAME, MFD_CLOEXEC);
    void *mapped = file >= 0 && ftruncate(file, sizeof **ledger) == 0
                       ? mmap(NULL, sizeof **ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    if (mapped == MAP_FAILED || getrandom(&token, sizeof token, 0) < 0)
        return FAIL(error, ACCSPLIT_IO, "cannot share memory with the command: %s",
                    strerror(errno));
    *ledger = mapped;
    (*ledger)->settings.under_run = true;
    TEXT_SET((*ledger)->reference, "%llx:/proc/%d/fd/%d", token, getpid(), file);
    return setenv(LEDGER_VARIABLE, (*ledger)->reference, 1) ? FAIL_NO_MEMORY(error) : ACCSPLIT_OK;
}

/* From a thread's first timed call to its last. */
struct span {
    double first, last, reached, saved;
};

static int by_start(const void *a, const void *b)
{
    const struct span *first = a;
    const struct span *second = b;
    return (first->first > second->first) - (first->first < second->first);
}

static void add_busiest(struct span *spans, int count, struct ledger_totals *totals)
{
    qsort(spans, (size_t)count, sizeof *spans, by_start);
    for (int i = 0; i < count;) {
        const struct span *busiest = &spans[i];
        double last = spans[i++].last;
        for (; i < count && spans[i].first < last; i++) {
            last = larger(last, spans[i].last);
            busiest = spans[i].reached > busiest->reached ? &spans[i] : busiest;
        }
        totals->reached_seconds += 1e-9 * busiest->reached;
        totals->saved_seconds += 1e-9 * busiest->saved;
    }
}

struct ledger_totals ledger_add_up(const struct ledger_account *account)
{
    struct ledger_totals totals = {0};
    struct span spans[LEDGER_ROWS];
    int count = account->rows_taken < LEDGER_ROWS ? (int)account->rows_taken : LEDGER_ROWS;
    for (int i = 0; i < count; i++) {
        const struct ledger_row *row = &account->rows[i];
        for (int place = 0; place < PLACES; place++) {
            totals.calls[place] += (double)row->calls[place];
            totals.all_calls += (double)row->calls[place];
        }
        for (int reason = 0; reason < LEDGER_REASONS; reason++)
            totals.declined[reason] += (double)row->declined[reason];
        for (int side = ON_HOST; side <= ON_ACC; side++) {
            totals.flops[side] += (double)row->flops[side];
            totals.seconds[side] += 1e-9 * (double)row->nanoseconds[side];
        }
        spans[i] = (struct span){(double)row->first_nanosecond, (double)row->last_nanosecond,
                                 (double)row->reached_nanoseconds, (double)row->saved_nanoseconds};
    }
    add_busiest(spans, count, &totals);
    return totals;
}
