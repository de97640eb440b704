/* The analysis for any node, which need not be the one that runs it. */
#ifndef ANALYSIS_ANALYSE_H
#define ANALYSIS_ANALYSE_H

#include "analysis/ordering.h"

/* As accsplit_analyse, on the threads that the executor has now. A pattern that is narrower than
 * the request wants leaves *analysis as it was. */
accsplit_status analysis_make(accsplit_exec *exec, const struct ordering_request *request,
                              accsplit_analysis **analysis, accsplit_error *error);

#endif
