/* The scratch memory that all of an executor's plans share. */
#ifndef EXEC_PLAN_WORKSPACE_H
#define EXEC_PLAN_WORKSPACE_H

#include "accsplit_exec.h"
#include "device/host/panel.h"

struct workspace {
    int threads, columns;
    struct panel_worker *workers;
    double *check_vectors;
    long double *check_totals;
    uint64_t random; /* the checks' own generator */
};

/* Grows it for so many threads and columns. False when out of memory. */
bool workspace_reserve(accsplit_exec *exec, int threads, int columns);
void workspace_free(struct workspace *workspace);

#endif
