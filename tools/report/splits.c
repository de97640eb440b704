/* The plots of splits: who wins at each size, and where a trace's time goes. */
#include "partition/update/blocks.h"
#include "partition/update/crossover.h"
#include "partition/update/totals.h"
#include "tools/report/report.h"

enum winner { HOST_ALONE, BOTH, DEVICE_ALONE, WINNERS };
enum { CELLS_PER_OCTAVE = 3, SIZE_OCTAVES = 14, K_OCTAVES = 9 };

static const char *const winner_colours[WINNERS] = {HOST_COLOUR, SHARED_COLOUR, DEVICE_COLOUR};

static enum winner winner_of(const accsplit_split *split, int n)
{
    return !split->acc_blocks ? HOST_ALONE : split->acc_cols < n ? BOTH : DEVICE_ALONE;
}

static const char *winner_name(const struct report *report, enum winner winner)
{
    return winner == HOST_ALONE ? "host" : winner == BOTH ? "shared" : report_device(report);
}

static double cell_edge(double cell)
{
    return exp2(cell / CELLS_PER_OCTAVE);
}

static void write_map(FILE *script, const struct report *report, const void *subject)
{
    accsplit_mode mode = *(const accsplit_mode *)subject;
    fputs("$cells << END\n", script);
    for (int row = 0; row < K_OCTAVES * CELLS_PER_OCTAVE; row++) {
        for (int column = 0; column < SIZE_OCTAVES * CELLS_PER_OCTAVE; column++) {
            int width = (int)lround(cell_edge(column + 0.5));
            int k = (int)lround(cell_edge(row + 0.5));
            double cpu_seconds;
            accsplit_split split =
                square_split(report->loaded->model, mode, width, k, &cpu_seconds);
            fprintf(script, "%g %g %g %g %d\n", cell_edge(column), cell_edge(column + 1),
                    cell_edge(row), cell_edge(row + 1), winner_of(&split, width));
        }
    }
    fprintf(script,
            "END\nset logscale xy 2\nset xtics 4\nunset grid\nset xlabel 'm = n'\nset ylabel 'k'\n"
            "set key outside top center horizontal\nset style fill solid 1\n"
            "plot [1:%d] [1:%d] ",
            1 << SIZE_OCTAVES, 1 << K_OCTAVES);
    for (enum winner winner = 0; winner < WINNERS; winner++)
        fprintf(script,
                "%s$cells using 1:($5 == %d ? $3 : NaN):1:2:3:4 with boxxyerror lc '%s' title '%s'",
                winner ? ", " : "", winner, winner_colours[winner], winner_name(report, winner));
    fputc('\n', script);
}

void report_winners(struct report *report)
{
    const accsplit_model *model = report->loaded->model;
    fputs("<h2>Who wins</h2>\n<section id=\"winners\">\n", report->page);
    for (accsplit_mode mode = 0; model->has_device && mode < (accsplit_mode)MODES; mode++) {
        char caption[256];
        accsplit_error why_not;
        TEXT_SET(caption, "The fastest way to run a square update in %s mode, as predicted.",
                 mode_name(mode));
        if (!accsplit_can_split(model, mode, &why_not)) {
            report_plot(report, write_map, &mode, caption);
            continue;
        }
        fprintf(report->page, "<p>There is no map of %s mode: ", mode_name(mode));
        put_html(report->page, why_not.message);
        fputs("</p>\n", report->page);
    }
    if (!model->has_device)
        fputs("<p>The host, at every size: this profile has no accelerator.</p>\n", report->page);
    fputs("</section>\n", report->page);
}

static const enum policy_kind policies[] = {POLICY_TUNED, POLICY_THRESHOLD, POLICY_SUPERLU,
                                            POLICY_ACC, POLICY_CPU};

enum { POLICIES = COUNT(policies), SIZES = 3 };

struct spending {
    struct policy policy;
    struct totals totals;
    double by_winner[WINNERS], by_size[SIZES];
};

static accsplit_status spend(const struct report *report, struct spending *spending,
                             accsplit_error *error)
{
    const accsplit_model *model = report->loaded->model;
    const struct trace *trace = report->trace;
    TRY(policy_totals(&spending->policy, model, trace->updates, trace->count, &report->options,
                      &spending->totals, error));
    for (const accsplit_update *u = trace->updates; u < trace->updates + trace->count; u++) {
        struct decision decision;
        TRY(policy_decide(&spending->policy, model, u, &report->options, &decision, error));
        double flops = update_flops(model->type, u);
        spending->by_winner[winner_of(&decision.split, blocks_total(&u->u))] +=
            decision.split.seconds;
        spending->by_size[(flops >= 1e6) + (flops >= 1e8)] += decision.split.seconds;
    }
    return ACCSPLIT_OK;
}

struct bars {
    const struct spending *spendings;
    bool by_size;
};

static void write_bars(FILE *script, const struct report *report, const void *subject)
{
    static const char *const size_names[SIZES] = {"< 1 Mflop", "1-100", "> 100"};
    static const char *const size_colours[SIZES] = {"#b8dfd0", THREAD_COLOUR, "#00493a"};
    _Static_assert((int)SIZES == (int)WINNERS, "both kinds of bar have three parts");
    const struct bars *bars = subject;
    fputs("$bars << END\n", script);
    for (const struct spending *s = bars->spendings; s < bars->spendings + POLICIES; s++) {
        const double *parts = bars->by_size ? s->by_size : s->by_winner;
        fprintf(script, "%s %g %g %g\n", s->policy.name, parts[0], parts[1], parts[2]);
    }
    fputs("END\nset style data histograms\nset style histogram rowstacked\nset boxwidth 0.7\n"
          "set style fill solid 1 noborder\nset key outside top center horizontal noinvert\n"
          "set grid noxtics\nset ylabel 'predicted seconds'\n",
          script);
    fprintf(script, "plot [-0.6:%g] [0:] ", POLICIES - 0.4);
    for (int i = 0; i < SIZES; i++)
        fprintf(script, "%s$bars using %d:xtic(1) lc '%s' title '%s'", i ? ", " : "", i + 2,
                bars->by_size ? size_colours[i] : winner_colours[i],
                bars->by_size ? size_names[i] : winner_name(report, i));
    fputc('\n', script);
}

static void put_totals(const struct report *report, const struct spending *spendings)
{
    fprintf(report->page,
            "<table><caption>Predicted for %zu updates in %s mode.</caption>\n"
            "<tr><th>policy</th><th>seconds</th><th>over tuned</th><th>offloaded</th></tr>\n",
            report->trace->count, mode_name(report->options.mode));
    for (const struct spending *s = spendings; s < spendings + POLICIES; s++)
        fprintf(report->page, "<tr><td>%s</td><td>%.4g</td><td>%.2f&times;</td><td>%zu</td></tr>\n",
                s->policy.name, s->totals.seconds, s->totals.seconds / spendings->totals.seconds,
                s->totals.offloaded);
    fputs("</table>\n", report->page);
}

void report_trace(struct report *report)
{
    struct spending spendings[POLICIES];
    for (int i = 0; i < POLICIES; i++) {
        spendings[i] = (struct spending){.policy = policy_of(policies[i])};
        if (report->error.status || spend(report, &spendings[i], &report->error))
            return;
    }
    fputs("<h2>Where the time of ", report->page);
    put_html(report->page, report->input_name);
    fputs(" goes</h2>\n<section id=\"trace\">\n", report->page);
    if (spendings->totals.seconds > 0) {
        report_plot(report, write_bars, &(struct bars){spendings, false},
                    "Each policy's time, by where the updates run.");
        report_plot(report, write_bars, &(struct bars){spendings, true},
                    "The same, by the size of the updates.");
        put_totals(report, spendings);
    } else {
        fputs("<p>Its updates hold no work.</p>\n", report->page);
    }
    fputs("</section>\n", report->page);
}
