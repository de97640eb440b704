/* What the process has shown so far. UMFPACK's interface has no place to keep it in. */
#include "adapters/umfpack/history.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { REMEMBERED = 256 };

static struct {
    struct {
        _Atomic uint64_t pattern;
        _Atomic(const char *) why;
    } given_up[REMEMBERED];
    atomic_uint next;
    atomic_llong factors, rare_calls;
    atomic_llong factors_at_rare_call, streak; /* of rare calls, with one new factor for each */
} history;

void history_give_up(uint64_t pattern, const char *why)
{
    unsigned place = history.next++ % REMEMBERED;
    history.given_up[place].why = why;
    history.given_up[place].pattern = pattern;
}

void history_count_factor(void)
{
    history.factors++;
}

void history_count_rare_call(void)
{
    long long factors = history.factors;
    bool follows = factors - atomic_exchange(&history.factors_at_rare_call, factors) <= 1;
    history.streak = follows ? history.streak + 1 : 1;
    history.rare_calls++;
}

const char *history_objection(uint64_t pattern)
{
    if (history.streak >= 3 ||
        (history.rare_calls >= 2 && 2 * history.rare_calls >= history.factors))
        return "the program kept asking for the factors themselves";
    for (int i = 0; i < REMEMBERED; i++)
        if (history.given_up[i].pattern == pattern)
            return history.given_up[i].why;
    return NULL;
}
