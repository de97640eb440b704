/* Loading METIS and CAMD apart from the program's own. */
#ifndef ANALYSIS_LIBRARIES_H
#define ANALYSIS_LIBRARIES_H

#include "analysis/module/partitioners.h"

/* The first call loads them for good. ACCSPLIT_IO if that failed. */
accsplit_status partitioners_load(const struct partitioners **partitioners, accsplit_error *error);

#endif
