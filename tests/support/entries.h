/* Entries of any number type, as double complex. */
#ifndef TESTS_SUPPORT_ENTRIES_H
#define TESTS_SUPPORT_ENTRIES_H

#include <complex.h>

#include "tests/support/support.h"

static inline double complex get_entry(char type, const void *values, int64_t at)
{
    return type == 's'   ? ((const float *)values)[at]
           : type == 'd' ? ((const double *)values)[at]
           : type == 'c' ? ((const float complex *)values)[at]
                         : ((const double complex *)values)[at];
}

static inline void set_entry(char type, void *values, int64_t at, double complex value)
{
    if (type == 's')
        ((float *)values)[at] = (float)creal(value);
    else if (type == 'd')
        ((double *)values)[at] = creal(value);
    else if (type == 'c')
        ((float complex *)values)[at] = (float complex)value;
    else
        ((double complex *)values)[at] = value;
}

static inline double complex random_entry(uint64_t *random)
{
    double real = random_unit(random) - 0.5;
    return real + I * (random_unit(random) - 0.5);
}

#endif
