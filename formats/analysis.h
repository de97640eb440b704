/* What the analysis of a matrix hands to the command, through a temporary file. */
#ifndef FORMATS_ANALYSIS_H
#define FORMATS_ANALYSIS_H

#include <stdbool.h>

#include "accsplit.h"

/* Compressed columns. The values are interleaved for a complex matrix. */
struct columns {
    int64_t count;
    int64_t *starts, *rows; /* NULL if this part was not made */
    double *values;         /* NULL for a pattern */
};

void columns_free(struct columns *columns);

struct analysis {
    bool is_matrix;
    char description[256]; /* of a file that is not one, such as "CSV text" */
    bool is_text, was_packed;

    int64_t order, entries; /* in both triangles */
    bool is_complex, has_values;
    bool is_symmetric; /* Hermitian, if it is complex */
    bool has_positive_diagonal;
    int64_t missing_diagonal; /* entries that are zero or absent */
    bool is_matched;          /* the rows of `lu` were permuted to fill the diagonal */
    int64_t unmatched;        /* above 0 if no permutation fills it */

    struct columns whole; /* as it was read, if it has values and may be run as LU */

    /* The pattern to factor as LU, transposed, with a full diagonal. */
    struct columns lu;

    /* The analysis of A + A^T, which is CHOLMOD's or is left to the command. */
    char ordering[32];
    double seconds, predicted_seconds;
    int64_t *permutation; /* the matrix's column, for each of the factor's */
    int64_t *first_cols;  /* of each supernode, and then the order */
    struct columns supernodes;
    struct columns lower; /* the lower triangle, with a full diagonal; permuted once analysed */
    bool is_lu;           /* the command's choice of the form to plan */
};

/* The file is for this build alone. Free the analysis whatever reading it returns. */
accsplit_status analysis_write(const char *path, const struct analysis *analysis,
                               accsplit_error *error);
accsplit_status analysis_read(const char *path, struct analysis *analysis, accsplit_error *error);
void analysis_free(struct analysis *analysis);

#endif
