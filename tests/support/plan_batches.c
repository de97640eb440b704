/* Works a batch through tile by tile. It reads a plan's pieces and rows, and none of its prices. */
#include "tests/support/plan_batches.h"

#include "model/tiling.h"
#include "partition/plan/plan.h"
#include "tests/support/support.h"

/* All of a launch's flops, and those of its busiest block of threads. */
struct launch_flops {
    double all, busiest;
};

struct tiled_target {
    const int32_t *rows;
    int height, down;
    double *flops; /* of each tile */
    int *reached;
};

static struct tiled_target target_open(const struct tree *tree, int s, int column, int width)
{
    int height = tree_height(tree, s) - column;
    int down = (int)ceil_div(height, BATCH_TILE);
    struct tiled_target target = {
        tree_rows(tree, s) + column, height, down,
        calloc((size_t)(down * ceil_div(width, BATCH_TILE)), sizeof(double)),
        calloc((size_t)down, sizeof(int))};
    require(target.flops && target.reached, "out of memory");
    return target;
}

static void visit_tiles(struct tiled_target *target, const int32_t *rows, int m, int n, int k,
                        struct launch_flops *launch)
{
    int count = 0;
    int across = 0;
    for (int i = 0, tile = 0; i < m; i++) {
        while (tile + 1 < target->down &&
               target->rows[(ptrdiff_t)(tile + 1) * BATCH_TILE] <= rows[i])
            tile++;
        if (!count || target->reached[count - 1] != tile)
            target->reached[count++] = tile;
        across = i < n ? count : across;
    }
    double flops = 2.0 * BATCH_TILE * BATCH_TILE * (k + 14);
    for (int j = 0; j < across; j++)
        for (int i = j; i < count; i++) {
            double *tile = &target->flops[target->reached[j] * target->down + target->reached[i]];
            launch->all += flops;
            launch->busiest = larger(launch->busiest, *tile += flops);
        }
}

static void target_close(struct tiled_target *target)
{
    free(target->flops);
    free(target->reached);
}

/* `blocks` of threads on each multiprocessor make up its rate. */
static double launch_seconds(const struct plan_machine *machine, struct launch_flops launch,
                             int blocks)
{
    return machine->launch_seconds +
           true_plain_seconds(
               machine, larger(launch.all, launch.busiest * blocks * machine->multiprocessors));
}

struct level_flops {
    struct launch_flops updates, diagonal, below;
    int widest;
};

static void add_supernode(const struct tree *tree, int s, struct level_flops *level)
{
    double width = tree_width(tree, s);
    double below = tree_height(tree, s) - width;
    struct tiled_target target = target_open(tree, s, 0, (int)width);
    for (int64_t u = tree->update_start[s]; u < tree->update_start[s + 1]; u++) {
        struct tree_update update = tree->updates[u];
        visit_tiles(&target, tree_rows(tree, update.source) + update.row,
                    tree_height(tree, update.source) - update.row, update.n,
                    tree_width(tree, update.source), &level->updates);
    }
    target_close(&target);
    level->widest = max_int(level->widest, (int)width);
    level->diagonal.all += pow(width, 3) / 3;
    level->diagonal.busiest = pow(level->widest, 3) / 3;
    level->below.all += below * width * width;
    level->below.busiest = larger(level->below.busiest, below > 0 ? 64 * width * width : 0);
}

static double cluster_seconds(const struct plan_machine *machine, const accsplit_plan *plan,
                              const struct step *step)
{
    struct level_flops *levels = calloc((size_t)(step->end - step->first) + 1, sizeof *levels);
    require(levels, "out of memory");
    for (int at = step->first; at < step->end; at++) {
        int s = plan->schedule.sequence[at];
        add_supernode(&plan->tree, s, &levels[plan->tree.level[s]]);
    }
    double seconds = 0;
    for (const struct level_flops *level = levels; level->widest; level++)
        seconds += launch_seconds(machine, level->updates, 2) +
                   machine->launch_seconds * level->widest / 3.5 +
                   launch_seconds(machine, level->diagonal, 1) +
                   launch_seconds(machine, level->below, 2);
    free(levels);
    return seconds;
}

double true_batch_seconds(const struct plan_machine *machine, const accsplit_plan *plan, int step)
{
    const struct step *own = &plan->schedule.steps[step];
    if (own->on_cluster)
        return cluster_seconds(machine, plan, own);
    struct launch_flops launch = {0};
    struct tiled_target target =
        target_open(&plan->tree, own->shown.supernode, own->column, own->width);
    for (int i = own->first; i < own->end; i++) {
        const struct piece *piece = &plan->schedule.pieces[i];
        visit_tiles(&target, piece_rows(&plan->tree, piece), piece->m, piece->n, piece->k, &launch);
    }
    target_close(&target);
    return launch_seconds(machine, launch, 2);
}
