/* Accuracy on a recording: fitted to one file, scored on another. */
#include <libgen.h>
#include <stdlib.h>

#include "base/random.h"
#include "evaluate/validate/validate.h"
#include "formats/csv_table.h"
#include "tools/bench/bench.h"

struct recording {
    enum kernel kernel;
    struct samples samples;
    struct twice_timed *shapes;
    size_t count, capacity;
    bool is_timed_twice;
};

static const char *const columns[] = {"k", "m", "n", "seconds", "seconds_again"};

static accsplit_status add_shape(void *context, const char *const *cells, accsplit_error *error)
{
    struct recording *r = context;
    struct twice_timed *shapes =
        array_reserve(r->shapes, &r->capacity, r->count + 1, sizeof *shapes);
    if (!shapes)
        return FAIL_NO_MEMORY(error);
    r->shapes = shapes;
    struct twice_timed *shape = &shapes[r->count++];
    double *values[] = {&shape->point.at[0], &shape->point.at[1], &shape->point.at[2],
                        &shape->seconds, &shape->seconds_again};
    r->is_timed_twice = cells[COUNT(columns) - 1] && *cells[COUNT(columns) - 1];
    for (int i = 0; i < COUNT(columns) - !r->is_timed_twice; i++)
        TRY(parse_real(cells[i], columns[i], values[i], error));
    if (!r->is_timed_twice)
        shape->seconds_again = shape->seconds;
    return ACCSPLIT_OK;
}

static accsplit_status score(const struct recording *r, struct verdict *verdict,
                             accsplit_error *error)
{
    accsplit_model *model;
    char types[sizeof ALL_TYPES];
    samples_types(&r->samples, types);
    TRY(model_fit(&r->samples, types[0], true, &model, error));
    accsplit_status status =
        validate_kernel(model, &r->samples, r->kernel, r->shapes, r->count, verdict, error);
    accsplit_close(model);
    return status;
}

static accsplit_status print_far_off(const char *name, const struct recording *r,
                                     accsplit_error *error)
{
    accsplit_model *model;
    char types[sizeof ALL_TYPES];
    samples_types(&r->samples, types);
    TRY(model_fit(&r->samples, types[0], true, &model, error));
    int unflagged = 0;
    int far_off = 0;
    for (const struct twice_timed *shape = r->shapes; shape < r->shapes + r->count; shape++) {
        accsplit_estimate estimate =
            kernel_estimate(&model->kernel[r->kernel], r->kernel, shape->point);
        unflagged += !estimate.extrapolated;
        far_off += !estimate.extrapolated && fabs(log(estimate.seconds / shape->seconds)) > log(3);
    }
    accsplit_close(model);
    char figure[256];
    TEXT_SET(figure, "%s: unflagged shapes that are 3 × off", name);
    bench_row(figure, "under 1 in 300", 300 * far_off < unflagged, "%d of %d", far_off, unflagged);
    return ACCSPLIT_OK;
}

static void print_rows(const char *name, bool knows_noise, const struct verdict *v,
                       const struct verdict *spoilt)
{
    char figure[256];
    char target[64];
    struct errors most = {larger(1.25 * v->noise.median, 0.03), larger(1.25 * v->noise.p95, 0.1)};
    TEXT_SET(figure, "%s: median / p95 error", name);
    TEXT_SET(target, "at most %.1f / %.0f%%", 100 * most.median, 100 * most.p95);
    if (knows_noise)
        bench_row(figure, target, v->model.median <= most.median && v->model.p95 <= most.p95,
                  "%.1f / %.0f%%", 100 * v->model.median, 100 * v->model.p95);
    else
        printf("| %s | | %.1f / %.0f%% | |\n", figure, 100 * v->model.median, 100 * v->model.p95);
    const struct errors *peer = v->peer;
    TEXT_SET(figure, "%s: median error of acc_aux, StarPU, PaStiX", name);
    bench_row(figure, "all above ours",
              v->model.median < smaller(peer[0].median, smaller(peer[1].median, peer[2].median)),
              "%.1f, %.1f, %.1f%%", 100 * peer[0].median, 100 * peer[1].median,
              100 * peer[2].median);
    TEXT_SET(figure, "%s: times inside the 90%% interval", name);
    bench_row(figure, "85 to 95%", v->coverage >= 0.85 && v->coverage <= 0.95, "%.1f%%",
              100 * v->coverage);
    double moved = 100 * (spoilt->model.median - v->model.median);
    TEXT_SET(figure, "%s: one sample in 20 made 100 × slower", name);
    bench_row(figure, "median moves under 1 point", fabs(moved) < 1, "%+.2f", moved);
}

static accsplit_status score_recording(char **arguments, struct recording *r, accsplit_error *error)
{
    TRY(kernel_find(arguments[0], &r->kernel, error));
    TRY(samples_read(arguments[1], &r->samples, error));
    TRY(csv_table_read(arguments[2],
                       &(struct csv_table){.columns = columns,
                                           .column_count = COUNT(columns),
                                           .needs = {(1U << (COUNT(columns) - 1)) - 1},
                                           .expected = "m, n, k and seconds",
                                           .row = add_shape,
                                           .context = r},
                       error));
    struct verdict clean;
    struct verdict spoilt;
    uint64_t random = 1;
    char *name = basename(arguments[2]);
    name[strcspn(name, ".")] = '\0';
    TRY(print_far_off(name, r, error));
    TRY(score(r, &clean, error));
    for (size_t i = 0; i < r->samples.count; i++)
        r->samples.items[i].seconds *= random_below(&random, 20) ? 1 : 100;
    TRY(score(r, &spoilt, error));
    print_rows(name, r->is_timed_twice, &clean, &spoilt);
    return ACCSPLIT_OK;
}

accsplit_status bench_accuracy(char **arguments, accsplit_error *error)
{
    struct recording recording = {0};
    accsplit_status status = score_recording(arguments, &recording, error);
    samples_free(&recording.samples);
    free(recording.shapes);
    return status;
}
