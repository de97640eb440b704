/* The pattern of a Matrix Market file, read with CHOLMOD. */
#include "tools/analyse/matrix.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

/* CHOLMOD's handler takes no context. */
static char complaint[256];

static void note_complaint(int status, const char *file, int line, const char *message)
{
    (void)file, (void)line;
    if (status < 0 && !*complaint)
        TEXT_SET(complaint, "%s", message);
}

static cholmod_sparse *read_sparse(FILE *file, cholmod_common *common)
{
    enum { BOTH_TRIANGLES = 1 };
    int kind = 0;
    /* The command has seen that the banner is there. This passes a byte-order mark or blanks. */
    int first = fgetc(file);
    while (first != EOF && first != '%')
        first = fgetc(file);
    ungetc(first, file);
    void *matrix = cholmod_read_matrix(file, BOTH_TRIANGLES, &kind, common);
    if (!matrix || kind != CHOLMOD_DENSE)
        return matrix;
    cholmod_dense *dense = matrix;
    cholmod_sparse *sparse = cholmod_dense_to_sparse(dense, false, common);
    cholmod_free_dense(&dense, common);
    return sparse;
}

accsplit_status matrix_read(const char *path, const char *name, cholmod_common *common,
                            cholmod_sparse **pattern, accsplit_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(error, ACCSPLIT_IO, "cannot read %s: %s", name, strerror(errno));
    common->print = 0;
    common->error_handler = note_complaint;
    cholmod_sparse *matrix = read_sparse(file, common);
    long stopped = ftell(file);
    long line = 0;
    for (rewind(file); !matrix && stopped > 0; stopped--)
        line += fgetc(file) == '\n';
    fclose(file);
    if (!matrix)
        return FAIL(error, ACCSPLIT_INVALID, "%s, near line %ld: not valid Matrix Market: %s", name,
                    line, complaint);
    size_t rows = matrix->nrow;
    size_t cols = matrix->ncol;
    /* The columns of the transpose are the rows. */
    cholmod_sparse *by_rows = rows == cols && rows ? cholmod_transpose(matrix, 0, common) : NULL;
    cholmod_sparse *diagonal = by_rows ? cholmod_speye(rows, rows, CHOLMOD_PATTERN, common) : NULL;
    *pattern = diagonal ? cholmod_add(by_rows, diagonal, (double[]){1, 0}, (double[]){1, 0}, false,
                                      true, common)
                        : NULL;
    cholmod_free_sparse(&matrix, common);
    cholmod_free_sparse(&by_rows, common);
    cholmod_free_sparse(&diagonal, common);
    if (rows != cols || !rows)
        return FAIL(error, ACCSPLIT_INVALID, "%s is %s (%zu by %zu), so it has no LU factorization",
                    name, rows != cols ? "not square" : "empty", rows, cols);
    return *pattern ? ACCSPLIT_OK : FAIL(error, ACCSPLIT_NO_MEMORY, "%s: %s", name, complaint);
}
