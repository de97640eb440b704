/* Cuts each piece by the ways that repay, keeps the best cut, and goes on with both sides. What is
 * done with a piece depends only on the cuts above it, so the threads' timing changes nothing. */
#include "analysis/dissection.h"

#include <math.h>

#include "analysis/coarse.h"
#include "analysis/tasks.h"

struct dissection {
    struct task_pool pool;
    const struct partitioners *partitioners;
    const struct dissection_terms *terms;
};

/* What the cuts above a piece have shown. */
struct experience {
    double separator; /* the weight to expect */
    enum ordering_work way;
    bool has_compared;     /* the ways */
    bool skips_refinement; /* of a cut at a level, since METIS found nothing to improve */
};

struct piece_task {
    struct dissection *dissection;
    const struct graph_piece *whole;
    const int32_t *sides; /* NULL at the root, whose piece is the whole */
    int side, depth;
    struct experience experience;
    struct levels levels;
    int32_t *order;
    int levels_below; /* the result; -1 when out of memory */
};

/* One way's cut of a piece. */
struct cut_attempt {
    struct piece_task *branch;
    const struct graph_piece *piece;
    enum ordering_work way;
    struct cut cut;
    bool is_made, has_failed, was_refined;
};

static bool cut_at_level(struct cut_attempt *a)
{
    struct piece_task *branch = a->branch;
    bool done = levels_cut(&branch->levels, &a->piece->graph, a->piece->weight, &a->cut);
    levels_free(&branch->levels);
    int64_t before = a->cut.weights[IN_SEPARATOR];
    if (done && !branch->experience.skips_refinement)
        done = cut_refine(&a->cut, branch->dissection->partitioners, &a->piece->graph);
    a->was_refined = a->cut.weights[IN_SEPARATOR] < before;
    return done;
}

static void make_attempt(void *argument)
{
    struct cut_attempt *a = argument;
    const struct partitioners *partitioners = a->branch->dissection->partitioners;
    const struct graph *graph = &a->piece->graph;
    a->cut.sides = indices_new(graph->vertices);
    a->is_made = a->cut.sides &&
                 (a->way == ORDERING_LEVEL_CUT    ? cut_at_level(a)
                  : a->way == ORDERING_COARSE_CUT ? coarse_separate(partitioners, graph, &a->cut)
                                                  : cut_by_metis(&a->cut, partitioners, graph));
    a->has_failed = !a->is_made;
}

enum { WAYS = 3 };

/* Whether another way is worth trying. The first comparison can save much, since it settles the way
 * for all below, and a later one a few percent. */
static bool repays_trying(const struct cut_attempt *a, const struct outlook *outlook)
{
    static const double first_share = 0.25, later_share = 0.03;
    const struct dissection_terms *terms = a->branch->dissection->terms;
    const struct graph *graph = &a->piece->graph;
    bool is_first = !a->branch->experience.has_compared && a->way != ORDERING_METIS_CUT;
    if (is_first && isfinite(terms->most_excess))
        return true;
    if (a->way == ORDERING_METIS_CUT && graph->vertices < COARSE_LEAST_VERTICES)
        return false;
    return waiting_share(terms, (double)a->piece->weight) *
               ordering_work_seconds(terms->prices, a->way, graph->vertices,
                                     graph->starts[graph->vertices]) <
           (is_first ? first_share : later_share) * outlook->seconds;
}

static double badness_of(const struct cut_attempt *a)
{
    return a->is_made ? cut_badness(a->cut.weights) : INFINITY;
}

/* The first is the way that has done best so far. If it disappoints, the second gets its turn. */
static void make_attempts(struct cut_attempt attempts[WAYS], const struct outlook *outlook)
{
    struct piece_task *branch = attempts->branch;
    struct forked_task tasks[WAYS] = {0};
    for (int i = 1; i < WAYS; i++)
        if (repays_trying(&attempts[i], outlook)) {
            tasks[i] = (struct forked_task){
                .run = make_attempt, .argument = &attempts[i], .depth = branch->depth + 1};
            task_fork(&branch->dissection->pool, &tasks[i]);
        }
    make_attempt(attempts);
    for (int i = 1; i < WAYS; i++)
        if (tasks[i].run)
            task_join(&branch->dissection->pool, &tasks[i]);
    if (!tasks[1].run && attempts->is_made &&
        (isinf(badness_of(attempts)) ||
         (double)attempts->cut.weights[IN_SEPARATOR] > 2 * branch->experience.separator))
        make_attempt(&attempts[1]);
}

/* Cuts at levels leave pieces that suit more of them, so a change of way needs a clear win. */
static struct cut_attempt *best_attempt(struct cut_attempt attempts[WAYS],
                                        struct experience *experience)
{
    static const double clear_win = 0.8;
    struct cut_attempt *best = attempts;
    for (int i = 1; i < WAYS; i++)
        if (badness_of(&attempts[i]) <
            badness_of(best) * (best->way == ORDERING_LEVEL_CUT || i == 1 ? clear_win : 1))
            best = &attempts[i];
    bool is_level = best->way == ORDERING_LEVEL_CUT, separates = best->cut.weights[IN_SEPARATOR];
    if (separates) {
        experience->way = is_level ? ORDERING_LEVEL_CUT : ORDERING_COARSE_CUT;
        experience->has_compared |= attempts[1].is_made;
        experience->skips_refinement = is_level && !best->was_refined;
    }
    return best;
}

static void grow_branch(void *argument);

/* A narrow neck says little of the pieces on either side, so the expectation falls only slowly. */
static int dissect_sides(const struct piece_task *branch, const struct graph_piece *piece,
                         const struct cut *cut)
{
    static const double slowest_fall = 0.6;
    int32_t counts[3] = {0}, vertices = piece->graph.vertices;
    for (int32_t v = 0; v < vertices; v++)
        counts[1] += cut->sides[v] == 1, counts[0] += cut->sides[v] == 0;
    for (int32_t v = 0, *last = branch->order + counts[0] + counts[1]; v < vertices; v++)
        if (cut->sides[v] == IN_SEPARATOR)
            *last++ = piece->labels[v];
    double separator =
        larger((double)cut->weights[IN_SEPARATOR], slowest_fall * branch->experience.separator);
    struct piece_task sides[2];
    for (int side = 0; side < 2; side++) {
        sides[side] = (struct piece_task){.dissection = branch->dissection,
                                          .whole = piece,
                                          .sides = cut->sides,
                                          .side = side,
                                          .depth = branch->depth + 1,
                                          .experience = branch->experience,
                                          .order = branch->order + (side ? counts[0] : 0)};
        sides[side].experience.separator =
            separator * pow((double)cut->weights[side] / (double)piece->weight,
                            branch->dissection->terms->exponent);
    }
    struct forked_task task = {.run = grow_branch, .argument = &sides[1], .depth = sides->depth};
    task_fork(&branch->dissection->pool, &task);
    grow_branch(sides);
    task_join(&branch->dissection->pool, &task);
    if (sides[0].levels_below < 0 || sides[1].levels_below < 0)
        return -1;
    return 1 + max_int(sides[0].levels_below, sides[1].levels_below);
}

static int dissect_piece(struct piece_task *branch, const struct graph_piece *piece)
{
    const struct dissection *dissection = branch->dissection;
    enum ordering_work way = branch->experience.way;
    enum ordering_work other = way == ORDERING_LEVEL_CUT ? ORDERING_COARSE_CUT : ORDERING_LEVEL_CUT;
    struct cut_attempt attempts[WAYS] = {
        {.branch = branch, .piece = piece, .way = way},
        {.branch = branch, .piece = piece, .way = other},
        {.branch = branch, .piece = piece, .way = ORDERING_METIS_CUT}};
    struct outlook outlook =
        outlook_for(dissection->terms, piece, branch->experience.separator, way);
    if (outlook.repays)
        make_attempts(attempts, &outlook);
    levels_free(&branch->levels);
    struct cut_attempt *best = best_attempt(attempts, &branch->experience);
    bool has_failed = false;
    for (int i = 0; i < WAYS; i++) {
        has_failed |= attempts[i].has_failed;
        if (&attempts[i] != best)
            free(attempts[i].cut.sides);
    }
    int levels = has_failed                   ? -1
                 : isfinite(badness_of(best)) ? dissect_sides(branch, piece, &best->cut)
                 : piece_order(piece, dissection->partitioners, branch->order) ? 0
                                                                               : -1;
    free(best->cut.sides);
    return levels;
}

static void grow_branch(void *argument)
{
    struct piece_task *branch = argument;
    struct graph_piece piece = {0};
    branch->levels_below = !branch->sides ? dissect_piece(branch, branch->whole)
                           : piece_of_side(&piece, branch->whole, branch->sides, branch->side)
                               ? dissect_piece(branch, &piece)
                               : -1;
    piece_free(&piece);
}

int dissect(accsplit_exec *exec, const struct partitioners *partitioners,
            const struct dissection_terms *terms, const struct graph_piece *piece,
            struct levels *levels, int32_t *order)
{
    struct dissection dissection = {.partitioners = partitioners, .terms = terms};
    struct piece_task root = {
        .dissection = &dissection,
        .whole = piece,
        .experience = {.separator = (double)levels->widest, .way = ORDERING_LEVEL_CUT},
        .levels = *levels,
        .order = order};
    *levels = (struct levels){0};
    tasks_run(&dissection.pool, exec, &(struct forked_task){.run = grow_branch, .argument = &root});
    return root.levels_below;
}
