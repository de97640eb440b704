/* Random panels on a device, with their sources and what they must become. */
#ifndef TESTS_DEVICE_TARGETS_H
#define TESTS_DEVICE_TARGETS_H

#include <complex.h>

#include "device/device.h"

enum { TALLEST = 300, MOST_SOURCES = 4, MOST_TARGETS = 40 };

/* A test sets these first. */
extern struct device *device;
extern uint64_t random_state;
extern char type;
extern bool is_lu;
extern int deepest; /* a source's k */

/* For LU, each column of the twin follows L's. */
struct target {
    struct factor_panel panel;
    int32_t rows[TALLEST];
    double complex *start, *wanted;
    struct factor_source sources[MOST_SOURCES];
    int32_t source_rows[MOST_SOURCES][TALLEST];
    int direct_rows[MOST_SOURCES];
    int count; /* of sources */
};

/* All that is on the device is released at once. */
void *device_allocate(size_t bytes);
void release_all(void);

/* The result is freed with test_free. */
double complex *fetch_values(const struct factor_panel *panel);

/* Its values are not yet on the device. */
void draw_target(struct target *t, int widest, int tallest, int sources, bool factors);
void send_target(struct target *t);
void free_target(struct target *t);

/* Each returns a checksum of the result's bits. The second is for an LU that has been factored, and
 * counts its exchanged rows. */
uint64_t check_target(const struct target *t);
uint64_t check_lu_factors(const struct target *t, int *exchanged);

#endif
