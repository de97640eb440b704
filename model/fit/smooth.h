/* Bends tables smoothly until they match measured times.
 *
 * Each knot is multiplied by a factor. The factors minimise a robust loss on the logarithm of
 * measured over predicted time, plus a penalty on differences between neighbouring factors. So
 * knots stay positive, outliers lose their pull, and far from any measurement a table keeps the
 * shape that it came with. */
#ifndef MODEL_FIT_SMOOTH_H
#define MODEL_FIT_SMOOTH_H

#include "accsplit.h"
#include "model/table.h"

enum { SMOOTH_TABLES = 6, SMOOTH_TERMS = 2 * TABLE_CORNERS + 1 };

/* A measured time, and the weighted sum of knots that should equal it. */
struct observation {
    float seconds, importance;
    int terms;
    uint16_t knot[SMOOTH_TERMS];
    float weight[SMOOTH_TERMS];
};

struct smooth {
    int tables, knots;
    struct {
        float *values;
        struct grid grid, factors;
        int first;
        bool is_twin;
    } table[SMOOTH_TABLES];
    struct observation *observations;
    size_t count, capacity;
    bool out_of_memory;
};

/* Adds a table to be bent in place, and returns its number. */
int smooth_add_table(struct smooth *fit, float *values, struct grid grid);

/* The same, but along an axis where `factors` has one knot, all knots share a factor. */
int smooth_add_coarse(struct smooth *fit, float *values, struct grid grid, struct grid factors);

/* Adds a table of the same grid as the last one, which gets the same factors. */
int smooth_add_twin(struct smooth *fit, float *values);

/* Starts an observation; smooth_term adds `times` a table's value at a point to it. */
void smooth_observe(struct smooth *fit, double seconds, double importance);
void smooth_term(struct smooth *fit, int table, struct point point, double times);

struct smoothing {
    double stiffness; /* weighs one step between neighbours against one observation */
    /* An outlier misses by several times the median residual, or by several times this. */
    double least_typical_residual;
};

/* Bends the tables and frees the observations. */
accsplit_status smooth_solve(struct smooth *fit, struct smoothing smoothing, accsplit_error *error);

/* The weight of an observation that is off by `residual`, where most are off by about `typical`. */
static inline double robust_weight(double residual, double typical)
{
    double z = residual / (2.5 * typical);
    return 1 / (1 + z * z);
}

#endif
