/* When another program wakes its team.
 *
 * Programs commonly keep small updates on one thread by a count of work, whatever that costs.
 * Imported updates that do not say how many threads ran them are searched for such a rule. */
#ifndef MODEL_TEAM_RULE_H
#define MODEL_TEAM_RULE_H

#include <stdbool.h>
#include <stddef.h>

/* The host's pairs run alone while their work is under `least`. */
struct team_rule {
    float scatter_weight, least;
};

#define NO_TEAM_RULE ((struct team_rule){1, 1})

/* The least area of the host's share for which the team may be woken. */
static inline float team_rule_area(const struct team_rule *rule, float k)
{
    return rule->least / (k + rule->scatter_weight);
}

static inline bool team_rule_allows(const struct team_rule *rule, float area, float k)
{
    return area >= team_rule_area(rule, k);
}

struct threading_vote {
    double area, k; /* of the host's share of an update */
    int alone;      /* 1 if it seems to have run alone, -1 if not */
    double work;    /* scratch */
};

/* The rule that most votes agree with; of those, the one with the widest gap. Reorders them. */
struct team_rule team_rule_fit(struct threading_vote *votes, size_t count);

#endif
