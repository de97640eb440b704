/* Prints and stores a finished run. */
#ifndef INSTRUMENTS_KOKKOS_REPORT_H
#define INSTRUMENTS_KOKKOS_REPORT_H

#include "instruments/kokkos/tracker.h"

/* Rank 0 prints, and every rank stores if $ACCSPLIT_KTIMER_DB is set. A failure costs one line on
 * standard error. */
void report(const struct tracker *tracker);

#endif
