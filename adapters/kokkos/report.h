/* Prints and stores a finished run. */
#ifndef ADAPTERS_KOKKOS_REPORT_H
#define ADAPTERS_KOKKOS_REPORT_H

#include "adapters/kokkos/tracker.h"

/* Rank 0 prints, and every rank stores if $ACCSPLIT_KTIMER_DB is set. A failure costs one line on
 * standard error. */
void report(const struct tracker *tracker);

#endif
