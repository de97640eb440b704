/* The scratch memory that all of an executor's plans share. */
#include "exec/plan/workspace.h"

#include <stdlib.h>

#include "base/util.h"
#include "exec/executor.h"
#include "exec/plan/check.h"

void workspace_free(struct workspace *workspace)
{
    for (int i = 0; workspace->workers && i < workspace->threads; i++)
        panel_worker_close(&workspace->workers[i]);
    free(workspace->workers);
    free(workspace->check_vectors);
    free(workspace->check_totals);
    *workspace = (struct workspace){.random = workspace->random};
}

bool workspace_reserve(accsplit_exec *exec, int threads, int columns)
{
    struct workspace *space = &exec->workspace;
    if (threads <= space->threads && columns <= space->columns)
        return true;
    threads = max_int(threads, space->threads);
    columns = max_int(columns, space->columns);
    workspace_free(space);
    space->threads = threads;
    space->columns = columns;
    space->workers = calloc((size_t)threads, sizeof *space->workers);
    space->check_vectors = malloc(check_doubles(exec->type, columns) * sizeof(double));
    space->check_totals = malloc((size_t)threads * CHECK_TOTALS * sizeof(long double));
    bool is_whole = space->workers && space->check_vectors && space->check_totals;
    for (int i = 0; is_whole && i < threads; i++)
        is_whole = panel_worker_open(&space->workers[i], &exec->blas, columns);
    if (!is_whole)
        workspace_free(space);
    return is_whole;
}
