/* Reads Rutherford-Boeing and Harwell-Boeing text with RBio. */
#include <RBio.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/util.h"
#include "tools/analyse/matrix.h"

enum { POINTERS, INDICES, VALUES, SECTIONS };

static const char *after_line(const char *text)
{
    text += strcspn(text, "\r\n");
    return text + (strncmp(text, "\r\n", 2) == 0 ? 2 : *text != '\0');
}

/* The third line starts with a type such as RSA, and the fourth with a Fortran format. */
bool is_rutherford_boeing(const char *text)
{
    const char *type = after_line(after_line(text));
    const char *formats = after_line(type);
    type += strspn(type, " ");
    return strspn(type, "RCIPQSUHZAErcipqsuhzae") == 3 && formats[strspn(formats, " ")] == '(';
}

/* The width of a field in the next format, such as (16I5) or (1P,4E20.12); 0 if there is none. */
static size_t next_width(char **formats)
{
    char *letter = strpbrk(*formats, "IEDFGiedfg");
    return letter ? strtoul(letter + 1, formats, 10) : 0;
}

/* Fortran's fields may touch, but RBio needs blanks between them. */
static void put_fields(FILE *copy, const char *line, size_t width)
{
    size_t length = strlen(line);
    while (length && line[length - 1] == ' ')
        length--;
    bool is_aligned = width && length % width == 0;
    for (size_t end = width; is_aligned && end <= length; end += width)
        is_aligned = line[end - 1] != ' ';
    for (size_t at = 0, step = is_aligned ? width : length; at < length; at += step)
        fprintf(copy, " %.*s", (int)step, line + at);
    fputc('\n', copy);
}

/* RBio also knows nothing of Harwell-Boeing's line about right-hand sides. */
static void put_plainly(FILE *copy, struct text_file *file)
{
    long lines[SECTIONS + 1];
    fprintf(copy, "%-80.80s\n", text_file_line(file));
    char *counts = text_file_line(file);
    fprintf(copy, "%s\n", counts);
    strtol(counts, &counts, 10);
    for (int section = 0; section <= SECTIONS; section++)
        lines[section] = strtol(counts, &counts, 10);
    char *type = text_file_line(file);
    char *formats = text_file_line(file);
    fprintf(copy, "%s\n%s\n", type + strspn(type, " "), formats);
    if (lines[SECTIONS] > 0)
        text_file_line(file);
    char *line;
    for (int section = 0; section < SECTIONS; section++) {
        size_t width = next_width(&formats);
        for (long i = 0; i < lines[section] && (line = text_file_line(file)); i++)
            put_fields(copy, line, width);
    }
}

static const char *cause_of(int64_t status)
{
    switch (status) {
    case RBIO_CP_INVALID:
    case RBIO_CP_IOERROR:
        return "its column pointers are wrong or cut short";
    case RBIO_ROW_INVALID:
    case RBIO_ROW_IOERROR:
    case RBIO_JUMBLED:
        return "its row indices are wrong or cut short";
    case RBIO_VALUE_IOERROR:
        return "its values are wrong or cut short";
    case RBIO_DUPLICATE:
        return "it holds an entry twice";
    case RBIO_EXTRANEOUS:
        return "it is symmetric, but has entries above the diagonal";
    case RBIO_UNSUPPORTED:
        return "it holds finite elements, which must be assembled first";
    case RBIO_OUT_OF_MEMORY:
        return "the sizes in its header do not fit in memory";
    default:
        return "its header is wrong";
    }
}

static accsplit_status read_copy(char *path, struct entries *entries, accsplit_error *error)
{
    enum { BOTH_TRIANGLES = 1, KEEP_ZEROS = 0, PATTERN = 1 };
    char title[73], key[9], type[4];
    int64_t rows, cols, kind, symmetry, count, zeros;
    int64_t *starts = NULL, *indices = NULL;
    double *real = NULL, *imaginary = NULL;
    int64_t result =
        RBread(path, BOTH_TRIANGLES, KEEP_ZEROS, title, key, type, &rows, &cols, &kind, &symmetry,
               &count, &zeros, &starts, &indices, &real, &imaginary, NULL, NULL);
    if (result != RBIO_OK)
        return FAIL(error, ACCSPLIT_INVALID, "not valid Rutherford-Boeing: %s", cause_of(result));
    int xtype = kind == PATTERN ? CHOLMOD_PATTERN : imaginary ? CHOLMOD_COMPLEX : CHOLMOD_REAL;
    accsplit_status status = entries_begin(entries, rows, cols, xtype, GENERAL, error);
    for (int64_t col = 0; !status && col < cols; col++)
        for (int64_t i = starts[col]; !status && i < starts[col + 1]; i++)
            status = entries_add(entries, indices[i], col, real ? real[i] : 1,
                                 imaginary ? imaginary[i] : 0, error);
    free(starts);
    free(indices);
    free(real);
    free(imaginary);
    return status;
}

accsplit_status read_rutherford_boeing(struct text_file *file, struct entries *entries,
                                       accsplit_error *error)
{
    /* RBio reads only from a path. */
    char path[64];
    FILE *copy = fdopen(memfd_create("matrix", MFD_CLOEXEC), "w");
    if (!copy)
        return FAIL_NO_MEMORY(error);
    put_plainly(copy, file);
    TEXT_SET(path, "/proc/self/fd/%d", fileno(copy));
    accsplit_status status =
        fflush(copy) == 0 ? read_copy(path, entries, error) : FAIL_NO_MEMORY(error);
    fclose(copy);
    if (status)
        error_set(error, status, "%s: %s", file->name, error->message);
    return status;
}
