/* The plots of a plan: its tree by placement, and what each worker does when. */
#include <stdlib.h>

#include "evaluate/advice/plan_set.h"
#include "tools/report/report.h"

enum { MOST_DRAWN = 600, TIME_SLOTS = 400, MOST_THREAD_LANES = 32, DEVICE_LANES = 3 };

/* A supernode, and the subtree below it. */
struct branch {
    int parent, depth;
    double flops;      /* of the subtree */
    double left, next; /* where it starts, and where its next child does, in flops */
};

static double supernode_flops(const accsplit_placement *p)
{
    double n = p->columns;
    double below = p->rows - n;
    return n * n * n / 3 + n * n * below + n * below * below;
}

/* Parents come after their children. Returns the flops of the whole forest. */
static double lay_out(const accsplit_plan *plan, struct branch *branches, int64_t count)
{
    for (int64_t s = 0; s < count; s++) {
        accsplit_placement placement;
        accsplit_plan_placement(plan, s, &placement);
        branches[s].parent = placement.parent;
        branches[s].flops += supernode_flops(&placement);
        if (placement.parent >= 0)
            branches[placement.parent].flops += branches[s].flops;
    }
    struct branch forest = {.depth = -1};
    for (int64_t s = count - 1; s >= 0; s--) {
        struct branch *parent = branches[s].parent < 0 ? &forest : &branches[branches[s].parent];
        branches[s].depth = parent->depth + 1;
        branches[s].left = branches[s].next = parent->next;
        parent->next += branches[s].flops;
    }
    return forest.next;
}

struct tree_plot {
    const struct branch *branches;
    const struct supernode_work *work;
    int64_t count;
    double flops;
};

static void write_tree(FILE *script, const struct report *report, const void *subject)
{
    enum { DEEPEST = 60 };
    static const char *const colours[] = {THREAD_COLOUR, HOST_COLOUR, SHARED_COLOUR, DEVICE_COLOUR};
    const char *const names[] = {"one thread", "threads", "shared", report_device(report)};
    const struct tree_plot *tree = subject;
    int deepest = 0;
    fputs("$tree << END\n0 0 0 -1\n", script);
    for (int64_t s = 0; s < tree->count; s++) {
        const struct branch *b = &tree->branches[s];
        const struct supernode_work *w = &tree->work[s];
        if (b->flops < tree->flops / MOST_DRAWN || b->depth >= DEEPEST)
            continue;
        deepest = max_int(deepest, b->depth);
        fprintf(script, "%g %g %d %d\n", 100 * b->left / tree->flops,
                100 * (b->left + b->flops) / tree->flops, b->depth,
                w->on_device ? 3 - w->on_host : w->thread < 0);
    }
    fprintf(script,
            "END\nunset grid\nset xlabel '%% of the flops'\nset ylabel 'depth'\n"
            "set key outside top center horizontal\nset style fill solid 1 border lc 'white'\n"
            "plot [0:100] [%d.5:-0.5] ",
            deepest);
    for (int i = 0; i < COUNT(colours); i++)
        fprintf(
            script,
            "%s$tree using 1:($4 == %d ? $3 : NaN):1:2:($3-0.5):($3+0.5) with boxxyerror lw 0.3 "
            "fc '%s' title '%s'",
            i ? ", " : "", i, colours[i], names[i]);
    fputc('\n', script);
}

/* Time is cut into slots, so that the page's size does not grow with the matrix. */
struct timeline {
    int thread_lanes, lanes;
    double seconds;
    float busy[MOST_THREAD_LANES + DEVICE_LANES][TIME_SLOTS];
};

static void fill_timeline(const accsplit_plan *plan, struct timeline *t)
{
    const accsplit_plan_summary *summary = accsplit_plan_summarize(plan);
    const accsplit_step *step;
    t->thread_lanes = min_int(summary->threads, MOST_THREAD_LANES);
    t->lanes = t->thread_lanes + (summary->devices ? DEVICE_LANES : 0);
    for (int64_t i = 0; (step = accsplit_plan_step(plan, i)); i++)
        t->seconds = larger(t->seconds, step->end_seconds);
    for (int64_t i = 0; (step = accsplit_plan_step(plan, i)) && t->seconds > 0; i++) {
        bool on_host = step->worker == ACCSPLIT_WORKER_HOST;
        if (step->worker == ACCSPLIT_WORKER_NONE || (on_host && step->thread >= t->thread_lanes))
            continue;
        int lane =
            on_host ? step->thread : t->thread_lanes + (int)step->worker - ACCSPLIT_WORKER_DEVICE;
        double start = TIME_SLOTS * step->start_seconds / t->seconds;
        double end = TIME_SLOTS * step->end_seconds / t->seconds;
        for (int slot = (int)start; slot < end && slot < TIME_SLOTS; slot++)
            t->busy[lane][slot] += (float)(smaller(end, slot + 1) - larger(start, slot));
    }
}

static void write_timeline(FILE *script, const struct report *report, const void *subject)
{
    const struct timeline *t = subject;
    double slot_ms = 1e3 * t->seconds / TIME_SLOTS;
    fputs("$busy << END\n0 0 -9 0\n", script);
    for (int lane = 0; lane < t->lanes; lane++) {
        for (int slot = 0, from = 0; slot <= TIME_SLOTS; slot++) {
            if (slot < TIME_SLOTS && t->busy[lane][slot] >= 0.5F)
                continue;
            if (slot > from)
                fprintf(script, "%g %g %d %d\n", from * slot_ms, slot * slot_ms, lane,
                        (lane >= t->thread_lanes) + (lane > t->thread_lanes));
            from = slot + 1;
        }
    }
    fprintf(script, "END\nunset key\nunset grid\nset xlabel 'predicted milliseconds'\n"
                    "set style fill solid 1 noborder\nset ytics ('thread 0' 0");
    if (t->thread_lanes > 1)
        fprintf(script, ", 'thread %d' %d", t->thread_lanes - 1, t->thread_lanes - 1);
    fprintf(script, ", '%s' %d, 'link in' %d, 'link out' %d)\nplot [0:%g] [%d.5:-0.5] ",
            report_device(report), t->thread_lanes, t->thread_lanes + 1, t->thread_lanes + 2,
            1e3 * t->seconds, t->lanes - 1);
    static const char *const colours[] = {HOST_COLOUR, DEVICE_COLOUR, OTHER_COLOUR};
    for (int i = 0; i < COUNT(colours); i++)
        fprintf(
            script,
            "%s$busy using 1:($4 == %d ? $3 : NaN):1:2:($3-0.4):($3+0.4) with boxxyerror lc '%s'",
            i ? ", " : "", i, colours[i]);
    fputc('\n', script);
}

static void draw(struct report *report, const accsplit_plan *plan)
{
    int64_t count = accsplit_plan_summarize(plan)->supernodes;
    struct branch *branches = calloc((size_t)count + 1, sizeof *branches);
    struct supernode_work *work = plan_supernode_work(plan);
    struct timeline *timeline = calloc(1, sizeof *timeline);
    if (!branches || !work || !timeline) {
        error_set(&report->error, ACCSPLIT_NO_MEMORY, "out of memory");
    } else if (count > 0) {
        report_plot(report, write_tree,
                    &(struct tree_plot){branches, work, count, lay_out(plan, branches, count)},
                    "The tree from its root down, by who works on each supernode. A box is as wide "
                    "as its subtree's flops; the smallest and deepest are left out.");
        fill_timeline(plan, timeline);
        report_plot(report, write_timeline, timeline,
                    "When the host's threads (up to 32), the accelerator and the link are busy.");
    }
    free(branches);
    free(work);
    free(timeline);
}

void report_plan(struct report *report)
{
    FILE *page = report->page;
    fputs("<h2>The plan for ", page);
    put_html(page, report->input_name);
    fputs("</h2>\n<section id=\"plan\">\n", page);
    draw(report, report->plans->plan[ACCSPLIT_PLAN_BEST]);
    fprintf(page,
            "<table><caption>Predicted for one %s factorization.</caption>\n"
            "<tr><th>policy</th><th>time</th><th>device memory</th></tr>\n",
            report->is_lu ? "LU" : "Cholesky");
    for (int policy = 0; policy < PLAN_POLICIES; policy++) {
        const accsplit_plan_summary *summary = plan_set_summary(report->plans, policy);
        fprintf(page, "<tr><td>%s</td><td>%s</td><td>%s</td></tr>\n", plan_policy_name(policy),
                seconds_in_words(summary->seconds).text,
                bytes_in_words((double)summary->device[0].peak_bytes).text);
    }
    fputs("</table>\n</section>\n", page);
}
