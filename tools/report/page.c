/* The page around the plots, and the drawing of one plot. */
#include <stdlib.h>

#include "evaluate/checkup/capture.h"
#include "tools/report/report.h"

enum { PATIENCE_SECONDS = 60 };

/* The policy makes a browser refuse any script and any request. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:#222;background:#fff;max-width:1240px;"
    "margin:1.5em auto;padding:0 1em}\n"
    "h1{font-size:1.5em;overflow-wrap:anywhere}\n"
    "h2{font-size:1.15em;margin-top:1.4em;border-bottom:1px solid #ccc}\n"
    "section{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,380px),1fr));"
    "gap:1em 1.5em;align-items:start}\n"
    "figure{margin:0}svg{width:100%;height:auto}\n"
    "figcaption,caption{font-size:.88em;color:#555;text-align:left;caption-side:bottom}\n"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:.1em 1.2em}\n"
    "dt{color:#555}dd{margin:0;overflow-wrap:anywhere}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:.2em .6em;text-align:right;border-bottom:1px solid #e4e4e4}\n"
    "td:first-child,th:first-child{text-align:left}\n"
    "</style>\n<title>accsplit: ";

void put_html(FILE *page, const char *text)
{
    while (*text) {
        char run[PATH_MAX];
        TEXT_SET(run, "%.*s", (int)strcspn(text, "<>&\"'"), text);
        put_plain(page, run);
        text += strlen(run);
        if (!*run)
            fprintf(page, "&#%d;", *text++);
    }
}

static char *script_of(const struct report *report, plot_writer *write, const void *subject)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *script = open_memstream(&text, &bytes);
    if (!script)
        return NULL;
    fprintf(script,
            "set terminal svg size 500,400 dynamic noenhanced font 'sans-serif,14' name 'plot%d'\n"
            "set border 3 lc '#555555'\nset tics nomirror out scale 0.6,0\n"
            "set grid lt 1 lc '#e4e4e4'\nset key top left Left reverse samplen 1.5\n",
            report->plots);
    write(script, report, subject);
    if (fclose(script) == 0)
        return text;
    free(text);
    return NULL;
}

void report_plot(struct report *report, plot_writer *write, const void *subject,
                 const char *caption)
{
    static const char *const argv[] = {"gnuplot", "--default-settings", NULL};
    if (report->error.status)
        return;
    report->plots++;
    char *script = script_of(report, write, subject);
    char *drawing = NULL;
    accsplit_error cause = {.message = "gnuplot drew no SVG"};
    if (script)
        capture_output(argv, script, PATIENCE_SECONDS, &drawing, &cause);
    const char *svg = drawing ? strstr(drawing, "<svg") : NULL;
    if (svg)
        fprintf(report->page, "<figure>\n%s<figcaption>%s</figcaption></figure>\n", svg, caption);
    else if (!script)
        error_set(&report->error, ACCSPLIT_NO_MEMORY, "out of memory");
    else
        error_set(&report->error, ACCSPLIT_IO,
                  "%s; the plots need gnuplot 5.4 or later on the PATH (Debian's gnuplot-nox)",
                  cause.message);
    free(script);
    free(drawing);
}

static void put_fact(FILE *page, const char *label, const char *text)
{
    if (!*text)
        return;
    fprintf(page, "<dt>%s</dt><dd>", label);
    put_html(page, text);
    fputs("</dd>\n", page);
}

static void put_facts(const struct report *report)
{
    const struct profile *p = &report->loaded->chosen.profile;
    FILE *page = report->page;
    char text[2 * MODEL_TEXT];
    fputs("<dl>\n", page);
    if (strcmp(p->device, IMPORTED) == 0) {
        put_fact(page, "Imported from", p->source);
    } else {
        TEXT_SET(text, "%s on %s, %s", p->cpu, p->node, p->created);
        put_fact(page, "Measured on", text);
        put_fact(page, "BLAS", p->blas);
        if (*p->no_device)
            TEXT_SET(text, "none: %s", p->no_device);
        else
            TEXT_SET(text, "%s, %s", p->device, *p->gpu ? p->gpu : "made of host cores");
        put_fact(page, "Accelerator", text);
        put_fact(page, "Driver", p->driver);
        put_fact(page, "Link", p->link);
    }
    TEXT_SET(text, "type %c, %d host thread%s, %zu samples in the profile",
             report->loaded->model->type, p->threads, p->threads == 1 ? "" : "s",
             report->samples->count);
    put_fact(page, "Model", text);
    fputs("</dl>\n", page);
}

void report_write(struct report *report)
{
    const char *name = report->loaded->chosen.profile.name;
    fputs(head, report->page);
    put_html(report->page, name);
    fputs("</title>\n</head>\n<body>\n<h1>accsplit profile ", report->page);
    put_html(report->page, name);
    fputs("</h1>\n", report->page);
    put_facts(report);
    if (report->plans)
        report_plan(report);
    report_rates(report);
    report_winners(report);
    if (report->trace)
        report_trace(report);
    report_accuracy(report);
    fputs("</body>\n</html>\n", report->page);
}
