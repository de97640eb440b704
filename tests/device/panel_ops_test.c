/* What every back end must do with panels. The argument names the device: pool:N or cuda:N.
 *
 * Each panel is made backwards: it starts as its wanted factor times that factor's top, plus all
 * that its sources will subtract, by plain loops. */
#include <complex.h>

#include "device/device.h"
#include "device/system_blas.h"
#include "tests/support/support.h"

enum { SKIPPED = 77, COLUMNS = 1000, TALLEST = 300, MOST_SOURCES = 4, MOST_TARGETS = 40 };

static const double complex filler = 99; /* wherever nothing may be written */

static struct device *device;
static uint64_t random_state;
static char type;
static enum { CHOLESKY, LU_LOWER, LU_UPPER } form;
static int deepest = 12; /* a source's k */

static struct {
    void *items[4 * MOST_TARGETS * MOST_SOURCES];
    int count;
} on_device;

static void *allocate(size_t bytes)
{
    void *memory = device->ops->allocate(device, MEMORY_DEVICE, bytes);
    require(memory, "no room on the device");
    return on_device.items[on_device.count++] = memory;
}

static void *send(const void *from, size_t bytes)
{
    struct copy_call copy = copy_of(allocate(bytes), from, bytes);
    device->ops->send(device, 0, &copy);
    assert_ok(device->ops->wait(device, &error));
    return copy.to;
}

static void release_all(void)
{
    while (on_device.count)
        device->ops->release(device, MEMORY_DEVICE, on_device.items[--on_device.count]);
}

static int parts(void)
{
    return type == 'c' || type == 'z' ? 2 : 1;
}

static void *send_values(const double complex *values, int count)
{
    void *typed = test_malloc((size_t)count * sizeof *values);
    for (int i = 0; i < count * parts(); i++) {
        double part = i % parts() ? cimag(values[i / parts()]) : creal(values[i / parts()]);
        if (type_is_single(type))
            ((float *)typed)[i] = (float)part;
        else
            ((double *)typed)[i] = part;
    }
    void *remote = send(typed, (size_t)count * type_bytes(type));
    test_free(typed);
    return remote;
}

static double complex *fetch_values(const struct factor_panel *panel)
{
    int count = panel->ld * panel->width;
    void *typed = test_malloc((size_t)count * type_bytes(type));
    double complex *values = test_calloc((size_t)count, sizeof *values);
    struct copy_call copy = copy_of(typed, panel->values, (size_t)count * type_bytes(type));
    assert_ok(device->ops->wait(device, &error));
    device->ops->receive(device, 0, &copy);
    assert_ok(device->ops->wait(device, &error));
    for (int i = 0; i < count * parts(); i++)
        ((double *)values)[i * (2 / parts())] =
            type_is_single(type) ? ((float *)typed)[i] : ((double *)typed)[i];
    test_free(typed);
    return values;
}

static double complex small_value(void)
{
    double real = random_unit(&random_state) - 0.5;
    return parts() == 2 ? real + (random_unit(&random_state) - 0.5) * I : real;
}

struct target {
    struct factor_panel panel;
    int32_t rows[TALLEST];
    double complex *start, *wanted;
    struct factor_source sources[MOST_SOURCES];
    int direct_rows[MOST_SOURCES];
    int count; /* of sources */
};

static void add_product(struct target *t, const struct factor_source *source, const int *places,
                        const double complex *l, const double complex *u)
{
    for (int j = 0; j < source->n; j++)
        for (int i = form == CHOLESKY ? j : form == LU_LOWER ? 0 : source->n; i < source->m; i++)
            for (int at = 0; at < source->k * source->ld; at += source->ld)
                t->start[places[i] + places[j] * t->panel.ld] +=
                    form == CHOLESKY   ? l[at + i] * conj(l[at + j])
                    : form == LU_LOWER ? l[at + i] * u[at + j]
                                       : u[at + i] * l[at + j];
}

static void add_source(struct target *t)
{
    int places[TALLEST] = {random_below(&random_state, t->panel.width)};
    int32_t rows[TALLEST];
    bool direct = random_below(&random_state, 3) == 0;
    int end = places[0] + 1 + random_below(&random_state, t->panel.height - places[0]);
    struct factor_source source = {.m = 1, .k = random_size(&random_state, 1, deepest)};
    for (int place = places[0] + 1; place < end; place++)
        if (direct || random_below(&random_state, 3))
            places[source.m++] = place;
    for (int i = 0; i < source.m; i++) {
        rows[i] = t->rows[places[i]];
        source.n += places[i] < t->panel.width;
    }
    source.ld = source.m + random_below(&random_state, 3);
    int count = source.ld * source.k;
    double complex *values = test_malloc(2 * (size_t)count * sizeof *values);
    for (int i = 0; i < 2 * count; i++)
        values[i] = small_value();
    add_product(t, &source, places, values, values + count);
    source.values = send_values(values, count);
    source.upper = form == CHOLESKY ? NULL : send_values(values + count, count);
    source.rows = send(rows, (size_t)source.m * sizeof *rows);
    test_free(values);
    t->direct_rows[t->count] = direct ? places[0] : -1;
    t->sources[t->count++] = source;
}

static void fill_target(struct target *t, bool factors)
{
    int ld = t->panel.ld;
    t->start = test_malloc((size_t)ld * t->panel.width * sizeof *t->start);
    t->wanted = test_malloc((size_t)ld * t->panel.width * sizeof *t->wanted);
    for (int j = 0; j < t->panel.width; j++) {
        int top = form == CHOLESKY ? j : form == LU_LOWER ? 0 : t->panel.width;
        for (int i = 0; i < ld; i++)
            t->start[i + j * ld] = t->wanted[i + j * ld] = i < top || i >= t->panel.height ? filler
                                                           : i == j ? 6 + j % 3
                                                                    : small_value();
        for (int i = j; i < t->panel.height && factors; i++) {
            t->start[i + j * ld] = 0;
            for (int p = 0; p <= j; p++)
                t->start[i + j * ld] += t->wanted[i + p * ld] * conj(t->wanted[j + p * ld]);
        }
    }
}

/* Its values are not yet on the device. */
static void draw_target(struct target *t, int widest, int tallest, int sources, bool factors)
{
    int width = random_below(&random_state, 3) ? random_size(&random_state, 1, widest) : widest;
    int height = width + random_size(&random_state, 1, tallest - width + 1) - 1;
    *t = (struct target){.panel = {.ld = height + random_below(&random_state, 3),
                                   .height = height,
                                   .width = width,
                                   .is_upper = form == LU_UPPER},
                         .rows = {random_below(&random_state, 50)}};
    for (int i = 1; i < height; i++)
        t->rows[i] = t->rows[i - 1] + 1 + (i < width ? 0 : random_below(&random_state, 3));
    t->panel.rows = send(t->rows, (size_t)height * sizeof *t->rows);
    fill_target(t, factors);
    while (t->count < sources)
        add_source(t);
}

static void send_target(struct target *t)
{
    t->panel.values = send_values(t->start, t->panel.ld * t->panel.width);
}

/* Returns a checksum of the result's bits. */
static uint64_t check_target(const struct target *t)
{
    int count = t->panel.ld * t->panel.width;
    double complex *values = fetch_values(&t->panel);
    double tolerance = type_is_single(type) ? 1e-4 : 1e-12;
    for (int i = 0; i < count; i++)
        require(cabs(values[i] - t->wanted[i]) <= (t->wanted[i] == filler ? 0 : tolerance),
                "type %c, %d by %d: entry (%d, %d) is off by %g", type, t->panel.height,
                t->panel.width, i % t->panel.ld, i / t->panel.ld, cabs(values[i] - t->wanted[i]));
    uint64_t bits = checksum(values, (size_t)count * sizeof *values);
    test_free(values);
    return bits;
}

static void free_target(struct target *t)
{
    test_free(t->start);
    test_free(t->wanted);
}

static void apply_sources(const struct target *t, int stream, bool in_slices)
{
    for (int i = 0; i < t->count; i++) {
        const struct factor_source *source = &t->sources[i];
        struct panel_update_call call = {type, t->panel, *source, t->direct_rows[i], NULL, 0};
        if (call.direct_row < 0) {
            size_t rows = (size_t)(in_slices ? source->n + i : source->m + i);
            call.workspace_bytes = rows * (size_t)source->n * type_bytes(type);
            call.workspace = allocate(call.workspace_bytes);
        }
        device->panels->update(device, stream, &call);
    }
}

static void run_batch(const struct target *targets, int count, bool factors)
{
    struct batch_target listed[MOST_TARGETS];
    struct factor_source sources[MOST_TARGETS * MOST_SOURCES + 1] = {0};
    struct panel_batch_call call = {.type = type, .factors = factors, .count = count};
    int used = 0;
    for (int i = 0; i < count; i++) {
        const struct target *t = &targets[i];
        listed[i] = (struct batch_target){t->panel, used, used + t->count};
        memcpy(sources + used, t->sources, (size_t)t->count * sizeof *sources);
        used += t->count;
        call.most_height = max_int(call.most_height, t->panel.height);
        call.most_width = max_int(call.most_width, t->panel.width);
    }
    call.targets = send(listed, (size_t)count * sizeof *listed);
    call.sources = send(sources, (size_t)(used + 1) * sizeof *sources);
    device->panels->batch(device, 0, &call);
}

TEST(a_panel_is_updated_factored_and_solved_with_the_same_bits_each_time)
{
    for (int turn = 0; turn < 96; turn++) {
        struct target t;
        uint64_t bits[2];
        bool factors = turn % 3;
        type = ALL_TYPES[turn % 4];
        draw_target(&t, turn < 8 ? 150 : 30, TALLEST, MOST_SOURCES, factors);
        for (int run = 0; run < 2; run++) {
            int stream = turn / 4 % MOST_STREAMS;
            send_target(&t);
            apply_sources(&t, stream, turn / 4 % 2);
            if (factors)
                device->panels->potrf(device, stream, type, &t.panel);
            if (factors && t.panel.height > t.panel.width)
                device->panels->trsm(device, stream, type, &t.panel);
            bits[run] = check_target(&t);
        }
        assert_true(bits[0] == bits[1]);
        free_target(&t);
        release_all();
    }
}

TEST(both_panels_of_an_lu_are_updated_alone_and_in_batches)
{
    struct target targets[3];
    for (int turn = 0; turn < 48; turn++) {
        type = ALL_TYPES[turn % 4];
        deepest = turn % 3 ? 12 : 40;
        for (int i = 0; i < COUNT(targets); i++) {
            form = (turn + i) % 2 ? LU_LOWER : LU_UPPER;
            draw_target(&targets[i], turn < 16 && i == 0 ? 200 : 30, i ? 60 : TALLEST, MOST_SOURCES,
                        false);
        }
        for (int in_batch = 0; in_batch < 2; in_batch++) {
            for (int i = 0; i < COUNT(targets); i++) {
                send_target(&targets[i]);
                if (!in_batch)
                    apply_sources(&targets[i], 0, turn / 4 % 2);
            }
            if (in_batch)
                run_batch(targets, COUNT(targets), false);
            for (int i = 0; i < COUNT(targets); i++)
                check_target(&targets[i]);
        }
        for (int i = 0; i < COUNT(targets); i++)
            free_target(&targets[i]);
        release_all();
    }
    form = CHOLESKY;
    deepest = 12;
}

TEST(panels_are_factored_on_several_streams_at_once)
{
    struct target targets[2 * MOST_STREAMS];
    type = 'z';
    for (int i = 0; i < COUNT(targets); i++) {
        draw_target(&targets[i], 20, 20, 0, true);
        targets[i].panel.height = targets[i].panel.width;
        send_target(&targets[i]);
    }
    for (int i = 0; i < COUNT(targets); i++)
        device->panels->potrf(device, i % MOST_STREAMS, type, &targets[i].panel);
    for (int i = 0; i < COUNT(targets); i++) {
        double complex *values = fetch_values(&targets[i].panel);
        int last = (targets[i].panel.width - 1) * (targets[i].panel.ld + 1);
        assert_near(creal(values[last]), creal(targets[i].wanted[last]), 1e-12);
        test_free(values);
        free_target(&targets[i]);
    }
    release_all();
}

TEST(a_batch_of_unlike_panels_gives_the_same_bits_each_time)
{
    static struct target targets[MOST_TARGETS];
    for (int turn = 0; turn < 24; turn++) {
        int count = turn < 8 ? 1 + turn % 2 : 1 + random_below(&random_state, MOST_TARGETS);
        bool factors = turn / 4 % 2;
        uint64_t bits[2] = {0};
        type = ALL_TYPES[turn % 4];
        for (int i = 0; i < count; i++)
            draw_target(&targets[i], turn < 8 ? 128 : 19, turn < 8 ? TALLEST : 45,
                        (i + turn + 1) % (MOST_SOURCES + 1), factors);
        for (int run = 0; run < 2; run++) {
            for (int i = 0; i < count; i++)
                send_target(&targets[i]);
            run_batch(targets, count, factors);
            for (int i = 0; i < count; i++)
                bits[run] += check_target(&targets[i]);
        }
        assert_true(bits[0] == bits[1]);
        for (int i = 0; i < count; i++)
            free_target(&targets[i]);
        release_all();
    }
}

TEST(the_first_bad_pivot_is_marked_and_is_no_failure)
{
    for (int turn = 0; turn < 48; turn++) {
        struct target t;
        type = ALL_TYPES[turn % 4];
        draw_target(&t, 40, 50, 0, true);
        int bad = turn % 3 ? random_below(&random_state, t.panel.width) : 0;
        t.start[bad * (t.panel.ld + 1)] = turn % 3 == 0 ? 0 : turn % 3 == 1 ? -1 : NAN;
        send_target(&t);
        if (turn < 24)
            device->panels->potrf(device, 0, type, &t.panel);
        else
            run_batch(&t, 1, true);
        double complex *values = fetch_values(&t.panel);
        for (int j = 0; j <= bad; j++)
            assert_int_equal(creal(values[j * (t.panel.ld + 1)]) > 0, j < bad);
        test_free(values);
        free_target(&t);
        release_all();
    }
}

int main(int argc, char **argv)
{
    static struct system_blas blas;
    struct device_name name;
    if (argc != 2 || device_name_parse(argv[1], &name, NULL))
        return 2;
    system_blas_find(&blas);
    if (device_open(name, &blas.blas, NULL, &device, &error)) {
        printf("no %s: %s\n", argv[1], error.message);
        return device_traits_of(name).is_gpu && !environment("ACCSPLIT_TEST_NEEDS_GPU") ? SKIPPED
                                                                                        : 1;
    }
    if (!device->panels->prepare(device, 1) || !device->panels->prepare(device, COLUMNS)) {
        device->ops->wait(device, &error);
        printf("%s is not ready for panels: %s\n", argv[1], error.message);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_panel_is_updated_factored_and_solved_with_the_same_bits_each_time),
        cmocka_unit_test(both_panels_of_an_lu_are_updated_alone_and_in_batches),
        cmocka_unit_test(panels_are_factored_on_several_streams_at_once),
        cmocka_unit_test(a_batch_of_unlike_panels_gives_the_same_bits_each_time),
        cmocka_unit_test(the_first_bad_pivot_is_marked_and_is_no_failure),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device->ops->close(device);
    return failed;
}
