/* Which way to run a scatter or a pipeline was fastest for each class of shape. A way is a variant.
 * The model knows it only by the name that its back end gave it. */
#ifndef MODEL_VARIANT_H
#define MODEL_VARIANT_H

#include <string.h>

#include "model/sample.h"

enum { SHAPE_CLASSES = 4, FIRST_TRIAL = CPU_SCATTER_TRIAL, TRIALS = KERNELS - FIRST_TRIAL };

/* The widest supernode in common use. A block this tall fills its destination, without gaps. */
enum { FULL_BLOCK = 256 };

/* A name for each trial kernel, counted from FIRST_TRIAL, and each class; empty if none was tried.
 */
struct choices {
    char variant[TRIALS][SHAPE_CLASSES][VARIANT_TEXT];
};

static inline int scatter_class(int block_rows)
{
    return (block_rows > 8) + (block_rows > 64) + (block_rows >= FULL_BLOCK);
}

static inline int streams_class(double product_elements)
{
    return (product_elements >= 1e5) + (product_elements >= 1e6) + (product_elements >= 1e7);
}

/* In how many pieces a product comes back. Such a variant's name ends in that number. */
static inline int choices_pieces(const struct choices *choices, double product_elements)
{
    const char *name =
        choices->variant[ROUNDTRIP_STREAMS_TRIAL - FIRST_TRIAL][streams_class(product_elements)];
    int digit = name[sizeof "streams" - 1] - '0';
    return digit >= 1 && digit <= 9 ? digit : 1;
}

/* A name's place in a back end's list, which ends with NULL. The first of a list is its default,
 * and stands in for a name that it lacks. */
static inline int variant_index(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return 0;
}

static inline int variant_count(const char *const *names)
{
    int count = 0;
    while (names[count])
        count++;
    return count;
}

const char *class_name(enum kernel trial, int shape_class);

/* Keeps, for each class, the variant whose trials of this type took the least time per element. */
accsplit_status variants_choose(const struct samples *samples, char type, struct choices *choices,
                                accsplit_error *error);

#endif
