/* A weighted sample of a trace's updates.
 *
 * In order of size, the updates are cut into strata, and the middle one of each stands for the
 * stratum's whole share of the time. No step here changes the sum of those shares. */
#include "evaluate/replay/strata.h"

#include <stdlib.h>

#include "base/random.h"
#include "base/util.h"

static double share_of(const struct pick *pick)
{
    return pick->weight * pick->importance;
}

static void add_share(struct pick *pick, double share)
{
    pick->weight += share / pick->importance;
}

static int by_falling_importance(const void *left, const void *right)
{
    const struct pick *a = left;
    const struct pick *b = right;
    if (a->importance != b->importance)
        return a->importance < b->importance ? 1 : -1;
    return (a->update > b->update) - (a->update < b->update);
}

double picks_seconds(const struct pick *picks, size_t count)
{
    double seconds = 0;
    for (size_t i = 0; i < count; i++)
        seconds += picks[i].measuring_seconds;
    return seconds;
}

size_t picks_drop_long(struct pick *picks, size_t count, double most_seconds, double *share)
{
    qsort(picks, count, sizeof *picks, by_falling_importance);
    size_t kept = 0;
    *share = 0;
    for (size_t i = 0; i < count; i++) {
        if (picks[i].measuring_seconds <= most_seconds || (!kept && i + 1 == count))
            picks[kept++] = picks[i];
        else
            *share += share_of(&picks[i]);
    }
    size_t heirs = 0;
    double heirs_share = 0;
    for (; heirs < kept && 2 * picks[heirs].importance >= picks[0].importance; heirs++)
        heirs_share += share_of(&picks[heirs]);
    for (size_t i = 0; i < heirs; i++)
        picks[i].weight *= 1 + *share / heirs_share;
    return kept;
}

/* For a given time, the total is most certain with chances in proportion to this. */
static double claim_of(const struct pick *pick)
{
    return share_of(pick) / sqrt(pick->measuring_seconds);
}

/* A stratum's chances add up to 1. `due` starts at a half, so the middle one makes it whole. */
static bool is_due(double *due, const struct pick *pick, double scale)
{
    *due += smaller(1, scale * claim_of(pick));
    bool whole = *due >= 1;
    *due -= whole;
    return whole;
}

/* It goes by what would be kept and not by the expected time, which one long update can hold. */
static double scale_that_fits(const struct pick *picks, size_t count, double most_seconds)
{
    double claims = 0;
    for (size_t i = 0; i < count; i++)
        claims += claim_of(&picks[i]);
    double low = 1 / claims; /* one stratum */
    double high = 1e18;
    for (int step = 0; step < 24; step++) {
        double scale = sqrt(low * high);
        double due = 0.5;
        double seconds = 0;
        for (size_t i = 0; i < count; i++)
            seconds += is_due(&due, &picks[i], scale) ? picks[i].measuring_seconds : 0;
        *(seconds > most_seconds ? &high : &low) = scale;
    }
    return low;
}

static size_t keep_middles(struct pick *picks, size_t count, double scale)
{
    double due = 0.5;
    double waiting = 0; /* the share of those before their stratum's middle */
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_due(&due, &picks[i], scale)) {
            picks[kept] = picks[i];
            add_share(&picks[kept++], waiting);
            waiting = 0;
        } else if (kept && due < 0.5) {
            add_share(&picks[kept - 1], share_of(&picks[i]));
        } else {
            waiting += share_of(&picks[i]);
        }
    }
    add_share(&picks[kept - 1], waiting);
    return kept;
}

size_t picks_thin(struct pick *picks, size_t count, double seconds)
{
    if (count && picks_seconds(picks, count) > seconds) {
        qsort(picks, count, sizeof *picks, by_falling_importance);
        count = keep_middles(picks, count, scale_that_fits(picks, count, seconds));
    }
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        size_t other = i + (size_t)random_below(&random, (int)(count - i));
        struct pick moved = picks[other];
        picks[other] = picks[i];
        picks[i] = moved;
    }
    return count;
}

static int by_pick(const void *left, const void *right)
{
    return by_falling_importance(((const struct picked_time *)left)->pick,
                                 ((const struct picked_time *)right)->pick);
}

/* The trace's time if all of it went at this pick's pace. */
static double pace_of(const struct picked_time *time)
{
    return time->seconds / time->pick->importance;
}

/* One timing shows nothing of its stratum's spread, so that is read from the strata beside it. */
double picks_sampling_error(struct picked_time *times, size_t count)
{
    qsort(times, count, sizeof *times, by_pick);
    double total = 0;
    double variance = 0;
    for (size_t i = 0; i < count; i++) {
        const struct pick *pick = times[i].pick;
        total += pick->weight * times[i].seconds;
        if (pick->weight == 1)
            continue;
        if (count == 1)
            return NAN;
        double before = pace_of(&times[i]) - pace_of(&times[i ? i - 1 : 1]);
        double after = pace_of(&times[i]) - pace_of(&times[i + 1 < count ? i + 1 : i - 1]);
        variance += (1 - 1 / pick->weight) * share_of(pick) * share_of(pick) *
                    (before * before + after * after) / 4;
    }
    return variance > 0 ? sqrt(variance) / total : 0;
}
