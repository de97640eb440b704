/* The ways to run a scatter or a pipeline, and which of them is fastest for each class of shape. */
#ifndef MODEL_VARIANT_H
#define MODEL_VARIANT_H

#include "model/sample.h"

enum variant {
    VARIANT_DEFAULT,
    /* Scatter on a CPU. */
    VARIANT_READS,
    VARIANT_WRITES,
    VARIANT_TILE4,
    VARIANT_TILE8,
    VARIANT_RUNS,
    VARIANT_FETCH,
    VARIANT_COLUMNS, /* only for a whole product, as a pool has */
    /* Scatter on a GPU. */
    VARIANT_GRID32X8,
    VARIANT_GRID128X2,
    VARIANT_GRID256X1,
    VARIANT_PAIRS,
    /* The accelerator's share of an update, over this many streams. */
    VARIANT_STREAMS1,
    VARIANT_STREAMS2,
    VARIANT_STREAMS4,
    VARIANTS
};

enum { SHAPE_CLASSES = 4, FIRST_TRIAL = CPU_SCATTER_TRIAL, TRIALS = KERNELS - FIRST_TRIAL };

/* The widest supernode in common use. A block this tall fills its destination, without gaps. */
enum { FULL_BLOCK = 256 };

/* An enum variant for each trial kernel, counted from FIRST_TRIAL, and each class. */
struct choices {
    unsigned char variant[TRIALS][SHAPE_CLASSES];
};

static inline int scatter_class(int block_rows)
{
    return (block_rows > 8) + (block_rows > 64) + (block_rows >= FULL_BLOCK);
}

static inline int streams_class(double product_elements)
{
    return (product_elements >= 1e5) + (product_elements >= 1e6) + (product_elements >= 1e7);
}

const char *variant_name(enum variant variant);
/* VARIANT_DEFAULT if there is no such name. */
enum variant variant_find(const char *name);
const char *class_name(enum kernel trial, int shape_class);

/* Keeps, for each class, the variant whose trials of this type took the least time per element. */
accsplit_status variants_choose(const struct samples *samples, char type, struct choices *choices,
                                accsplit_error *error);

#endif
