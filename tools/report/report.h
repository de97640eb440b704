/* A profile as one HTML page, with plots that gnuplot draws as inline SVG. */
#ifndef TOOLS_REPORT_REPORT_H
#define TOOLS_REPORT_REPORT_H

#include "evaluate/advice/plan_set.h"
#include "tools/cli/common.h"

/* Told apart with any colour vision. */
#define HOST_COLOUR "#0072b2"
#define THREAD_COLOUR "#009e73"
#define DEVICE_COLOUR "#d55e00"
#define OTHER_COLOUR "#cc79a7"
#define SHARED_COLOUR "#f0c742"

struct report {
    struct loaded *loaded;
    const struct samples *samples;
    const struct trace *trace;    /* may be NULL */
    const struct plan_set *plans; /* may be NULL */
    bool is_lu;                   /* their form */
    const char *input_name;
    accsplit_options options;
    FILE *page;
    int plots;
    accsplit_error error; /* the first failure; later plots are not drawn */
};

void report_write(struct report *report);

/* Writes users' text as HTML text. */
void put_html(FILE *page, const char *text);

/* Has `write` give gnuplot's commands for one plot, and adds that to the page with its caption.
 * Neither the commands nor the caption may hold users' text. */
typedef void plot_writer(FILE *script, const struct report *report, const void *subject);
void report_plot(struct report *report, plot_writer *write, const void *subject,
                 const char *caption);

/* The sections. */
void report_rates(struct report *report);
void report_winners(struct report *report);
void report_accuracy(struct report *report);
void report_trace(struct report *report);
void report_plan(struct report *report);

static inline const char *report_device(const struct report *report)
{
    return accelerator_noun(&report->loaded->chosen.profile);
}

#endif
