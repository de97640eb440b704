/* When to start the accelerator: once the savings that were passed up would have paid for that. So
 * a run never takes more than one start-up longer than with either fixed choice. */
#ifndef MODEL_START_RULE_H
#define MODEL_START_RULE_H

#include <stdbool.h>

struct start_rule {
    double credit_seconds; /* predicted savings that have not been spent */
    bool has_started;
};

/* Adds a predicted saving to the credit. True if that now covers `cost_seconds`, and the start-up
 * unless that is behind us; both are then paid. */
static inline bool start_rule_pays(struct start_rule *rule, double saving_seconds,
                                   double start_up_seconds, double cost_seconds)
{
    rule->credit_seconds += saving_seconds;
    cost_seconds += rule->has_started ? 0 : start_up_seconds;
    if (rule->credit_seconds < cost_seconds)
        return false;
    rule->credit_seconds -= cost_seconds;
    rule->has_started = true;
    return true;
}

/* What a run by this rule would really save on the same work; a loss when it starts. */
static inline double start_rule_saving(struct start_rule *rule, double saving_seconds,
                                       double start_up_seconds)
{
    double due = rule->has_started ? 0 : start_up_seconds;
    return start_rule_pays(rule, saving_seconds, start_up_seconds, 0) ? saving_seconds - due : 0;
}

#endif
