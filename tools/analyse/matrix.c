/* The pattern of a Matrix Market file, read with CHOLMOD. */
#include "tools/analyse/matrix.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

/* Blanks, and the bytes of a byte-order mark. */
#define INDENT "\xef\xbb\xbf \t"

/* CHOLMOD's handler takes no context. */
static char complaint[256];

static void note_complaint(int status, const char *file, int line, const char *message)
{
    (void)file, (void)line;
    if (status < 0 && !*complaint)
        TEXT_SET(complaint, "%s", message);
}

struct lines {
    FILE *file;
    long count;
    enum { BETWEEN, INSIDE, IN_COMMENT } place;
    bool past_banner;
};

/* Any line ending comes back as LF. */
static int next_byte(FILE *file)
{
    int c = getc_unlocked(file);
    int next = c == '\r' ? getc_unlocked(file) : '\n';
    if (next != '\n')
        ungetc(next, file);
    return c == '\r' ? '\n' : c;
}

/* CHOLMOD refuses indented lines and long comments, so it gets neither. It gets one line at a time,
 * so that the count says where it stopped. */
static ssize_t next_line(void *context, char *line, size_t room)
{
    struct lines *lines = context;
    size_t length = 0;
    for (int c; length < room && (c = next_byte(lines->file)) != EOF;) {
        if (lines->place == BETWEEN && !strchr(INDENT, c)) {
            lines->count++;
            lines->place = c == '\n' || (c == '%' && lines->past_banner) ? IN_COMMENT : INSIDE;
            lines->past_banner |= c == '%';
        }
        if (lines->place == INSIDE)
            line[length++] = (char)c;
        if (c == '\n')
            lines->place = BETWEEN;
        if (c == '\n' && length)
            break;
    }
    return ferror(lines->file) ? -1 : (ssize_t)length;
}

static cholmod_sparse *read_sparse(FILE *file, cholmod_common *common)
{
    enum { BOTH_TRIANGLES = 1 };
    int kind = 0;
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
    struct lines lines = {.file = fopen(path, "re")};
    if (!lines.file)
        return FAIL(error, ACCSPLIT_IO, "cannot read %s: %s", name, strerror(errno));
    common->print = 0;
    common->error_handler = note_complaint;
    FILE *file = fopencookie(&lines, "r", (cookie_io_functions_t){.read = next_line});
    cholmod_sparse *matrix = file ? read_sparse(file, common) : NULL;
    fclose(lines.file);
    if (!file)
        return FAIL_NO_MEMORY(error);
    fclose(file);
    if (!matrix)
        return FAIL(error, ACCSPLIT_INVALID, "%s, near line %ld: not valid Matrix Market: %s", name,
                    lines.count, complaint);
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
