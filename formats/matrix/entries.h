/* A matrix's entries, and the readers that give them. */
#ifndef FORMATS_MATRIX_ENTRIES_H
#define FORMATS_MATRIX_ENTRIES_H

#include <cholmod.h>

#include "formats/text_file.h"

enum symmetry { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN };

/* Entries as they are read. Both triangles are kept. */
struct entries {
    cholmod_common *common;
    cholmod_triplet *triplet;
    enum symmetry symmetry;
};

/* `xtype` is CHOLMOD_PATTERN, CHOLMOD_REAL or CHOLMOD_COMPLEX. Fails for a matrix that is not
 * square. */
accsplit_status entries_begin(struct entries *entries, int64_t rows, int64_t cols, int xtype,
                              enum symmetry symmetry, accsplit_error *error);

/* Also adds the mirror image that the symmetry implies. Indices count from 0. */
accsplit_status entries_add(struct entries *entries, int64_t row, int64_t col, double real,
                            double imaginary, accsplit_error *error);

/* Whether any place has been given twice. */
bool entries_repeat(const struct entries *entries);

/* Both look only at the first lines. */
bool is_matrix_market(const char *text);
bool is_rutherford_boeing(const char *text);

accsplit_status read_matrix_market(struct text_file *file, struct entries *entries,
                                   accsplit_error *error);
accsplit_status read_rutherford_boeing(struct text_file *file, struct entries *entries,
                                       accsplit_error *error);

#endif
