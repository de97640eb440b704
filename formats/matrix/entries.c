/* Collects a matrix's entries, whichever form of file they come from. */
#include "formats/matrix/entries.h"

#include "base/error.h"

accsplit_status entries_begin(struct entries *entries, int64_t rows, int64_t cols, int xtype,
                              enum symmetry symmetry, accsplit_error *error)
{
    if (rows != cols || !rows)
        return FAIL(error, ACCSPLIT_INVALID,
                    "the matrix is %s (%lld by %lld), so it has no factors",
                    rows != cols ? "not square" : "empty", (long long)rows, (long long)cols);
    entries->symmetry = symmetry;
    entries->triplet =
        cholmod_l_allocate_triplet((size_t)rows, (size_t)cols, 1024, 0, xtype, entries->common);
    return entries->triplet ? ACCSPLIT_OK : FAIL_NO_MEMORY(error);
}

static void append(cholmod_triplet *t, int64_t row, int64_t col, double real, double imaginary)
{
    double *values = t->x;
    ((int64_t *)t->i)[t->nnz] = row;
    ((int64_t *)t->j)[t->nnz] = col;
    if (t->xtype == CHOLMOD_REAL)
        values[t->nnz] = real;
    if (t->xtype == CHOLMOD_COMPLEX) {
        values[2 * t->nnz] = real;
        values[2 * t->nnz + 1] = imaginary;
    }
    t->nnz++;
}

accsplit_status entries_add(struct entries *entries, int64_t row, int64_t col, double real,
                            double imaginary, accsplit_error *error)
{
    cholmod_triplet *t = entries->triplet;
    enum symmetry symmetry = entries->symmetry;
    /* The room grows with what is there, since a declared count may be absurd. */
    if (t->nnz + 2 > t->nzmax && !cholmod_l_reallocate_triplet(2 * t->nzmax, t, entries->common))
        return FAIL_NO_MEMORY(error);
    append(t, row, col, real, imaginary);
    if (symmetry != GENERAL && row != col)
        append(t, col, row, symmetry == SKEW_SYMMETRIC ? -real : real,
               symmetry == SYMMETRIC ? imaginary : -imaginary);
    return ACCSPLIT_OK;
}

bool entries_repeat(const struct entries *entries)
{
    cholmod_sparse *summed = cholmod_l_triplet_to_sparse(entries->triplet, 0, entries->common);
    bool repeats = summed && (size_t)cholmod_l_nnz(summed, entries->common) < entries->triplet->nnz;
    cholmod_l_free_sparse(&summed, entries->common);
    return repeats;
}
