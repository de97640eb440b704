/* The fitted model of one kernel, and how far it can be trusted. */
#ifndef MODEL_KERNEL_MODEL_H
#define MODEL_KERNEL_MODEL_H

#include "model/sample.h"
#include "model/table.h"

enum { DEFAULT_BLOCK = 128, RIPPLE_CLASSES = 81, BANDS = 3 };

enum { MOST_EXTRA_PLANES = 5, KERNEL_KNOTS = TABLE_KNOTS + MOST_EXTRA_PLANES * TABLE_PLANE };

struct kernel_model {
    float table[KERNEL_KNOTS];
    int extra_planes; /* beyond TABLE_PLANES, to reach the largest k that was measured */
    /* Factors for what a table cannot follow: a host GEMM's time depends on the remainders of its
     * sizes by the BLAS's unrolling. One for each axis and ripple_class. */
    float ripple[AXES][RIPPLE_CLASSES];
    /* The least and most that was measured along each axis, then of their product. */
    float range[2][AXES + 1];
    /* For each knot of a plane, a bit for each plane in which a sample is nearest to it, plus one.
     * A file may lack them, and then has none set. */
    float sampled[TABLE_PLANE];
    /* For short, middling and long times: the longest such time, and the factors that bound 90% of
     * held-out measurements. */
    float band[BANDS][3];
    int samples;                    /* 0 when the profile lacks the kernel */
    int held_out;                   /* the number of samples behind the two errors */
    double median_error, p95_error; /* as fractions */
};

/* A measured time at a point of a kernel's grid. */
struct datum {
    struct point point;
    double seconds;
};

struct grid kernel_grid(const struct kernel_model *model, enum kernel kernel);
struct point kernel_point(enum kernel kernel, const accsplit_shape *shape);

static inline bool kernel_has_ripple(enum kernel kernel)
{
    return kernel == CPU_BLOCK_GEMM;
}

int ripple_class(double size);

/* A point's size along an axis of `range`. */
float range_size(struct point point, int axis);

/* Notes that a sample lies at a point. The model's planes must be settled. */
void kernel_note_sample(struct kernel_model *model, enum kernel kernel, struct point point);

/* The table alone, and with its ripple. */
double kernel_smooth_seconds(const struct kernel_model *model, enum kernel kernel,
                             struct point point);
double kernel_seconds(const struct kernel_model *model, enum kernel kernel, struct point point);

accsplit_estimate kernel_estimate(const struct kernel_model *model, enum kernel kernel,
                                  struct point point);

/* The samples of a kernel that describe this type at its largest thread count. The caller frees
 * them; NULL when out of memory. */
struct datum *kernel_data(const struct samples *samples, enum kernel kernel, char type,
                          size_t *count);

/* With `validate`, it also chooses the smoothness on held-out shapes and measures its own error. */
accsplit_status kernel_fit(struct kernel_model *model, enum kernel kernel, const struct datum *data,
                           size_t count, bool validate, accsplit_error *error);

#endif
