/* The plots of kernels: rate against size, and predicted against measured. */
#include "tools/report/report.h"

enum { MOST_SERIES = 4, MOST_DOTS = 600, STEPS_PER_OCTAVE = 4 };

struct series {
    enum kernel kernel;
    const char *label; /* NULL for the accelerator's own noun */
    const char *colour;
};

struct chart {
    const char *x_label, *y_label, *caption;
    struct series series[MOST_SERIES]; /* up to the first without a colour */
};

static const struct chart rate_charts[] = {
    {"size: cube root of m n k",
     "GEMM, Gflop/s",
     "GEMM. Dots are samples of every shape; lines are the fit at m = n = k, or at the largest k "
     "measured.",
     {{ACC_GEMM, NULL, DEVICE_COLOUR},
      {CPU_GEMM, "host, all threads", HOST_COLOUR},
      {CPU_BLOCK_GEMM, "host, one busy thread", THREAD_COLOUR}}},
    {"size: square root of m n",
     "scatter, GB/s",
     "Scatter. Dots are samples of every shape; lines are the fit at m = n, in blocks of 128.",
     {{ACC_SCATTER, NULL, DEVICE_COLOUR}, {CPU_SCATTER, "host, one busy thread", THREAD_COLOUR}}},
    {"bytes",
     "link, GB/s",
     "The link. Dots are samples; lines are the fit.",
     {{H2D, "from the host", DEVICE_COLOUR},
      {D2H, "to the host", HOST_COLOUR},
      {H2D_PAGEABLE, "from pageable memory", OTHER_COLOUR},
      {D2H_PAGEABLE, "to pageable memory", THREAD_COLOUR}}}};

static bool is_drawn(const struct report *report, const struct series *series)
{
    return series->colour && model_has(report->loaded->model, series->kernel);
}

static bool has_series(const struct report *report, const struct chart *chart)
{
    for (int i = 0; i < MOST_SERIES; i++)
        if (is_drawn(report, &chart->series[i]))
            return true;
    return false;
}

static double size_of(enum kernel kernel, const accsplit_shape *shape)
{
    double area = (double)shape->m * shape->n;
    if (kernel_has(kernel, HAS_BYTES))
        return (double)shape->bytes;
    return kernel_has(kernel, HAS_K) ? cbrt(area * shape->k) : sqrt(area);
}

/* As in the samples view: a scatter reads two arrays and writes one. */
static double rate_of(enum kernel kernel, char type, const accsplit_shape *shape, double seconds)
{
    if (kernel_has(kernel, HAS_BYTES))
        return 1e-9 * (double)shape->bytes / seconds;
    if (kernel_has(kernel, HAS_K))
        return 1e-9 * gemm_flops(type, shape->m, shape->n, shape->k) / seconds;
    return 3e-9 * shape->m * shape->n * (double)type_bytes(type) / seconds;
}

/* The block $dotsN has size, rate, measured and predicted seconds, for an even pick of samples. */
static void put_dots(FILE *script, const struct report *report, enum kernel kernel, int index)
{
    const accsplit_model *model = report->loaded->model;
    const struct kernel_model *fit = &model->kernel[kernel];
    int64_t stride = ceil_div(fit->samples, MOST_DOTS);
    int64_t seen = 0;
    fprintf(script, "$dots%d << END\n", index);
    for (size_t i = 0; i < report->samples->count; i++) {
        const struct sample *s = &report->samples->items[i];
        if (s->kernel != kernel || (s->type && s->type != model->type) || seen++ % stride)
            continue;
        fprintf(script, "%g %g %g %g\n", size_of(kernel, &s->shape),
                rate_of(kernel, model->type, &s->shape, s->seconds), s->seconds,
                kernel_seconds(fit, kernel, kernel_point(kernel, &s->shape)));
    }
    fputs("END\n", script);
}

/* The block $fitN has size and rate, as far as the samples reach. */
static void put_fit(FILE *script, const accsplit_model *model, enum kernel kernel, int index)
{
    const struct kernel_model *fit = &model->kernel[kernel];
    fprintf(script, "$fit%d << END\n", index);
    for (int step = 0; step < 31 * STEPS_PER_OCTAVE; step++) {
        int size = (int)exp2((double)step / STEPS_PER_OCTAVE);
        accsplit_shape shape = {.m = size,
                                .n = size,
                                .k = min_int(size, (int)smaller(fit->range[1][0], TABLE_TOP_SIZE)),
                                .bytes = size};
        if (!kernel_has(kernel, HAS_BYTES) && size > TABLE_TOP_SIZE)
            break;
        struct point point = kernel_point(kernel, &shape);
        if (!kernel_estimate(fit, kernel, point).extrapolated)
            fprintf(
                script, "%g %g\n", size_of(kernel, &shape),
                rate_of(kernel, model->type, &shape, kernel_smooth_seconds(fit, kernel, point)));
    }
    fputs("END\n", script);
}

static const char *label_of(const struct report *report, const struct series *series)
{
    return series->label ? series->label : report_device(report);
}

static void write_rates(FILE *script, const struct report *report, const void *subject)
{
    const struct chart *chart = subject;
    char plots[1024] = "";
    for (int i = 0; i < MOST_SERIES; i++) {
        const struct series *series = &chart->series[i];
        if (!is_drawn(report, series))
            continue;
        put_dots(script, report, series->kernel, i);
        put_fit(script, report->loaded->model, series->kernel, i);
        TEXT_ADD(plots,
                 "%s$dots%d using 1:2 with points pt 7 ps 0.4 lc '#a0%s' notitle, "
                 "$fit%d with lines lw 2 lc '%s' title '%s'",
                 *plots ? ", " : "", i, series->colour + 1, i, series->colour,
                 label_of(report, series));
    }
    fprintf(script,
            "set logscale xy\nset format xy '%%g'\nset key bottom right\nset xlabel '%s'\n"
            "set ylabel '%s'\n",
            chart->x_label, chart->y_label);
    if (kernel_has(chart->series->kernel, HAS_BYTES))
        fputs("set format x '%.0s%c'\n", script);
    fprintf(script, "plot %s\n", plots);
}

void report_rates(struct report *report)
{
    fputs("<h2>Rate against size</h2>\n<section id=\"rates\">\n", report->page);
    for (const struct chart *chart = rate_charts; chart < rate_charts + COUNT(rate_charts); chart++)
        if (has_series(report, chart))
            report_plot(report, write_rates, chart, chart->caption);
    fputs("</section>\n", report->page);
}

static void write_agreement(FILE *script, const struct report *report, const void *subject)
{
    const struct chart *chart = subject;
    char plots[1024] = "";
    for (int i = 0; i < MOST_SERIES; i++) {
        const struct series *series = &chart->series[i];
        if (!is_drawn(report, series))
            continue;
        put_dots(script, report, series->kernel, i);
        TEXT_ADD(plots,
                 "$dots%d using 3:4 with points pt 7 ps 0.35 lc '#60%s' notitle, "
                 "keyentry with points pt 7 lc '%s' title '%s', ",
                 i, series->colour + 1, series->colour, kernel_name(series->kernel));
    }
    fprintf(script,
            "set logscale xy\nset format xy '%%.0s %%cs'\nset xlabel 'measured'\n"
            "set ylabel 'predicted'\nplot %s x with lines lc '#555555' dt 2 notitle\n",
            plots);
}

static void put_errors(const struct report *report)
{
    fputs("<table><caption>The error on shapes that were held out of the fit.</caption>\n"
          "<tr><th>kernel</th><th>samples</th><th>median</th><th>95th percentile</th></tr>\n",
          report->page);
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        const struct kernel_model *fit = &report->loaded->model->kernel[kernel];
        if (fit->held_out)
            fprintf(report->page, "<tr><td>%s</td><td>%d</td><td>%.1f%%</td><td>%.1f%%</td></tr>\n",
                    kernel_name(kernel), fit->samples, 100 * fit->median_error,
                    100 * fit->p95_error);
    }
    fputs("</table>\n", report->page);
}

void report_accuracy(struct report *report)
{
    fputs("<h2>Predicted against measured</h2>\n<section id=\"accuracy\">\n", report->page);
    for (const struct chart *chart = rate_charts; chart < rate_charts + COUNT(rate_charts); chart++)
        if (has_series(report, chart))
            report_plot(report, write_agreement, chart,
                        "The samples that the fit was made from. On the dashed line it is exact.");
    put_errors(report);
    fputs("</section>\n", report->page);
}
