/* Fortran's formats, and its rules for reading a number from a field. */
#include "formats/matrix/fortran.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

#define BLANKS " \t"
#define EXPONENT_LETTERS "EDQedq"

enum { MOST_NUMBER = 9999, MOST_DEPTH = 4, NO_NUMBER = -1 };

struct format_parser {
    const char *at;
    struct fortran_format *format;
    struct fortran_field next; /* the place and the modes of the next field */
    int items;                 /* bounds the work on repeats inside repeats */
};

/* Blanks mean nothing in a format. */
static bool take(struct format_parser *p, const char *letters)
{
    const char *at = p->at;
    for (; *letters; letters++, at++) {
        at += strspn(at, BLANKS);
        if (toupper((unsigned char)*at) != *letters)
            return false;
    }
    p->at = at;
    return true;
}

static int take_number(struct format_parser *p)
{
    int number = NO_NUMBER;
    for (p->at += strspn(p->at, BLANKS); isdigit((unsigned char)*p->at); p->at++)
        number = min_int(10 * max_int(number, 0) + *p->at - '0', MOST_NUMBER);
    return number;
}

static bool parse_fields(struct format_parser *p, int repeats)
{
    bool is_integer = take(p, "I");
    if (!is_integer && !take(p, "ES") && !take(p, "EN") && !take(p, "E") && !take(p, "D") &&
        !take(p, "F") && !take(p, "G"))
        return false;
    struct fortran_field field = p->next;
    field.width = take_number(p);
    field.decimals = take(p, ".") ? take_number(p) : 0;
    if (take(p, "E"))
        take_number(p); /* the exponent's digits matter only to a writer */
    if (field.width < 1 || field.width > MOST_FORTRAN_WIDTH || field.decimals < 0 ||
        repeats > MOST_FORTRAN_FIELDS - p->format->count)
        return false;
    if (is_integer)
        field.decimals = field.scale = 0;
    for (; repeats > 0; repeats--, field.start += field.width)
        p->format->fields[p->format->count++] = field;
    p->next.start = field.start;
    return true;
}

static bool parse_group(struct format_parser *p, int repeats, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): formats nest, to MOST_DEPTH */
static bool parse_item(struct format_parser *p, int depth)
{
    int sign = take(p, "-") ? -1 : 1;
    take(p, "+");
    int number = take_number(p);
    int repeats = number == NO_NUMBER ? 1 : number;
    if (take(p, "("))
        return parse_group(p, repeats, depth + 1);
    if (take(p, "P"))
        p->next.scale = sign * repeats;
    else if (take(p, "X"))
        p->next.start += repeats;
    else if (take(p, "BN"))
        p->next.blanks_are_zeros = false;
    else if (take(p, "BZ"))
        p->next.blanks_are_zeros = true;
    else if (!take(p, ",") && !take(p, ":") && !take(p, "SP") && !take(p, "S"))
        return parse_fields(p, repeats);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): formats nest, to MOST_DEPTH */
static bool parse_group(struct format_parser *p, int repeats, int depth)
{
    const char *first = p->at;
    for (int i = 0; i < repeats; i++)
        for (p->at = first; !take(p, ")");)
            if (depth > MOST_DEPTH || ++p->items > MOST_NUMBER || !parse_item(p, depth))
                return false;
    return repeats > 0;
}

accsplit_status fortran_format_parse(const char **text, struct fortran_format *format,
                                     accsplit_error *error)
{
    const char *start = *text + strspn(*text, BLANKS);
    struct format_parser p = {.at = start, .format = format};
    format->count = 0;
    if (!take(&p, "(") || !parse_group(&p, 1, 1) || !format->count)
        return FAIL(error, ACCSPLIT_INVALID,
                    "a Fortran format such as (16I5) or (4E20.12) should stand where '%.*s' does",
                    min_int((int)strcspn(start, BLANKS), 40), start);
    *text = p.at;
    return ACCSPLIT_OK;
}

/* A number without blanks. Its exponent may lack the letter, as in 1.5-100. */
static bool parse_number(const char *text, int decimals, int scale, double *value)
{
    size_t digits = strspn(text, "+-");
    digits += strspn(text + digits, "0123456789.");
    const char *exponent = text + digits;
    long power = -scale;
    if (*exponent) {
        exponent += strchr(EXPONENT_LETTERS, *exponent) != NULL;
        char *end;
        power = strtol(exponent, &end, 10);
        if (end == exponent || *end || power < -MOST_NUMBER || power > MOST_NUMBER)
            return false;
    }
    if (!memchr(text, '.', digits))
        power -= decimals;
    char plain[MOST_FORTRAN_WIDTH + 16];
    TEXT_SET(plain, "%.*se%ld", (int)digits, text, power);
    return text_to_double(plain, value);
}

/* Blanks before a number never count, and a blank field is zero. */
static bool parse_field(const char *text, int width, const struct fortran_field *field,
                        double *value)
{
    char packed[MOST_FORTRAN_WIDTH + 1] = "0";
    int length = 0;
    for (int i = 0; i < width; i++) {
        if (text[i] != ' ')
            packed[length++] = text[i];
        else if (length && field->blanks_are_zeros)
            packed[length++] = '0';
    }
    return parse_number(packed, field->decimals, field->scale, value);
}

static bool parse_word(const char *text, size_t length, double *value)
{
    const struct fortran_field plain = {0};
    return length <= MOST_FORTRAN_WIDTH && parse_field(text, (int)length, &plain, value);
}

static bool has_one_word_at_most(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    while (end > at && end[-1] == ' ')
        end--;
    for (; at < end; at++)
        if (*at == '\t' || (*at == ' ' && !strchr(EXPONENT_LETTERS, at[-1])))
            return false;
    return true;
}

/* Whether each number lies in a field of its own. Numbers that touch may be one that is cut in two,
 * unless every number ends in its field's last column. */
static bool is_in_columns(const struct fortran_read *read)
{
    enum { CARD_LABEL = 72 }; /* a card's last eight columns may number it */
    const char *line = read->line;
    bool touch = false;
    bool end_early = false;
    int end = 0;
    for (int i = 0; i < read->format->count && i < read->left; i++) {
        const struct fortran_field *field = &read->format->fields[i];
        if (field->start >= read->length)
            break;
        if (end + (int)strspn(line + end, " ") < field->start)
            return false;
        end = min_int(field->start + field->width, read->length);
        if (!has_one_word_at_most(line + field->start, line + end))
            return false;
        touch |= field->start && line[field->start - 1] != ' ' && line[field->start] != ' ';
        end_early |= (int)strspn(line + field->start, " ") < field->width &&
                     (line[end - 1] == ' ' || end < field->start + field->width);
    }
    return !(touch && end_early) &&
           (end == read->length || end + (int)strspn(line + end, " ") >= CARD_LABEL);
}

static bool has_only_numbers(const char *line)
{
    double value;
    for (line += strspn(line, BLANKS); *line; line += strspn(line, BLANKS)) {
        size_t length = strcspn(line, BLANKS);
        if (!parse_word(line, length, &value))
            return false;
        line += length;
    }
    return true;
}

/* Some programs, SciPy among them, write other widths than their format says. */
static bool start_line(struct fortran_read *read)
{
    char *line = text_file_line(read->file);
    if (!line)
        return false;
    size_t length = strlen(line);
    while (length && strchr(BLANKS, line[length - 1]))
        line[--length] = '\0';
    read->line = line;
    read->length = length < MOST_LINE_BYTES ? (int)length : MOST_LINE_BYTES;
    read->field = 0;
    read->is_free = !read->format->fields->blanks_are_zeros &&
                    (read->is_free || !is_in_columns(read)) && has_only_numbers(line);
    return true;
}

/* Fortran would pad a short line with zeros, and so hide that a file was cut short. */
static bool is_at_line_end(const struct fortran_read *read)
{
    if (!read->line || read->is_free)
        return !read->line || !*read->line;
    return read->field == read->format->count ||
           read->format->fields[read->field].start >= read->length;
}

accsplit_status fortran_read_next(struct fortran_read *read, const char *what, double *value,
                                  accsplit_error *error)
{
    while (is_at_line_end(read))
        if (!start_line(read))
            return FAIL(error, ACCSPLIT_INVALID, "the file is cut short: it lacks %lld of its %s",
                        (long long)read->left, what);
    const char *text;
    size_t length;
    bool is_number;
    if (read->is_free) {
        text = read->line + strspn(read->line, BLANKS);
        length = strcspn(text, BLANKS);
        read->line = text + length;
        is_number = parse_word(text, length, value);
    } else {
        const struct fortran_field *field = &read->format->fields[read->field++];
        text = read->line + field->start;
        length = (size_t)min_int(field->width, read->length - field->start);
        is_number = parse_field(text, (int)length, field, value);
    }
    read->left--;
    if (!is_number)
        return FAIL(error, ACCSPLIT_INVALID, "'%.*s' is among the %s, but is not a number",
                    (int)length, text, what);
    return ACCSPLIT_OK;
}
