/* When another program wakes its team. */
#include "model/team_rule.h"

#include <stdlib.h>

#include "base/util.h"
#include "model/table.h"

static int by_work(const void *left, const void *right)
{
    double a = ((const struct threading_vote *)left)->work;
    double b = ((const struct threading_vote *)right)->work;
    return (a > b) - (a < b);
}

struct team_rule team_rule_fit(struct threading_vote *votes, size_t count)
{
    struct team_rule best = NO_TEAM_RULE;
    int best_lead = 0;
    double best_gap = INFINITY;
    for (int weight = 1; weight <= 128; weight += 1 + weight / 4) {
        for (size_t i = 0; i < count; i++)
            votes[i].work = votes[i].area * (votes[i].k + weight);
        qsort(votes, count, sizeof *votes, by_work);
        int lead = 0;
        for (size_t i = 0; i + 1 < count; i++) {
            double gap = votes[i + 1].work / votes[i].work;
            lead += votes[i].alone;
            if (gap > 1 && (lead > best_lead || (lead == best_lead && gap > best_gap))) {
                best = (struct team_rule){(float)weight,
                                          (float)smaller(votes[i].work * sqrt(gap), TABLE_MOST)};
                best_lead = lead;
                best_gap = gap;
            }
        }
    }
    return best;
}
