/* Each panel is made backwards: it starts as what is wanted, plus all that its sources will
 * subtract, by plain loops. For Cholesky, what is wanted is a factor times that factor's top. */
#include "tests/device/targets.h"

#include "tests/support/support.h"

static const double complex filler = 99; /* wherever nothing may be written */

struct device *device;
uint64_t random_state;
char type;
bool is_lu;
int deepest = 12;

static struct {
    void *items[4 * MOST_TARGETS * MOST_SOURCES];
    int count;
} on_device;

void *device_allocate(size_t bytes)
{
    void *memory = device->ops->allocate(device, MEMORY_DEVICE, bytes + !bytes);
    require(memory, "no room on the device");
    return on_device.items[on_device.count++] = memory;
}

static void *send_bytes(const void *from, size_t bytes)
{
    struct copy_call copy = copy_of(device_allocate(bytes), from, bytes);
    device->ops->send(device, 0, &copy);
    assert_ok(device->ops->wait(device, &error));
    return copy.to;
}

void release_all(void)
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
    void *remote = send_bytes(typed, (size_t)count * type_bytes(type));
    test_free(typed);
    return remote;
}

double complex *fetch_values(const struct factor_panel *panel)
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

static void add_product(struct target *t, const struct factor_source *source, const int *places,
                        const double complex *l, const double complex *u)
{
    for (int j = 0; j < source->n; j++)
        for (int i = is_lu ? 0 : j; i < source->m; i++)
            for (int at = 0; at < source->k * source->ld; at += source->ld) {
                double complex *entry = &t->start[places[i] + places[j] * t->panel.ld];
                *entry += l[at + i] * (is_lu ? u[at + j] : conj(l[at + j]));
                if (is_lu && i >= source->n)
                    entry[t->panel.height] += u[at + i] * l[at + j];
            }
}

static void add_source(struct target *t)
{
    int places[TALLEST] = {random_below(&random_state, t->panel.width)};
    int32_t *rows = t->source_rows[t->count];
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
    source.upper = is_lu ? send_values(values + count, count) : NULL;
    source.rows = send_bytes(rows, (size_t)source.m * sizeof *rows);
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
        for (int i = 0; i < ld; i++) {
            int height = t->panel.height;
            bool is_entry =
                i < height ? is_lu || i >= j : is_lu && i - height > j && i < 2 * height;
            t->start[i + j * ld] = t->wanted[i + j * ld] = !is_entry         ? filler
                                                           : i != j          ? small_value()
                                                           : j % 3 || !is_lu ? 6 + j % 3
                                                                             : 1e-3;
        }
        for (int i = j; i < t->panel.height && factors && !is_lu; i++) {
            t->start[i + j * ld] = 0;
            for (int p = 0; p <= j; p++)
                t->start[i + j * ld] += t->wanted[i + p * ld] * conj(t->wanted[j + p * ld]);
        }
    }
}

void draw_target(struct target *t, int widest, int tallest, int sources, bool factors)
{
    int width = random_below(&random_state, 3) ? random_size(&random_state, 1, widest) : widest;
    int height = width + random_size(&random_state, 1, tallest - width + 1) - 1;
    *t = (struct target){.panel = {.ld = (is_lu ? 2 : 1) * height + random_below(&random_state, 3),
                                   .height = height,
                                   .width = width},
                         .rows = {random_below(&random_state, 50)}};
    for (int i = 1; i < height; i++)
        t->rows[i] = t->rows[i - 1] + 1 + (i < width ? 0 : random_below(&random_state, 3));
    t->panel.rows = send_bytes(t->rows, (size_t)height * sizeof *t->rows);
    fill_target(t, factors);
    while (t->count < sources)
        add_source(t);
}

void send_target(struct target *t)
{
    t->panel.values = send_values(t->start, t->panel.ld * t->panel.width);
    if (is_lu)
        t->panel.twin = (char *)t->panel.values + (size_t)t->panel.height * type_bytes(type);
}

uint64_t check_target(const struct target *t)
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

void free_target(struct target *t)
{
    test_free(t->start);
    test_free(t->wanted);
}

/* An entry of the matrix that LU's panels hold before they are factored. */
static double complex lu_entry(const struct target *t, int i, int j)
{
    const int ld = t->panel.ld;
    return (j < t->panel.width ? t->wanted[i + j * ld] : 0) +
           (i < j ? t->wanted[t->panel.height + j + i * ld] : 0);
}

static void read_exchanges(const struct target *t, int *order)
{
    for (int i = 0; i < t->panel.height; i++)
        order[i] = i;
    for (int j = 0; j + 1 < t->panel.width; j++) {
        int32_t distance;
        struct copy_call copy = copy_of(
            &distance, (char *)t->panel.twin + exchange_entry(t->panel.ld, j) * type_bytes(type),
            sizeof distance);
        device->ops->receive(device, 0, &copy);
        assert_ok(device->ops->wait(device, &error));
        assert_in_range(distance, 0, t->panel.width - 1 - j);
        int kept = order[j];
        order[j] = order[j + distance];
        order[j + distance] = kept;
    }
}

uint64_t check_lu_factors(const struct target *t, int *exchanged)
{
    const int ld = t->panel.ld;
    const int width = t->panel.width;
    double complex *l = fetch_values(&t->panel);
    const double complex *u = l + t->panel.height;
    int order[TALLEST] = {0};
    uint64_t bits = 0;
    read_exchanges(t, order);
    for (int i = 0; i < t->panel.height; i++) {
        *exchanged += order[i] != i;
        assert_true(i >= width || l[i + i * ld] == 1);
        for (int j = 0; j < (i < width ? t->panel.height : width); j++) {
            double complex missed = lu_entry(t, order[i], j);
            double size = 1;
            for (int p = 0; p <= min_int(i, j); p++) {
                double complex product = l[i + p * ld] * u[j + p * ld];
                missed -= product;
                size += fabs(creal(product)) + fabs(cimag(product));
            }
            require(cabs(missed) <= size * (type_is_single(type) ? 1e-5 : 1e-13),
                    "type %c, width %d: (%d, %d) is off by %g", type, width, i, j, cabs(missed));
            assert_true(i <= j || i >= width || cabs(l[i + j * ld]) <= 1.5 * DIAGONAL_PREFERENCE);
            bits += checksum(&missed, sizeof missed);
        }
    }
    test_free(l);
    return bits;
}
