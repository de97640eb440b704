/* Really factors a matrix by each of its plans, and times that. */
#include "evaluate/advice/plan_run.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "evaluate/advice/plan_values.h"

enum { MOST_REPEATS = 16 };

/* A short factorization is repeated for this long in each round, to outlast a passing disturbance.
 */
static const double ROUND_SECONDS = 0.1;

struct timings {
    double *seconds;
    size_t count;
};

struct runner {
    struct plan_run *run;
    struct plan_values values;
    struct timings timings[PLAN_POLICIES];
};

static accsplit_status factor_once(struct runner *r, accsplit_cholesky *cholesky, double *seconds,
                                   accsplit_error *error)
{
    accsplit_factor factor = plan_values_factor(&r->values);
    accsplit_factored factored;
    TRY(accsplit_cholesky_factor(cholesky, &factor, &factored, error));
    if (factored.bad_column >= 0 && !r->values.is_made_up) {
        r->run->bad_column = factored.bad_column;
        plan_values_make_dominant(&r->values);
        factor = plan_values_factor(&r->values);
        TRY(accsplit_cholesky_factor(cholesky, &factor, &factored, error));
    }
    if (factored.bad_column >= 0)
        return FAIL(error, ACCSPLIT_DEVICE,
                    "a diagonally dominant matrix got a bad pivot in column %lld, so the BLAS or "
                    "the accelerator computes wrongly",
                    (long long)factored.bad_column);
    *seconds = factored.seconds;
    return ACCSPLIT_OK;
}

static accsplit_status run_round(struct runner *r, accsplit_exec *exec, const accsplit_plan *plan,
                                 struct timings *timings, accsplit_error *error)
{
    accsplit_cholesky *cholesky;
    accsplit_status status = accsplit_cholesky_open(exec, plan, &cholesky, error);
    double spent = 0;
    /* A device's first run also loads its kernels and faults its memory in, which is start-up. So
     * is mapping the matrix's entries, which shows only in a short factorization. */
    const accsplit_plan_summary *summary = accsplit_plan_summarize(plan);
    if (!status && (summary->devices || summary->seconds < 10 * ROUND_SECONDS))
        status = factor_once(r, cholesky, &(double){0}, error);
    for (int repeat = 0; !status && repeat < MOST_REPEATS && spent < ROUND_SECONDS; repeat++) {
        double seconds = 0;
        status = factor_once(r, cholesky, &seconds, error);
        timings->seconds[timings->count++] = seconds;
        spent += seconds;
    }
    accsplit_cholesky_close(cholesky);
    return status;
}

static accsplit_status run_rounds(struct runner *r, accsplit_exec *exec, const struct plan_set *set,
                                  accsplit_error *error)
{
    struct plan_run *run = r->run;
    for (int round = 0; round < run->rounds; round++) {
        for (int policy = 0; policy < PLAN_POLICIES; policy++) {
            if (!run->wanted[policy])
                continue;
            TRY(run_round(r, exec, set->plan[policy], &r->timings[policy], error));
            if (round == run->rounds - 1)
                TRY(plan_values_residual(&r->values, &run->residual[policy], error));
        }
    }
    for (int policy = 0; policy < PLAN_POLICIES; policy++) {
        struct timings *t = &r->timings[policy];
        if (t->count)
            run->seconds[policy] = quantile(t->seconds, t->count, 0.5);
        if (t->count > 1)
            run->noise[policy] =
                (quantile(t->seconds, t->count, 0.75) - quantile(t->seconds, t->count, 0.25)) /
                (2 * run->seconds[policy]);
    }
    run->is_made_up = r->values.is_made_up;
    return ACCSPLIT_OK;
}

accsplit_status plan_run(struct plan_run *run, accsplit_exec *exec, const struct plan_set *set,
                         const struct analysis *matrix, accsplit_error *error)
{
    const accsplit_plan_summary *summary = plan_set_summary(set, ACCSPLIT_PLAN_BEST);
    size_t most = (size_t)run->rounds * MOST_REPEATS;
    double *seconds = calloc(PLAN_POLICIES * most, sizeof *seconds);
    if (!seconds)
        return FAIL_NO_MEMORY(error);
    struct runner r = {.run = run};
    run->bad_column = -1;
    for (int policy = 0; policy < PLAN_POLICIES; policy++) {
        r.timings[policy].seconds = seconds + policy * most;
        run->seconds[policy] = run->noise[policy] = run->residual[policy] = NAN;
    }
    accsplit_status status =
        plan_values_make(matrix, summary->type, summary->factor_bytes, &r.values, error);
    if (!status)
        status = run_rounds(&r, exec, set, error);
    plan_values_free(&r.values);
    free(seconds);
    return status;
}
