/* One separator of a made-up grid, for calibration to time. */
#include "analysis/trial.h"

#include <math.h>

#include "analysis/libraries.h"
#include "analysis/prices.h"
#include "base/error.h"
#include "base/util.h"

enum { GRID_NEIGHBOURS = 6 };

struct ordering_trial {
    const struct partitioners *partitioners;
    struct graph graph;
    int32_t *sides;
};

/* The last layer may be incomplete. */
static void link_grid(struct graph *graph)
{
    int32_t side = max_int((int32_t)ceil(cbrt(graph->vertices)), 1), ends = graph->starts[0] = 0;
    for (int32_t v = 0; v < graph->vertices; v++) {
        for (int32_t axis = 0, step = 1, rest = v; axis < 3; axis++, step *= side, rest /= side) {
            if (rest % side > 0)
                graph->neighbours[ends++] = v - step;
            if (rest % side < side - 1 && v + step < graph->vertices)
                graph->neighbours[ends++] = v + step;
        }
        graph->starts[v + 1] = ends;
        graph->weights[v] = 1;
    }
}

accsplit_status ordering_trial_open(double bytes, struct ordering_trial **trial,
                                    accsplit_error *error)
{
    const struct partitioners *partitioners;
    *trial = NULL;
    TRY(partitioners_load(&partitioners, error));
    int32_t vertices = (int32_t)clamp(bytes / ordering_bytes(1, GRID_NEIGHBOURS), 8, 1 << 26);
    struct ordering_trial *made = calloc(1, sizeof *made);
    if (!made || !graph_allocate(&made->graph, vertices, (int64_t)GRID_NEIGHBOURS * vertices) ||
        !(made->sides = indices_new(vertices))) {
        ordering_trial_close(made);
        return FAIL_NO_MEMORY(error);
    }
    made->partitioners = partitioners;
    link_grid(&made->graph);
    *trial = made;
    return ACCSPLIT_OK;
}

accsplit_status ordering_trial_run(struct ordering_trial *trial, accsplit_error *error)
{
    return trial->partitioners->separate(&trial->graph, trial->sides) ? ACCSPLIT_OK
                                                                      : FAIL_NO_MEMORY(error);
}

void ordering_trial_close(struct ordering_trial *trial)
{
    if (!trial)
        return;
    graph_free(&trial->graph);
    free(trial->sides);
    free(trial);
}
