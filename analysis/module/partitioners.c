/* The calls to METIS and CAMD. None of these installs a signal handler, as METIS_NodeND would. */
#include "analysis/module/partitioners.h"

#include <camd.h>
#include <metis.h>
#include <string.h>

#include "analysis/module/stand_ins.h"

_Static_assert(sizeof(idx_t) == sizeof(int32_t), "METIS must have 32-bit indices");

struct metis_call {
    struct graph graph;
    float growth;
    int32_t *sides;
};

static bool call_separate(void *argument)
{
    struct metis_call *call = argument;
    struct graph *graph = &call->graph;
    idx_t options[METIS_NOPTIONS], size;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_COMPRESS] = 0;
    return METIS_ComputeVertexSeparator(&graph->vertices, graph->starts, graph->neighbours,
                                        graph->weights, options, &size, call->sides) == METIS_OK;
}

static bool separate(const struct graph *graph, int32_t *sides)
{
    return stand_ins_run(call_separate, &(struct metis_call){*graph, 0, sides});
}

static bool call_refine(void *argument)
{
    struct metis_call *call = argument;
    struct graph *graph = &call->graph;
    idx_t *free_to_move = malloc((size_t)graph->vertices * sizeof *free_to_move);
    memset(free_to_move, -1, (size_t)graph->vertices * sizeof *free_to_move);
    int status = METIS_NodeRefine(graph->vertices, graph->starts, graph->weights, graph->neighbours,
                                  call->sides, free_to_move, call->growth);
    free(free_to_move);
    return status == METIS_OK;
}

static bool refine(const struct graph *graph, float growth, int32_t *sides)
{
    return stand_ins_run(call_refine, &(struct metis_call){*graph, growth, sides});
}

static void minimum_degree(struct degree_graph *p, int32_t *order)
{
    int32_t *array[MINIMUM_DEGREE_ARRAYS];
    for (int i = 0; i < MINIMUM_DEGREE_ARRAYS; i++)
        array[i] = p->work + (size_t)i * ((size_t)p->vertices + 1);
    camd_2(p->vertices, p->starts, p->neighbours, p->degrees, p->room, p->used, array[0], array[1],
           order, array[2], array[3], array[4], array[5], NULL, NULL, p->sets, array[6]);
}

/* The library path may lead to another METIS than the one that this was built with. It shows its
 * width by how much of the options it sets. */
static bool metis_fits(void)
{
    idx_t options[2 * METIS_NOPTIONS] = {0};
    METIS_SetDefaultOptions(options);
    return options[METIS_NOPTIONS] == 0;
}

ACCSPLIT_API partitioners_open_function accsplit_partitioners_open;

const struct partitioners *accsplit_partitioners_open(struct allocator allocator)
{
    static const struct partitioners table = {separate, refine, minimum_degree};
    stand_ins_open(allocator);
    return metis_fits() ? &table : NULL;
}
