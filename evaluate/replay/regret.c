/* The oracle starts from the best policy, and leaves its split only for one that the choosing
 * passes have set apart from it. It is then scored on fresh timings, so that its luck does not
 * count. */
#include "evaluate/replay/regret.h"

/* What is assumed until two passes can be compared, and the least that a clock allows. */
static const double first_noise = 0.12, least_noise = 1e-3;

double regret_noise(const struct comparison *comparisons, size_t count, double *scratch)
{
    const double median_of_normal = 0.6745;
    size_t pairs = 0;
    for (const struct comparison *c = comparisons; c < comparisons + count; c++) {
        const struct candidate *leader = &c->candidates[c->leader];
        const struct candidate *other = NULL;
        for (const struct candidate *it = c->candidates; it < c->candidates + c->count; it++)
            if (it != leader && it->passes > (other ? other->passes : 1))
                other = it;
        if (!other)
            continue;
        int last = other->passes - 1;
        scratch[pairs++] = fabs(log((double)other->choosing[last] / leader->choosing[last] /
                                    (other->choosing[last - 1] / leader->choosing[last - 1])));
    }
    return pairs ? larger(quantile(scratch, pairs, 0.5) / median_of_normal / sqrt(2), least_noise)
                 : first_noise;
}

/* What the choosing passes say that a candidate loses to the leader, over the whole trace. */
static double loss_of(const struct comparison *c, int candidate)
{
    const struct candidate *leader = &c->candidates[c->leader];
    double fastest = INFINITY;
    for (int pass = 0; pass < leader->passes; pass++)
        fastest = smaller(fastest, leader->choosing[pass]);
    return c->pick->weight * fastest * expm1(comparison_lag(c, candidate));
}

void regret_choose(const struct replay *replay, struct comparison *comparisons, size_t count,
                   double noise)
{
    /* The best of several looks better than it is, by about this many standard errors. */
    const double luck = 1.5;
    int oracle = replay_find(replay, POLICY_ORACLE);
    int best = -1;
    double least = INFINITY;
    for (int p = 0; p < replay->policy_count; p++) {
        bool has_chosen = p != oracle && replay->policies[p].kind != POLICY_TRACKED;
        double loss = has_chosen ? 0 : INFINITY;
        for (size_t i = 0; has_chosen && i < count; i++)
            loss += loss_of(&comparisons[i], comparisons[i].of_policy[p]);
        best = loss < least ? p : best;
        least = smaller(least, loss);
    }
    for (struct comparison *c = comparisons; c < comparisons + count; c++) {
        short choice = (short)(best < 0 ? c->leader : c->of_policy[best]);
        if (comparison_lag(c, choice) > luck * noise / sqrt(c->candidates[choice].passes))
            choice = c->leader;
        c->of_policy[oracle] = choice;
        c->candidates[choice].is_scored = true;
    }
}

/* A scoring pass, with the slowest held to the next: the spread that goes with leaving it out. */
static double winsorized(const struct candidate *candidate, int pass)
{
    double slowest_other = 0;
    for (int other = 0; other < SCORING_PASSES; other++)
        slowest_other = larger(slowest_other, other == pass ? 0 : candidate->scoring[other]);
    return smaller(candidate->scoring[pass], slowest_other);
}

/* The variance that the timings, and the sampling of updates, leave in a policy's excess. */
static double variance_of(const struct comparison *c, int own, int oracle, double regret)
{
    double mean = 0;
    double squares = 0;
    for (int pass = 0; pass < SCORING_PASSES; pass++) {
        double gap =
            winsorized(&c->candidates[own], pass) - winsorized(&c->candidates[oracle], pass);
        mean += gap / SCORING_PASSES;
        squares += gap * gap;
    }
    double timing = larger(squares - SCORING_PASSES * mean * mean, 0) /
                    ((SCORING_PASSES - 1) * (SCORING_PASSES - 2));
    double excess = comparison_seconds(c, own, 0, SCORING_PASSES) -
                    (1 + regret) * comparison_seconds(c, oracle, 0, SCORING_PASSES);
    double weight = c->pick->weight;
    return weight * timing + weight * (weight - 1) * larger(excess * excess, timing);
}

/* A second oracle chooses on the first half of the scoring passes, and meets the first one on the
 * other half. */
static double noise_floor_of(const struct comparison *comparisons, size_t count, int oracle)
{
    const int half = SCORING_PASSES / 2;
    double totals[2] = {0, 0};
    for (const struct comparison *c = comparisons; c < comparisons + count; c++) {
        int second = c->of_policy[oracle];
        for (int i = 0; i < c->count; i++)
            if (c->candidates[i].is_scored &&
                comparison_seconds(c, i, 0, half) < comparison_seconds(c, second, 0, half))
                second = i;
        totals[0] +=
            c->pick->weight * comparison_seconds(c, c->of_policy[oracle], half, SCORING_PASSES);
        totals[1] += c->pick->weight * comparison_seconds(c, second, half, SCORING_PASSES);
    }
    return fabs(totals[1] / totals[0] - 1);
}

/* A policy that beat the oracle on the fresh timings is the better oracle. */
static void adopt_the_fastest(struct replay *replay, int oracle, struct comparison *comparisons,
                              size_t count)
{
    for (int p = 0; p < replay->policy_count; p++) {
        if (replay->results[p].seconds >= replay->results[oracle].seconds)
            continue;
        replay->results[oracle] = replay->results[p];
        for (struct comparison *c = comparisons; c < comparisons + count; c++)
            c->of_policy[oracle] = c->of_policy[p];
    }
}

void regret_settle(struct replay *replay, struct comparison *comparisons, size_t count)
{
    /* Student's t at 95% for the few scoring passes, since a few updates hold most of the time. */
    const double standard_errors = 2.8;
    int oracle = count ? replay_find(replay, POLICY_ORACLE) : -1;
    /* Leads that were too slight to follow may be real, and would add to every regret. */
    double undecided = 0;
    for (size_t i = 0; oracle >= 0 && i < count; i++)
        undecided += larger(loss_of(&comparisons[i], comparisons[i].of_policy[oracle]), 0);
    if (oracle >= 0)
        adopt_the_fastest(replay, oracle, comparisons, count);
    double best = oracle >= 0 ? replay->results[oracle].seconds : NAN;
    for (int p = 0; p < replay->policy_count; p++) {
        double regret = replay->results[p].regret = replay->results[p].seconds / best - 1;
        double variance = 0;
        for (const struct comparison *c = comparisons; oracle >= 0 && c < comparisons + count; c++)
            variance += variance_of(c, c->of_policy[p], c->of_policy[oracle], regret);
        double margin = standard_errors * sqrt(variance);
        replay->results[p].regret_low = larger(regret - margin / best, 0);
        replay->results[p].regret_high = regret + (margin + undecided) / best;
    }
    replay->noise_floor = oracle >= 0 ? noise_floor_of(comparisons, count, oracle) : NAN;
}
