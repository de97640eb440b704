/* Reads Rutherford-Boeing and Harwell-Boeing text. SuiteSparse's RBio will not do: it ignores the
 * formats in the header, and refuses rows that do not ascend. */
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "formats/matrix/entries.h"
#include "formats/matrix/fortran.h"

#define BLANKS " \t"

enum { POINTERS, INDICES, VALUES, SECTIONS };

struct boeing_reader {
    struct text_file *file;
    struct entries *entries;
    int64_t order, count;
    int value_parts;
    struct fortran_format format[SECTIONS];
    int64_t *integers[VALUES]; /* the pointers and the indices, counting from 0 */
};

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
    type += strspn(type, BLANKS);
    return strspn(type, "RCIPQSUHZAErcipqsuhzae") == 3 && formats[strspn(formats, BLANKS)] == '(';
}

static accsplit_status next_count(char **rest, const char *what, int64_t most, int64_t *count,
                                  accsplit_error *error)
{
    const char *word = strtok_r(*rest, BLANKS, rest);
    if (!word)
        return FAIL(error, ACCSPLIT_INVALID, "%s is missing", what);
    return parse_size(word, what, most, count, error);
}

static accsplit_status read_type_and_sizes(struct boeing_reader *r, accsplit_error *error)
{
    static const int xtypes[] = {CHOLMOD_PATTERN, CHOLMOD_REAL, CHOLMOD_COMPLEX};
    static const enum symmetry symmetries[] = {GENERAL, GENERAL, SYMMETRIC, SKEW_SYMMETRIC,
                                               HERMITIAN};
    static const char kinds[] = "URSZH";
    char *type = text_file_line(r->file);
    type += strspn(type, BLANKS);
    char *rest = type + 3;
    for (char *letter = type; letter < rest; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    const char *kind = strchr(kinds, type[1]);
    if (type[2] == 'E')
        return FAIL(error, ACCSPLIT_INVALID,
                    "it holds finite elements, which must be assembled first");
    if (!strchr("RCIPQ", type[0]) || !kind || type[2] != 'A')
        return FAIL(error, ACCSPLIT_INVALID, "'%.3s' is no type of matrix, as RUA or RSA are",
                    type);
    r->value_parts = strchr("PQ", type[0]) ? 0 : 1 + (type[0] == 'C');
    int64_t cols = 0;
    TRY(next_count(&rest, "the number of rows", INT_MAX, &r->order, error));
    TRY(next_count(&rest, "the number of columns", INT_MAX, &cols, error));
    TRY(next_count(&rest, "the number of entries", 1LL << 52, &r->count, error));
    return entries_begin(r->entries, r->order, cols, xtypes[r->value_parts],
                         symmetries[kind - kinds], error);
}

static accsplit_status read_header(struct boeing_reader *r, accsplit_error *error)
{
    text_file_line(r->file); /* the title */
    /* The lines in all, in each section and, only in Harwell-Boeing, of right-hand sides. */
    char *line_counts = text_file_line(r->file);
    long side_lines = 0;
    for (int i = 0; i < 1 + SECTIONS + 1; i++)
        side_lines = strtol(line_counts, &line_counts, 10);
    TRY(read_type_and_sizes(r, error));
    const char *formats = text_file_line(r->file);
    for (int section = 0; section < (r->value_parts ? SECTIONS : VALUES); section++)
        TRY(fortran_format_parse(&formats, &r->format[section], error));
    if (side_lines > 0)
        text_file_line(r->file);
    return ACCSPLIT_OK;
}

/* Each is from 1 to `most` in the file. The room grows with what is there, since a declared count
 * may be absurd. */
static accsplit_status read_integers(struct boeing_reader *r, int section, int64_t count,
                                     int64_t most, accsplit_error *error)
{
    const char *what = section == POINTERS ? "column pointers" : "row indices";
    struct fortran_read read = {.file = r->file, .format = &r->format[section], .left = count};
    size_t capacity = 0;
    for (int64_t i = 0; i < count; i++) {
        double value = 0;
        TRY(fortran_read_next(&read, what, &value, error));
        if (value < 1 || value > (double)most || value != floor(value))
            return FAIL(error, ACCSPLIT_INVALID,
                        "%.16g is among the %s, which the header allows to be 1 to %lld", value,
                        what, (long long)most);
        int64_t *grown =
            array_reserve(r->integers[section], &capacity, (size_t)i + 1, sizeof *grown);
        if (!grown)
            return FAIL_NO_MEMORY(error);
        r->integers[section] = grown;
        grown[i] = (int64_t)value - 1;
    }
    return ACCSPLIT_OK;
}

static accsplit_status read_pointers(struct boeing_reader *r, accsplit_error *error)
{
    TRY(read_integers(r, POINTERS, r->order + 1, r->count + 1, error));
    const int64_t *starts = r->integers[POINTERS];
    bool are_right = starts && starts[0] == 0 && starts[r->order] == r->count;
    for (int64_t col = 0; are_right && col < r->order; col++)
        are_right = starts[col] <= starts[col + 1];
    if (!are_right)
        return FAIL(error, ACCSPLIT_INVALID, "the column pointers must ascend from 1 to %lld",
                    (long long)r->count + 1);
    return ACCSPLIT_OK;
}

static accsplit_status read_values(struct boeing_reader *r, accsplit_error *error)
{
    struct fortran_read read = {
        .file = r->file, .format = &r->format[VALUES], .left = r->value_parts * r->count};
    for (int64_t i = 0, col = 0; i < r->count; i++) {
        double value[2] = {1, 0};
        while (i == r->integers[POINTERS][col + 1])
            col++;
        for (int part = 0; part < r->value_parts; part++)
            TRY(fortran_read_next(&read, "values", &value[part], error));
        TRY(entries_add(r->entries, r->integers[INDICES][i], col, value[0], value[1], error));
    }
    return ACCSPLIT_OK;
}

static accsplit_status read_sections(struct boeing_reader *r, accsplit_error *error)
{
    TRY(read_header(r, error));
    TRY(read_pointers(r, error));
    TRY(read_integers(r, INDICES, r->count, r->order, error));
    return read_values(r, error);
}

accsplit_status read_rutherford_boeing(struct text_file *file, struct entries *entries,
                                       accsplit_error *error)
{
    struct boeing_reader r = {.file = file, .entries = entries};
    accsplit_status status = text_file_blame(file, read_sections(&r, error), error);
    free(r.integers[POINTERS]);
    free(r.integers[INDICES]);
    if (!status && entries_repeat(entries))
        return FAIL(error, ACCSPLIT_INVALID, "%s holds an entry twice%s", file->name,
                    entries->symmetry == GENERAL ? "" : ", or on both sides of the diagonal");
    return status;
}
