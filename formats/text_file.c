/* Reading a text file line by line, and the numbers in it. */
#include "formats/text_file.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/util.h"

#define DIGITS "0123456789"

static accsplit_status too_large(const struct text_file *file, accsplit_error *error)
{
    return FAIL(error, ACCSPLIT_INVALID, "%s is larger than the limit of %d MiB; split it",
                file->name, MOST_FILE_BYTES >> 20);
}

static accsplit_status check_text(const struct text_file *file, const char *bytes, size_t count,
                                  accsplit_error *error)
{
    if (memchr(bytes, '\0', count))
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s holds zero bytes, so it is binary, compressed or UTF-16; save it as UTF-8 "
                    "text",
                    file->name);
    return ACCSPLIT_OK;
}

static accsplit_status start_reading(struct text_file *file, size_t count, accsplit_error *error)
{
    const char byte_order_mark[] = "\xef\xbb\xbf";
    file->end = file->bytes + count;
    *file->end = '\0';
    file->next = file->bytes + (strncmp(file->bytes, byte_order_mark, 3) == 0 ? 3 : 0);
    long line = 1;
    for (const char *at = file->next; at < file->end; at++) {
        size_t length = strcspn(at, "\r\n");
        if (length > MOST_LINE_BYTES)
            return FAIL(error, ACCSPLIT_INVALID, "%s, line %ld: longer than the limit of %d MiB",
                        file->name, line, MOST_LINE_BYTES >> 20);
        at += length;
        line += at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
    }
    return ACCSPLIT_OK;
}

static accsplit_status read_all(struct text_file *file, FILE *stream, accsplit_error *error)
{
    enum { CHUNK = 1 << 16 };
    struct stat facts;
    if (fstat(fileno(stream), &facts) == 0 && facts.st_size > MOST_FILE_BYTES)
        return too_large(file, error);
    size_t capacity = 0;
    size_t count = 0;
    for (size_t got = CHUNK; got == CHUNK; count += got) {
        if (count > MOST_FILE_BYTES)
            return too_large(file, error);
        char *grown = array_reserve(file->bytes, &capacity, count + CHUNK + 1, 1);
        if (!grown)
            return FAIL_NO_MEMORY(error);
        file->bytes = grown;
        got = fread(grown + count, 1, CHUNK, stream);
        TRY(check_text(file, grown + count, got, error));
    }
    if (ferror(stream))
        return FAIL(error, ACCSPLIT_IO, "cannot read %s: %s", file->name, strerror(errno));
    return start_reading(file, count, error);
}

accsplit_status text_file_open(struct text_file *file, const char *path, accsplit_error *error)
{
    bool is_input = strcmp(path, "-") == 0;
    *file = (struct text_file){.name = is_input ? "standard input" : path};
    FILE *stream = is_input ? stdin : fopen(path, "re");
    if (!stream)
        return FAIL(error, ACCSPLIT_IO, "cannot read %s: %s", path, strerror(errno));
    accsplit_status status = read_all(file, stream, error);
    if (!is_input)
        fclose(stream);
    return status;
}

accsplit_status text_file_of(struct text_file *file, const char *name, const void *bytes,
                             size_t count, accsplit_error *error)
{
    *file = (struct text_file){.name = name, .bytes = malloc(count + 1)};
    if (!file->bytes)
        return FAIL_NO_MEMORY(error);
    memcpy(file->bytes, bytes, count);
    TRY(check_text(file, file->bytes, count, error));
    return start_reading(file, count, error);
}

void text_file_close(struct text_file *file)
{
    free(file->bytes);
    file->bytes = file->next = file->end = NULL;
}

char *text_file_line(struct text_file *file)
{
    if (file->next >= file->end)
        return NULL;
    char *line = file->next;
    char *ending = line + strcspn(line, "\r\n");
    file->next = ending + (ending[0] == '\r' && ending[1] == '\n' ? 2 : 1);
    *ending = '\0';
    file->line++;
    return line;
}

bool is_title(const char *line)
{
    int numbers = 0;
    int words = 0;
    for (const char *at = line; *at; at += strspn(at, NUMBER_SEPARATORS)) {
        size_t length = strcspn(at, NUMBER_SEPARATORS);
        bool is_number =
            strchr(DIGITS "+-.", *at) ||
            (length == 3 && (!strncasecmp(at, "nan", 3) || !strncasecmp(at, "inf", 3)));
        if (is_number && at == line)
            return false;
        numbers += is_number;
        words += !is_number;
        at += length;
    }
    return words >= numbers &&
           strpbrk(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

accsplit_status text_file_blame(const struct text_file *file, accsplit_status status,
                                accsplit_error *error)
{
    if (status && error)
        error_set(error, status, "%s, line %ld: %s", file->name, file->line, error->message);
    return status;
}

/* Such as 1,024 or 1.024, where `mark` may stand for thousands or for decimals. */
static bool may_be_thousands(const char *text, char mark)
{
    size_t lead = strspn(text, DIGITS);
    return lead >= 1 && lead <= 3 && *text != '0' && text[lead] == mark &&
           strspn(text + lead + 1, DIGITS) == 3 && !text[lead + 4];
}

accsplit_status parse_real(const char *text, const char *what, double *value, accsplit_error *error)
{
    char plain[64];
    bool fits = TEXT_SET(plain, "%s", text);
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    if (!fits || plain[strspn(plain, DIGITS "+-.eE")] || !text_to_double(plain, value))
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s is '%.40s', which is not a number; write it without units or thousands "
                    "separators",
                    what, text);
    return ACCSPLIT_OK;
}

accsplit_status parse_size(const char *text, const char *what, int64_t most, int64_t *value,
                           accsplit_error *error)
{
    enum { EXACT_DIGITS = 15 };
    double real = 0;
    size_t digits = strspn(text, DIGITS);
    if (digits && digits <= EXACT_DIGITS && !text[digits])
        real = (double)strtoll(text, NULL, 10);
    else if (may_be_thousands(text, '.') || may_be_thousands(text, ','))
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s is '%s', which could have thousands or decimals; write only its digits",
                    what, text);
    else
        TRY(parse_real(text, what, &real, error));
    if (real < 0)
        return FAIL(error, ACCSPLIT_INVALID, "%s is %.40s, but cannot be negative", what, text);
    if (real != floor(real) || real > (double)most)
        return FAIL(error, ACCSPLIT_INVALID, "%s is %.40s, but must be a whole number up to %lld",
                    what, text, (long long)most);
    *value = (int64_t)real;
    return ACCSPLIT_OK;
}

accsplit_status parse_int_size(const char *text, const char *what, int *value,
                               accsplit_error *error)
{
    int64_t wide = 0;
    TRY(parse_size(text, what, INT_MAX, &wide, error));
    *value = (int)wide;
    return ACCSPLIT_OK;
}
