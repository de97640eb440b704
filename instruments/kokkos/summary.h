/* A finished run as rows: the longest first, each under its region or direction. */
#ifndef INSTRUMENTS_KOKKOS_SUMMARY_H
#define INSTRUMENTS_KOKKOS_SUMMARY_H

#include "db/results.h"
#include "instruments/kokkos/tracker.h"

struct summary {
    const struct tracker *tracker;
    const struct entry **entries; /* by parent, then in the order of the report */
    size_t count;
    double kernel_seconds;
    accsplit_model *model;     /* NULL if no copy crosses to a device, or there is no profile */
    accsplit_error no_profile; /* why there is none, if one was wanted */
};

/* False when there is no memory. Call summary_close whatever this returns. */
bool summary_open(struct summary *summary, const struct tracker *tracker);
void summary_close(struct summary *summary);

/* Kernels, then regions, then copies. A row lasts only for the call. */
typedef void row_callback(void *context, enum kind kind, const struct kokkos_row *row);
void summary_walk(const struct summary *summary, row_callback *callback, void *context);

#endif
