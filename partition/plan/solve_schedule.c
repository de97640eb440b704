/* Cuts a tree into the parts of a solve, and puts their tasks in order. */
#include "partition/plan/solve_schedule.h"

#include <stdlib.h>

enum { PARTS_PER_THREAD = 12, NONE = -1 };

/* Strips are narrow enough to keep the threads busy while one diagonal block after another is
 * solved, and tall enough to read long runs of memory. */
enum { STRIPS_PER_THREAD = 4, LEAST_STRIP = 64, MOST_DIAGONAL_STRIP = 384, MOST_LOWER_STRIP = 768 };

/* A supernode, or after the last of them the parent that the roots lack. */
struct cut_node {
    int32_t part;
    /* Its children that are in no part yet, and what they and their like descendants cost. */
    int32_t first_open, next_open;
    float open_seconds;
};

struct part_rank {
    int32_t part, root, level;
    double seconds, chain_seconds; /* its own; of the longest chain that ends below it */
};

struct solve_cut {
    struct solve_schedule *schedule;
    const struct tree *tree;
    struct cut_node *nodes;
    struct part_rank *ranks;
    size_t part_capacity, rank_capacity;
    double grain_seconds;
};

static struct solve_load load_of(const struct tree *tree, int s)
{
    double width = tree_width(tree, s);
    double height = tree_height(tree, s);
    return (struct solve_load){1, width, height, width * (height - (width - 1) / 2)};
}

static void add_load(struct solve_load *sum, struct solve_load load)
{
    *sum = (struct solve_load){sum->supernodes + load.supernodes, sum->columns + load.columns,
                               sum->rows + load.rows, sum->entries + load.entries};
}

static void add_up_load(struct solve_schedule *schedule, const struct tree *tree)
{
    for (int s = 0; s < tree->count; s++) {
        int power = (31 - __builtin_clz((unsigned)tree_width(tree, s))) / 2;
        add_load(&schedule->by_width[min_int(power, SOLVE_WIDTH_CLASSES - 1)], load_of(tree, s));
        add_load(&schedule->load, load_of(tree, s));
        schedule->widest = max_int(schedule->widest, tree_width(tree, s));
        schedule->tallest = max_int(schedule->tallest, tree_height(tree, s));
    }
}

/* Makes a part of a supernode, with any that its `next_open` leads to. NULL when out of memory. */
static struct solve_part *add_part(struct solve_cut *cut, int root, double seconds)
{
    struct solve_schedule *schedule = cut->schedule;
    const struct tree *tree = cut->tree;
    size_t count = (size_t)schedule->part_count + 1;
    struct solve_part *parts =
        array_reserve(schedule->parts, &cut->part_capacity, count, sizeof *parts);
    schedule->parts = parts ? parts : schedule->parts;
    struct part_rank *ranks = array_reserve(cut->ranks, &cut->rank_capacity, count, sizeof *ranks);
    cut->ranks = ranks ? ranks : cut->ranks;
    /* Siblings may reach any of their parent's rows. */
    bool has_siblings = cut->nodes[root].next_open != NONE && tree->parent[root] >= 0;
    int holder = has_siblings ? tree->parent[root] : root;
    int own = has_siblings ? 0 : tree_width(tree, root);
    int outer_count = tree_height(tree, holder) - own;
    if (!parts || !ranks || schedule->work_rows + outer_count > INT32_MAX)
        return NULL;
    int index = schedule->part_count++;
    ranks[index] = (struct part_rank){.part = index, .root = root, .seconds = seconds};
    parts[index] = (struct solve_part){.first_child = NONE,
                                       .next_sibling = NONE,
                                       .outer_rows = tree_rows(tree, holder) + own,
                                       .outer_count = outer_count,
                                       .first_sum = (int32_t)schedule->work_rows};
    schedule->work_rows += outer_count;
    for (int s = root; s != NONE; s = cut->nodes[s].next_open)
        cut->nodes[s].part = index;
    return &parts[index];
}

static bool close_children(struct solve_cut *cut, struct cut_node *node)
{
    bool added = node->first_open == NONE || add_part(cut, node->first_open, node->open_seconds);
    node->first_open = NONE;
    node->open_seconds = 0;
    return added;
}

static int strips_of(int rows, int threads, int per_thread, int most_rows)
{
    int needed = (int)ceil_div(ceil_div(rows, most_rows), threads) * threads;
    return min_int(max_int(needed, threads * per_thread), max_int(rows / LEAST_STRIP, rows > 0));
}

static bool place_supernode(struct solve_cut *cut, int s)
{
    const struct tree *tree = cut->tree;
    struct cut_node *node = &cut->nodes[s];
    double seconds = solve_load_seconds(&cut->schedule->prices, load_of(tree, s), 1);
    /* Several such in a row would make a long chain for one thread. */
    if (seconds >= cut->grain_seconds / 4 && tree_height(tree, s) >= 2 * LEAST_STRIP) {
        int threads = cut->schedule->threads;
        int width = tree_width(tree, s);
        struct solve_part *part = close_children(cut, node) ? add_part(cut, s, seconds) : NULL;
        if (!part)
            return false;
        part->diagonal_strips = strips_of(width, threads, STRIPS_PER_THREAD, MOST_DIAGONAL_STRIP);
        part->lower_strips = strips_of(tree_height(tree, s) - width, threads, 1, MOST_LOWER_STRIP);
        return true;
    }
    seconds += node->open_seconds;
    if (seconds >= cut->grain_seconds)
        return add_part(cut, s, seconds) != NULL;
    struct cut_node *parent = &cut->nodes[tree->parent[s] < 0 ? tree->count : tree->parent[s]];
    node->next_open = parent->first_open;
    parent->first_open = s;
    parent->open_seconds += (float)seconds;
    return parent->open_seconds < cut->grain_seconds || close_children(cut, parent);
}

/* Gives the other supernodes their parent's part, and lists each part's. */
static void fill_parts(struct solve_cut *cut)
{
    const struct tree *tree = cut->tree;
    struct solve_schedule *schedule = cut->schedule;
    struct solve_part *parts = schedule->parts;
    for (int s = tree->count - 1; s >= 0; s--) {
        if (cut->nodes[s].part == NONE)
            cut->nodes[s].part = cut->nodes[tree->parent[s]].part;
        parts[cut->nodes[s].part].end++;
    }
    for (int i = 0, first = 0; i < schedule->part_count; i++) {
        parts[i].first = first;
        first += parts[i].end;
        parts[i].end = parts[i].first;
    }
    for (int s = 0; s < tree->count; s++)
        schedule->sequence[parts[cut->nodes[s].part].end++] = s;
}

/* A part was made after all those below it. Returns the seconds of the longest chain. */
static double link_parts(struct solve_cut *cut)
{
    struct solve_schedule *schedule = cut->schedule;
    double longest = 0;
    for (int i = 0; i < schedule->part_count; i++) {
        struct solve_part *part = &schedule->parts[i];
        const struct part_rank *rank = &cut->ranks[i];
        int width = min_int(solve_part_tasks(part, SOLVE_BACK), schedule->threads);
        double chain = rank->chain_seconds + rank->seconds * (schedule->threads - width) /
                                                 (width * larger(schedule->threads - 1, 1));
        longest = larger(longest, chain);
        int above = cut->tree->parent[rank->root];
        part->parent = above < 0 ? NONE : cut->nodes[above].part;
        if (part->parent == NONE)
            continue;
        part->next_sibling = schedule->parts[part->parent].first_child;
        schedule->parts[part->parent].first_child = i;
        struct part_rank *parent = &cut->ranks[part->parent];
        parent->level = max_int(parent->level, rank->level + 1);
        parent->chain_seconds = larger(parent->chain_seconds, chain);
    }
    return longest;
}

static int by_level_then_longest(const void *left, const void *right)
{
    const struct part_rank *a = left;
    const struct part_rank *b = right;
    if (a->level != b->level)
        return a->level - b->level;
    return a->seconds != b->seconds ? (a->seconds < b->seconds ? 1 : -1) : a->part - b->part;
}

/* Leaves the levels negated, for the other direction. */
static bool list_tasks(struct solve_cut *cut, enum solve_direction direction)
{
    struct solve_schedule *schedule = cut->schedule;
    size_t count = 1;
    for (int i = 0; i < schedule->part_count; i++)
        count += (size_t)solve_part_tasks(&schedule->parts[i], direction);
    struct solve_task *tasks = schedule->tasks[direction] = malloc(count * sizeof *tasks);
    if (!tasks)
        return false;
    qsort(cut->ranks, (size_t)schedule->part_count, sizeof *cut->ranks, by_level_then_longest);
    for (int i = 0; i < schedule->part_count; i++) {
        int part = cut->ranks[i].part;
        int strips = solve_part_tasks(&schedule->parts[part], direction);
        for (int strip = 0; strip < strips; strip++)
            tasks[schedule->task_count[direction]++] =
                (struct solve_task){part, direction == SOLVE_BACK ? strips - 1 - strip : strip};
        cut->ranks[i].level = -cut->ranks[i].level;
    }
    return true;
}

static bool cut_tree(struct solve_cut *cut)
{
    struct solve_schedule *schedule = cut->schedule;
    const int count = cut->tree->count;
    double seconds = solve_load_seconds(&schedule->prices, schedule->load, 1);
    cut->grain_seconds =
        schedule->threads == 1
            ? INFINITY
            : larger(seconds / (schedule->threads * PARTS_PER_THREAD), schedule->prices.wake);
    for (int s = 0; s <= count; s++)
        cut->nodes[s] = (struct cut_node){NONE, NONE, NONE, 0};
    for (int s = 0; s < count; s++)
        if (!place_supernode(cut, s))
            return false;
    if (!close_children(cut, &cut->nodes[count]))
        return false;
    fill_parts(cut);
    double chain = link_parts(cut);
    schedule->serial_share = chain < seconds ? chain / seconds : 1;
    return list_tasks(cut, SOLVE_FORWARD) && list_tasks(cut, SOLVE_BACK);
}

bool solve_schedule_make(struct solve_schedule *schedule, const struct tree *tree,
                         const accsplit_model *model, int threads)
{
    *schedule = (struct solve_schedule){.threads = threads, .work_rows = tree->columns};
    add_up_load(schedule, tree);
    schedule->prices = solve_prices_read(model, schedule->load.entries);
    size_t count = (size_t)tree->count + 1;
    schedule->sequence = malloc(count * sizeof *schedule->sequence);
    struct solve_cut cut = {
        .schedule = schedule, .tree = tree, .nodes = calloc(count, sizeof *cut.nodes)};
    cut.ranks = array_reserve(NULL, &cut.rank_capacity, 1, sizeof *cut.ranks);
    bool is_made = schedule->sequence && cut.nodes && cut.ranks && cut_tree(&cut);
    free(cut.nodes);
    free(cut.ranks);
    return is_made;
}

void solve_schedule_free(struct solve_schedule *schedule)
{
    free(schedule->sequence);
    free(schedule->parts);
    free(schedule->tasks[SOLVE_FORWARD]);
    free(schedule->tasks[SOLVE_BACK]);
}

double solve_schedule_seconds(const struct solve_schedule *schedule, int64_t columns, int threads)
{
    struct solve_load load = schedule->load;
    load.rows += (double)schedule->work_rows - load.columns;
    double share = schedule->serial_share + (1 - schedule->serial_share) / threads;
    return share * solve_load_seconds(&schedule->prices, load, columns) +
           (threads > 1 ? schedule->prices.wake : 0);
}

int solve_schedule_threads(const struct solve_schedule *schedule, int64_t columns, int most)
{
    int threads =
        max_int(min_int(min_int(most, schedule->threads), schedule->task_count[SOLVE_FORWARD]), 1);
    return solve_schedule_seconds(schedule, columns, threads) <
                   solve_schedule_seconds(schedule, columns, 1)
               ? threads
               : 1;
}

bool solve_beats_blas(const struct solve_schedule *schedule, const accsplit_model *model,
                      int64_t columns, int threads)
{
    double blas = 0;
    for (int i = 0; i < SOLVE_WIDTH_CLASSES; i++)
        blas += solve_load_blas_seconds(model, &schedule->prices, schedule->by_width[i], columns,
                                        threads);
    return solve_schedule_seconds(schedule, columns,
                                  solve_schedule_threads(schedule, columns, threads)) < blas;
}
