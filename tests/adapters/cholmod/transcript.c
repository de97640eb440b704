/* Records a transcript, or compares with one. */
#include "tests/adapters/cholmod/transcript.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *file;
static bool writing;
static _Thread_local char current[200];

/* NOLINTBEGIN(clang-analyzer-valist.Uninitialized): it misses va_start in a file built twice */
void transcript_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current, sizeof current, format, arguments);
    va_end(arguments);
}

void transcript_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "FAILED in %s: ", current);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(1);
}
/* NOLINTEND(clang-analyzer-valist.Uninitialized) */

void transcript_open(const char *path, bool recording)
{
    writing = recording;
    file = fopen(path, recording ? "wb" : "rb");
    require(file);
}

void transcript_close(void)
{
    require(writing || fgetc(file) == EOF);
    require(fclose(file) == 0);
}

/* Returns a copy of what the recording run had in this place. */
static void *recorded(const void *data, size_t bytes)
{
    void *copy = malloc(bytes + 1);
    require(copy);
    if (!writing) {
        require(fread(copy, 1, bytes, file) == bytes);
        return copy;
    }
    require(fwrite(data, 1, bytes, file) == bytes);
    return memcpy(copy, data, bytes);
}

void transcript_number(const char *name, long number)
{
    long *expected = recorded(&number, sizeof number);
    if (number != *expected)
        transcript_fail("%s is %ld, not %ld", name, number, *expected);
    free(expected);
}

void transcript_text(const char *name, const char *text)
{
    char padded[100] = "";
    snprintf(padded, sizeof padded, "%s", text);
    char *expected = recorded(padded, sizeof padded);
    if (strcmp(padded, expected) != 0)
        transcript_fail("%s is '%s', not '%s'", name, padded, expected);
    free(expected);
}

static double value_at(const void *values, size_t i, bool single)
{
    return single ? ((const float *)values)[i] : ((const double *)values)[i];
}

size_t first_difference(const void *values, const void *expected, size_t count, bool single)
{
    double tolerance = single ? 1e-4 : 1e-12;
    for (size_t i = 0; i < count; i++) {
        double a = value_at(values, i, single);
        double b = value_at(expected, i, single);
        if (!(fabs(a - b) <= tolerance * (1 + fabs(b)) || a == b || (isnan(a) && isnan(b))))
            return i;
    }
    return count;
}

void transcript_values(const char *name, const void *values, size_t count, bool single)
{
    transcript_number(name, (long)count);
    void *expected = recorded(values, count * (single ? sizeof(float) : sizeof(double)));
    size_t at = first_difference(values, expected, count, single);
    if (at < count)
        transcript_fail("%s[%zu] of %zu is %.17g, not %.17g", name, at, count,
                        value_at(values, at, single), value_at(expected, at, single));
    free(expected);
}
