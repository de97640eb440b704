/* How threads share a solve.
 *
 * The tree is cut into parts. Going forward, a part adds up what it owes to the rows above it in
 * sums of its own, which its parent then takes over in a fixed order. So no two threads write to
 * the same row, and the bits do not depend on who does what. */
#ifndef PARTITION_PLAN_SOLVE_SCHEDULE_H
#define PARTITION_PLAN_SOLVE_SCHEDULE_H

#include "partition/plan/solve_prices.h"
#include "partition/plan/tree.h"

/* Connected supernodes for one thread, or one large supernode that is shared. */
struct solve_part {
    int32_t first, end;                        /* in the schedule's sequence */
    int32_t parent, first_child, next_sibling; /* parts; -1 for none */
    /* The rows outside the part that it has sums for. They ascend, and follow all its columns. */
    const int32_t *outer_rows;
    int32_t outer_count, first_sum;
    /* A shared supernode's diagonal block is cut into so many strips, and the rows below it into so
     * many. Otherwise they are 0. */
    int32_t diagonal_strips, lower_strips;
};

/* A part, or one strip of it. A task only ever waits for earlier ones in its list. */
struct solve_task {
    int32_t part, strip;
};

enum solve_direction { SOLVE_FORWARD, SOLVE_BACK, SOLVE_DIRECTIONS };

/* Supernodes are sorted by the power of 4 in their width. */
enum { SOLVE_WIDTH_CLASSES = 6 };

struct solve_schedule {
    int32_t *sequence; /* every supernode, by parts, and ascending in each */
    struct solve_part *parts;
    struct solve_task *tasks[SOLVE_DIRECTIONS];
    int part_count, task_count[SOLVE_DIRECTIONS];
    int threads;
    int widest, tallest;
    int64_t work_rows; /* the matrix's, and then every part's sums */

    struct solve_prices prices;
    struct solve_load load, by_width[SOLVE_WIDTH_CLASSES];
    double serial_share; /* of the load, that lies on the longest chain of tasks */
};

/* False when out of memory. The schedule refers to the tree, and is freed either way. */
bool solve_schedule_make(struct solve_schedule *schedule, const struct tree *tree,
                         const accsplit_model *model, int threads);
void solve_schedule_free(struct solve_schedule *schedule);

/* The predicted time on so many threads, which are no more than the schedule's. */
double solve_schedule_seconds(const struct solve_schedule *schedule, int64_t columns, int threads);

/* Of at most `most`: all of them, or 1 if that is predicted to be no slower. */
int solve_schedule_threads(const struct solve_schedule *schedule, int64_t columns, int most);

/* Whether it is predicted to be quicker than solve_load_blas_seconds, on at most so many threads.
 */
bool solve_beats_blas(const struct solve_schedule *schedule, const accsplit_model *model,
                      int64_t columns, int threads);

static inline int solve_part_tasks(const struct solve_part *part, enum solve_direction direction)
{
    return max_int(part->diagonal_strips + (direction == SOLVE_FORWARD ? part->lower_strips : 0),
                   1);
}

#endif
