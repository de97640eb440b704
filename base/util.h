/* Small helpers for numbers, arrays and bounded text. */
#ifndef BASE_UTIL_H
#define BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Copies or formats into a char array, cutting off what does not fit. */
#define TEXT_SET(array, ...) text_format(array, sizeof(array), __VA_ARGS__)
#define TEXT_ADD(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

/* Both return false if the text was cut. */
bool text_format(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool text_append(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Inlined with constant arguments, such a function's loops have no branches on them. */
#define SPECIALIZED static inline __attribute__((always_inline))

static inline int min_int(int a, int b)
{
    return a < b ? a : b;
}

static inline int max_int(int a, int b)
{
    return a > b ? a : b;
}

static inline int64_t ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* Unlike fmin and fmax, each of these is one instruction. */
static inline double smaller(double a, double b)
{
    return a < b ? a : b;
}

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

static inline float smaller_float(float a, float b)
{
    return a < b ? a : b;
}

static inline float larger_float(float a, float b)
{
    return a > b ? a : b;
}

static inline double clamp(double x, double low, double high)
{
    return smaller(larger(x, low), high);
}

/* Returns `items` with room for at least `needed` of them, or NULL, leaving `items` as it was. */
void *array_reserve(void *items, size_t *capacity, size_t needed, size_t item_bytes);

/* Page-aligned memory, on huge pages where the system gives them; NULL if there is none. It is
 * freed with free. */
void *pages_allocate(size_t bytes);

/* The value below which `share` of `values` lie. Sorts them; 0 if there are none. */
double quantile(double *values, size_t count, double share);

/* Reads the whole of `text` as a finite number with a decimal point, whatever the locale. */
bool text_to_double(const char *text, double *value);

/* A 64-bit checksum that tells damage from none. It is no defence against forgery. */
uint64_t checksum(const void *data, size_t bytes);

/* An environment variable's value, or NULL when it is unset or empty. */
const char *environment(const char *name);

/* Whether it is set to anything but 0. */
bool environment_is_on(const char *name);

#endif
