/* Fits what launching costs, and how much each side is slowed while the other is busy. */
#include "model/fit/modes.h"

static double overlap_loss(const struct overlap *overlap, const struct shared_update *updates,
                           size_t count)
{
    /* A stretch that no sample speaks for stays at 1. */
    double loss = 0.05 * (overlap->host_stretch + overlap->acc_stretch);
    for (const struct shared_update *u = updates; u < updates + count; u++) {
        struct stages stages = u->stages;
        overlap_apply(overlap, &stages);
        double predicted = finish_time(&stages, (struct lead){0});
        loss += smaller(larger(predicted / u->seconds, u->seconds / predicted) - 1, 1);
    }
    return loss;
}

/* Walks one parameter at a time downhill, in ever finer steps. */
void overlap_fit(struct overlap *overlap, const struct shared_update *updates, size_t count)
{
    const struct {
        float *value;
        double least, most;
    } parameters[] = {{&overlap->launch, TABLE_LEAST, overlap->floor},
                      {&overlap->host_stretch, 1, 2},
                      {&overlap->acc_stretch, 1, 2}};
    double best = overlap_loss(overlap, updates, count);
    for (int round = 0; round < 40; round++) {
        for (int move = 0; move < 2 * COUNT(parameters); move++) {
            float *value = parameters[move / 2].value;
            double least = parameters[move / 2].least;
            double most = parameters[move / 2].most;
            float before = *value;
            double step = (move % 2 ? -0.25 : 0.25) * (most - least) * pow(0.9, round);
            *value = (float)clamp(before + step, least, most);
            double loss = overlap_loss(overlap, updates, count);
            if (loss < best)
                best = loss;
            else
                *value = before;
        }
    }
}
