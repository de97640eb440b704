/* What a program saw of CHOLMOD. One run records it in a file, and another is held to that. */
#ifndef TESTS_ADAPTERS_CHOLMOD_TRANSCRIPT_H
#define TESTS_ADAPTERS_CHOLMOD_TRANSCRIPT_H

#include <stdbool.h>
#include <stddef.h>

void transcript_open(const char *path, bool recording);
void transcript_close(void);

/* Names what this thread is doing, for the message if it fails. */
void transcript_case(const char *format, ...) __attribute__((format(printf, 1, 2)));
__attribute__((noreturn, format(printf, 1, 2))) void transcript_fail(const char *format, ...);

#define require(condition) ((condition) ? (void)0 : transcript_fail("not true: %s", #condition))
#define agree(number) transcript_number(#number, (long)(number))

void transcript_number(const char *name, long number);
void transcript_text(const char *name, const char *text);

/* Doubles or floats, which must agree to rounding, and in being NaN. */
void transcript_values(const char *name, const void *values, size_t count, bool single);

/* The first index at which two arrays differ by more than rounding, or `count`. */
size_t first_difference(const void *values, const void *expected, size_t count, bool single);

#endif
