/* Finds the chunks that are much slower than the rest. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "instruments/membench/membench.h"

static const double slow_share = 0.7;

/* A chunk of another size or with other blocks has another rate, in any memory. */
static bool are_alike(const struct membench_row *a, const struct membench_row *b)
{
    return a->blocks == b->blocks && 2 * a->size < 3 * b->size && 2 * b->size < 3 * a->size;
}

accsplit_status membench_mark_slow(struct membench_row *rows, int count, accsplit_error *error)
{
    double *rates = calloc((size_t)count, sizeof *rates);
    if (!rates)
        return FAIL_NO_MEMORY(error);
    for (int i = 0; i < count; i++)
        rows[i].of_median = 0;
    for (int first = 0; first < count; first++) {
        if (rows[first].of_median > 0)
            continue;
        size_t alike = 0;
        for (int i = first; i < count; i++)
            if (rows[i].of_median == 0 && are_alike(&rows[first], &rows[i]))
                rates[alike++] = membench_rate(&rows[i]);
        double median = quantile(rates, alike, 0.5);
        for (int i = first; i < count; i++)
            if (rows[i].of_median == 0 && are_alike(&rows[first], &rows[i]))
                rows[i].of_median = membench_rate(&rows[i]) / median;
    }
    for (int i = 0; i < count; i++)
        rows[i].slow = rows[i].of_median < slow_share;
    free(rates);
    return ACCSPLIT_OK;
}
