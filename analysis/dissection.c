/* Cuts each piece by the ways that repay, keeps the best cut, and goes on with both sides. What is
 * done with a piece depends only on the cuts above it, so the threads' timing changes nothing. */
#include "analysis/dissection.h"

#include <math.h>

#include "analysis/coarse.h"
#include "analysis/tasks.h"

struct piece_task {
    const struct dissection *dissection;
    struct task_pool *pool;
    const struct graph_piece *whole;
    const int32_t *sides; /* NULL at the root, whose piece is the whole */
    int side, depth;
    struct experience experience;
    struct levels levels;
    int32_t *order;
    struct dissected result;
};

/* One way's cut of a piece. */
struct cut_attempt {
    struct piece_task *task;
    const struct graph_piece *piece;
    enum ordering_work way;
    struct cut cut;
    bool is_made, has_failed, was_refined;
};

/* A piece's attempts: the way that has done best so far, the other quick one, and METIS alone. */
enum { USUAL_WAY, OTHER_WAY, CAREFUL_WAY, WAYS };

static double work_seconds(const struct piece_task *task, const struct graph_piece *piece,
                           enum ordering_work work)
{
    return level_seconds(&task->dissection->terms, piece, work, 0);
}

static bool cut_at_level(struct cut_attempt *a)
{
    struct piece_task *task = a->task;
    bool done = levels_cut(&task->levels, &a->piece->graph, a->piece->weight, &a->cut);
    levels_free(&task->levels);
    int64_t before = a->cut.weights[IN_SEPARATOR];
    if (done && !task->experience.skips_refinement)
        done = cut_refine(&a->cut, task->dissection->partitioners, &a->piece->graph);
    a->was_refined = a->cut.weights[IN_SEPARATOR] < before;
    return done;
}

static void make_attempt(void *argument)
{
    struct cut_attempt *a = argument;
    const struct partitioners *partitioners = a->task->dissection->partitioners;
    const struct graph *graph = &a->piece->graph;
    a->cut.sides = indices_new(graph->vertices);
    a->is_made = a->cut.sides &&
                 (a->way == ORDERING_LEVEL_CUT    ? cut_at_level(a)
                  : a->way == ORDERING_COARSE_CUT ? coarse_separate(partitioners, graph, &a->cut)
                                                  : cut_by_metis(&a->cut, partitioners, graph));
    a->has_failed = !a->is_made;
}

static double badness_of(const struct cut_attempt *a)
{
    return a->is_made ? cut_badness(a->cut.weights) : INFINITY;
}

/* A level that METIS cannot improve shows a regular grid, whose pieces suit more such cuts. */
static bool is_regular(const struct cut_attempt *a)
{
    return a->way == ORDERING_LEVEL_CUT && !a->was_refined;
}

/* The first comparison can save much, since it settles the way for all below. It runs beside the
 * usual way. */
static void make_first_attempts(struct cut_attempt attempts[WAYS], const struct outlook *outlook)
{
    static const double likely_gain = 0.25;
    struct piece_task *task = attempts->task;
    struct cut_attempt *other = &attempts[OTHER_WAY];
    struct forked_task beside = {.run = make_attempt, .argument = other, .depth = task->depth + 1};
    bool compares = !task->experience.has_compared &&
                    (outlook->is_needed ||
                     work_seconds(task, other->piece, other->way) < likely_gain * outlook->seconds);
    if (compares)
        task_fork(task->pool, &beside);
    make_attempt(&attempts[USUAL_WAY]);
    if (compares)
        task_join(task->pool, &beside);
}

/* Now that the separator's size is known, further tries are judged by it. They gain a percent or
 * two, and hardly anything on a regular grid. One that disappoints gives the other way its turn in
 * any case. */
static void make_further_attempts(struct cut_attempt attempts[WAYS])
{
    struct piece_task *task = attempts->task;
    const struct graph_piece *piece = attempts->piece;
    const struct cut_attempt *best =
        &attempts[badness_of(&attempts[OTHER_WAY]) < badness_of(attempts)];
    double likely_gain = is_regular(best) && task->experience.has_compared ? 0.003 : 0.015;
    struct experience known = task->experience;
    known.separator = (double)best->cut.weights[IN_SEPARATOR];
    double gain = likely_gain * outlook_for(&task->dissection->terms, piece, &known).seconds;
    bool disappoints = isinf(badness_of(best)) || known.separator > 2 * task->experience.separator;
    if (!attempts[OTHER_WAY].cut.sides &&
        (disappoints || work_seconds(task, piece, attempts[OTHER_WAY].way) < gain))
        make_attempt(&attempts[OTHER_WAY]);
    if (piece->graph.vertices >= COARSE_LEAST_VERTICES &&
        work_seconds(task, piece, ORDERING_METIS_CUT) < gain)
        make_attempt(&attempts[CAREFUL_WAY]);
}

/* A regular grid's level is kept unless it clearly loses, and any other level must clearly win. */
static double handicapped_badness(const struct cut_attempt *a)
{
    static const double clear_win = 0.8;
    return badness_of(a) * (is_regular(a)                  ? clear_win
                            : a->way == ORDERING_LEVEL_CUT ? 1 / clear_win
                                                           : 1);
}

static struct cut_attempt *best_attempt(struct cut_attempt attempts[WAYS])
{
    struct cut_attempt *best = attempts;
    for (struct cut_attempt *a = attempts + 1; a < attempts + WAYS; a++)
        if (handicapped_badness(a) < handicapped_badness(best))
            best = a;
    return best;
}

/* A narrow neck says little of the pieces on either side: neither which way suits them, nor how
 * small their separators are. */
static void learn_from(struct experience *experience, const struct cut_attempt attempts[WAYS],
                       const struct cut_attempt *best)
{
    static const double slowest_fall = 0.6, neck_share = 0.125;
    double separator = (double)best->cut.weights[IN_SEPARATOR];
    struct factor_part part = separator_part(separator, (double)best->piece->border_weight);
    experience->above.flops += part.flops / (double)best->piece->weight;
    experience->above.entries += part.entries / (double)best->piece->weight;
    if (separator > neck_share * experience->separator) {
        bool has_both = attempts[OTHER_WAY].is_made;
        if (has_both && !is_regular(best))
            experience->way = ORDERING_COARSE_CUT;
        experience->has_compared |= has_both;
        experience->skips_refinement = experience->way == ORDERING_LEVEL_CUT && is_regular(best);
    }
    experience->separator = larger(separator, slowest_fall * experience->separator);
}

/* NOLINTBEGIN(misc-no-recursion): no side has more than nine tenths of its piece */
static void run_piece_task(void *argument);

static void dissect_sides(struct piece_task *task, const struct graph_piece *piece,
                          const struct cut *cut)
{
    int32_t counts[2] = {0}, vertices = piece->graph.vertices;
    for (int32_t v = 0; v < vertices; v++)
        counts[1] += cut->sides[v] == 1, counts[0] += cut->sides[v] == 0;
    for (int32_t v = 0, *last = task->order + counts[0] + counts[1]; v < vertices; v++)
        if (cut->sides[v] == IN_SEPARATOR)
            *last++ = piece->labels[v];
    struct piece_task sides[2];
    for (int side = 0; side < 2; side++) {
        sides[side] = (struct piece_task){.dissection = task->dissection,
                                          .pool = task->pool,
                                          .whole = piece,
                                          .sides = cut->sides,
                                          .side = side,
                                          .depth = task->depth + 1,
                                          .experience = task->experience,
                                          .order = task->order + (side ? counts[0] : 0)};
        sides[side].experience.separator *= pow((double)cut->weights[side] / (double)piece->weight,
                                                task->dissection->terms.exponent);
    }
    struct forked_task second = {
        .run = run_piece_task, .argument = &sides[1], .depth = sides->depth};
    task_fork(task->pool, &second);
    run_piece_task(sides);
    task_join(task->pool, &second);
    task->result.has_failed = sides[0].result.has_failed || sides[1].result.has_failed;
    task->result.levels = 1 + max_int(sides[0].result.levels, sides[1].result.levels);
    task->result.seconds += sides[0].result.seconds + sides[1].result.seconds;
}

/* The best cut that repays, with no sides if there is none. */
static struct cut choose_cut(struct piece_task *task, const struct graph_piece *piece)
{
    struct outlook outlook = outlook_for(&task->dissection->terms, piece, &task->experience);
    if (!outlook.repays)
        return (struct cut){0};
    enum ordering_work way = task->experience.way;
    enum ordering_work other = way == ORDERING_LEVEL_CUT ? ORDERING_COARSE_CUT : ORDERING_LEVEL_CUT;
    struct cut_attempt attempts[WAYS] = {{.task = task, .piece = piece, .way = way},
                                         {.task = task, .piece = piece, .way = other},
                                         {.task = task, .piece = piece, .way = ORDERING_METIS_CUT}};
    make_first_attempts(attempts, &outlook);
    make_further_attempts(attempts);
    struct cut_attempt *best = best_attempt(attempts);
    bool is_usable = isfinite(badness_of(best));
    if (is_usable)
        learn_from(&task->experience, attempts, best);
    for (struct cut_attempt *a = attempts; a < attempts + WAYS; a++) {
        task->result.has_failed |= a->has_failed;
        task->result.seconds += a->is_made ? work_seconds(task, piece, a->way) : 0;
        if (a != best || !is_usable)
            free(a->cut.sides);
    }
    return is_usable ? best->cut : (struct cut){0};
}

static void dissect_piece(struct piece_task *task, const struct graph_piece *piece)
{
    struct cut cut = choose_cut(task, piece);
    levels_free(&task->levels);
    if (!task->result.has_failed && cut.sides) {
        dissect_sides(task, piece, &cut);
    } else if (!task->result.has_failed) {
        task->result.has_failed = !piece_order(piece, task->dissection->partitioners, task->order);
        task->result.seconds += work_seconds(task, piece, ORDERING_MINIMUM_DEGREE);
    }
    free(cut.sides);
}

static void run_piece_task(void *argument)
{
    struct piece_task *task = argument;
    struct graph_piece piece = {0};
    if (!task->sides || piece_of_side(&piece, task->whole, task->sides, task->side))
        dissect_piece(task, task->sides ? &piece : task->whole);
    else
        task->result.has_failed = true;
    piece_free(&piece);
}
/* NOLINTEND(misc-no-recursion) */

struct dissected dissect(accsplit_exec *exec, const struct dissection *dissection)
{
    struct task_pool pool;
    struct piece_task root = {
        .dissection = dissection,
        .pool = &pool,
        .whole = dissection->piece,
        .experience = {.separator = (double)dissection->levels->widest, .way = ORDERING_LEVEL_CUT},
        .levels = *dissection->levels,
        .order = dissection->order};
    *dissection->levels = (struct levels){0};
    /* No more threads are woken than there can be pieces that are worth sharing. */
    int most_threads = 1 + dissection->piece->graph.vertices / COARSE_LEAST_VERTICES;
    tasks_run(&pool, exec, most_threads,
              &(struct forked_task){.run = run_piece_task, .argument = &root});
    return root.result;
}
