/* Reads Matrix Market text. CHOLMOD's reader will not do: it guesses the field and the form from
 * the first numbers, whatever the banner says, and ignores entries beyond the declared count. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "formats/matrix/entries.h"

#define BLANKS " \t"

enum { MOST_WORDS = 5 };

struct reader {
    struct text_file *file;
    struct entries *entries;
    char *words[MOST_WORDS];
    int count; /* of the line's words; it may be above MOST_WORDS */
    bool is_dense;
    int value_words;
    int64_t order, declared;
};

struct keyword {
    const char *word;
    int meaning;
};

static const struct keyword forms[] = {{"coordinate", false}, {"array", true}, {0}};
/* A field's meaning is the numbers in a value. SciPy writes unsigned-integer. */
static const struct keyword fields[] = {
    {"pattern", 0},          {"real", 1}, {"double", 1}, {"integer", 1}, {"complex", 2},
    {"unsigned-integer", 1}, {0}};
static const struct keyword symmetries[] = {{"general", GENERAL},
                                            {"symmetric", SYMMETRIC},
                                            {"skew-symmetric", SKEW_SYMMETRIC},
                                            {"hermitian", HERMITIAN},
                                            {0}};

static bool is_banner(const char *line)
{
    line += strspn(line, BLANKS);
    return *line == '%' && strncasecmp(line + strspn(line, "% "), "MatrixMarket", 12) == 0;
}

bool is_matrix_market(const char *text)
{
    for (;; text += strcspn(text, "\r\n")) {
        text += strspn(text, BLANKS "\r\n");
        if (*text != '%' || is_banner(text))
            return *text == '%';
    }
}

static void split(struct reader *r, char *line)
{
    r->count = 0;
    for (char *word; (word = strtok_r(line, BLANKS, &line)); r->count++)
        if (r->count < MOST_WORDS)
            r->words[r->count] = word;
}

/* Moves to the next line that is neither blank nor a comment. */
static bool next_line(struct reader *r)
{
    for (char *line; (line = text_file_line(r->file));) {
        line[strcspn(line, "%")] = '\0';
        split(r, line);
        if (r->count)
            return true;
    }
    return false;
}

static accsplit_status look_up(const struct keyword *keywords, const char *word, const char *what,
                               int *meaning, accsplit_error *error)
{
    char known[128] = "";
    for (const struct keyword *k = keywords; k->word; k++) {
        *meaning = k->meaning;
        if (strcasecmp(k->word, word) == 0)
            return ACCSPLIT_OK;
        TEXT_ADD(known, "%s%s", *known ? ", " : "", k->word);
    }
    return FAIL(error, ACCSPLIT_INVALID, "the banner's %s is '%.40s', but must be one of %s", what,
                word, known);
}

static accsplit_status read_banner(struct reader *r, int *symmetry, accsplit_error *error)
{
    char *line = text_file_line(r->file);
    while (!is_banner(line))
        line = text_file_line(r->file);
    split(r, line + strspn(line, BLANKS "%"));
    if (r->count != MOST_WORDS || strcasecmp(r->words[1], "matrix") != 0)
        return FAIL(error, ACCSPLIT_INVALID,
                    "the banner must be like '%%%%MatrixMarket matrix coordinate real general'");
    int is_dense = 0;
    TRY(look_up(forms, r->words[2], "form", &is_dense, error));
    TRY(look_up(fields, r->words[3], "field", &r->value_words, error));
    r->is_dense = is_dense;
    if (is_dense && !r->value_words)
        return FAIL(error, ACCSPLIT_INVALID, "an array cannot be a pattern");
    return look_up(symmetries, r->words[4], "symmetry", symmetry, error);
}

static accsplit_status read_sizes(struct reader *r, enum symmetry symmetry, accsplit_error *error)
{
    static const int xtypes[] = {CHOLMOD_PATTERN, CHOLMOD_REAL, CHOLMOD_COMPLEX};
    int64_t cols = 0;
    accsplit_error cause = {0};
    if (!next_line(r) || r->count != 3 - r->is_dense ||
        parse_size(r->words[0], "the number of rows", INT_MAX, &r->order, &cause) ||
        parse_size(r->words[1], "the number of columns", INT_MAX, &cols, &cause) ||
        (!r->is_dense &&
         parse_size(r->words[2], "the number of entries", 1LL << 53, &r->declared, &cause)))
        return FAIL(error, ACCSPLIT_INVALID, "the size line (%s) is missing or wrong%s%s",
                    r->is_dense ? "rows and columns" : "rows, columns and entries",
                    cause.status ? ": " : "", cause.message);
    if (r->is_dense && symmetry == GENERAL)
        r->declared = r->order * cols;
    else if (r->is_dense)
        r->declared = r->order * (r->order + (symmetry == SKEW_SYMMETRIC ? -1 : 1)) / 2;
    return entries_begin(r->entries, r->order, cols, xtypes[r->value_words], symmetry, error);
}

static accsplit_status read_index(const struct reader *r, int word, int64_t *index,
                                  accsplit_error *error)
{
    const char *what = word ? "the column" : "the row";
    TRY(parse_size(r->words[word], what, INT_MAX, index, error));
    if (*index < 1 || *index > r->order)
        return FAIL(error, ACCSPLIT_INVALID, "%s is %lld, but the size line allows 1 to %lld", what,
                    (long long)*index, (long long)r->order);
    --*index;
    return ACCSPLIT_OK;
}

/* An array's entry is at the place given; a coordinate entry sets it. */
static accsplit_status read_entry(struct reader *r, int64_t *row, int64_t *col,
                                  accsplit_error *error)
{
    int first = r->is_dense ? 0 : 2;
    double value[2] = {1, 0};
    if (r->count != first + r->value_words)
        return FAIL(error, ACCSPLIT_INVALID,
                    "the line has %d numbers, but by the banner an entry has %d", r->count,
                    first + r->value_words);
    if (!r->is_dense) {
        TRY(read_index(r, 0, row, error));
        TRY(read_index(r, 1, col, error));
    }
    for (int i = 0; i < r->value_words; i++) {
        char *exponent = strpbrk(r->words[first + i], "dD"); /* Fortran's */
        if (exponent)
            *exponent = 'e';
        TRY(parse_real(r->words[first + i], "the value", &value[i], error));
    }
    if (r->is_dense && value[0] == 0 && value[1] == 0)
        return ACCSPLIT_OK;
    return entries_add(r->entries, *row, *col, value[0], value[1], error);
}

static accsplit_status read_entries(struct reader *r, enum symmetry symmetry, accsplit_error *error)
{
    int64_t skips = symmetry == SKEW_SYMMETRIC;
    int64_t row = skips;
    int64_t col = 0;
    bool has_triangle[2] = {false, false};
    int64_t held = 0;
    for (; held < r->declared && next_line(r); held++) {
        TRY(read_entry(r, &row, &col, error));
        has_triangle[row < col] |= row != col;
        if (r->is_dense && ++row == r->order) {
            col++;
            row = symmetry == GENERAL ? 0 : col + skips;
        }
    }
    while (next_line(r))
        held++;
    if (held != r->declared)
        return FAIL(error, ACCSPLIT_INVALID,
                    "not valid Matrix Market: the size line declares %lld entries, but the file "
                    "holds %lld",
                    (long long)r->declared, (long long)held);
    if (symmetry != GENERAL && has_triangle[0] && has_triangle[1] && entries_repeat(r->entries))
        return FAIL(error, ACCSPLIT_INVALID,
                    "entries stand on both sides of the diagonal, and would count twice; keep one "
                    "triangle, or write 'general' in the banner");
    return ACCSPLIT_OK;
}

accsplit_status read_matrix_market(struct text_file *file, struct entries *entries,
                                   accsplit_error *error)
{
    struct reader r = {.file = file, .entries = entries};
    int symmetry = GENERAL;
    accsplit_status status = read_banner(&r, &symmetry, error);
    if (!status)
        status = read_sizes(&r, symmetry, error);
    if (!status)
        status = read_entries(&r, symmetry, error);
    return text_file_blame(file, status, error);
}
