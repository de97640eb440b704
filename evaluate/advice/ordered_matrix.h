/* Orders a matrix that a command has read, and prices what comes before and after its factoring. */
#ifndef EVALUATE_ADVICE_ORDERED_MATRIX_H
#define EVALUATE_ADVICE_ORDERED_MATRIX_H

#include "analysis/prices.h"
#include "formats/analysis.h"

/* Finds the supernodes of a matrix that has `lower`, and permutes that. One that CHOLMOD has
 * ordered already only gets the price of that. */
accsplit_status matrix_order(struct analysis *matrix, struct priced_node node,
                             const accsplit_analysis_options *options, accsplit_error *error);

/* One analysis, and then some factorizations with a solve each. The times are predicted. */
struct whole_solve {
    double analysis_seconds, solve_seconds;
    int factorizations;
};

/* No factorizations means one. */
static inline struct whole_solve whole_solve_of(const struct analysis *matrix,
                                                const accsplit_plan *plan, int factorizations)
{
    return (struct whole_solve){matrix->predicted_seconds, accsplit_plan_solve_seconds(plan, 1),
                                max_int(factorizations, 1)};
}

static inline double whole_solve_seconds(const struct whole_solve *whole, double factor_seconds)
{
    return whole->analysis_seconds +
           whole->factorizations * (factor_seconds + whole->solve_seconds);
}

#endif
