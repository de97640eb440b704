/* Random Hermitian matrices that fit a structure, in each form that the executor reads. */
#include "tests/exec/sparse.h"

#include "model/model.h"
#include "tests/support/support.h"

enum { MOST_BELOW = 3 };

static void *zeroed(int64_t count, size_t bytes)
{
    void *memory = calloc((size_t)count + 1, bytes);
    require(memory, "out of memory");
    return memory;
}

static void add_column(uint64_t *random, struct hermitian *a, struct sparse_recipe recipe,
                       const int64_t *rows, int64_t height, int64_t j)
{
    a->entries[rows[j]].row = a->entries[rows[j]].column = rows[j];
    a->entries[rows[j]].place = a->factor_entries + j;
    for (int64_t i = j + 1, n = 0; i < height && n < MOST_BELOW; n++) {
        double complex value = -0.5 - random_unit(random);
        if (!recipe.is_laplacian)
            value *= type_is_complex(a->type) ? cexp(7 * I * random_unit(random))
                                              : 1 - 2 * random_below(random, 2);
        a->entries[a->count++] =
            (struct hermitian_entry){rows[i], rows[j], a->factor_entries + i, value};
        a->entries[rows[i]].value += cabs(value);
        a->entries[rows[j]].value += cabs(value);
        i += 1 + random_below(random, (int)(height - i));
    }
    a->factor_entries += height;
}

struct hermitian hermitian_new(uint64_t *random, const struct structure *s,
                               struct sparse_recipe recipe)
{
    int64_t order = s->first[s->count];
    struct hermitian a = {recipe.type, s, order,
                          order,       0, zeroed((1 + MOST_BELOW) * order, sizeof *a.entries)};
    for (int64_t node = 0; node < s->count; node++)
        for (int64_t j = 0; j < s->first[node + 1] - s->first[node]; j++)
            add_column(random, &a, recipe, s->rows + s->start[node],
                       s->start[node + 1] - s->start[node], j);
    double *scales = zeroed(order, sizeof *scales);
    for (int64_t j = 0; j < order; j++) {
        double sum = creal(a.entries[j].value);
        a.entries[j].value = sum ? sum * (1 + (recipe.margin ? recipe.margin : 0.1)) : 1;
        scales[j] = pow(10, recipe.decades * (2 * random_unit(random) - 1));
    }
    for (struct hermitian_entry *entry = a.entries; entry < a.entries + a.count; entry++)
        entry->value *= scales[entry->row] * scales[entry->column];
    free(scales);
    return a;
}

void hermitian_free(struct hermitian *a)
{
    free(a->entries);
}

static void put_part(char type, const void *values, int64_t at, double part)
{
    if (type_is_single(type))
        ((float *)values)[at] = (float)part;
    else
        ((double *)values)[at] = part;
}

static void put_number(char type, const void *values, const void *imaginary, int64_t at,
                       double complex value)
{
    bool interleaves = type_is_complex(type) && !imaginary;
    put_part(type, values, interleaves ? 2 * at : at, creal(value));
    if (type_is_complex(type))
        put_part(type, interleaves ? values : imaginary, interleaves ? 2 * at + 1 : at,
                 cimag(value));
}

void *hermitian_values(const struct hermitian *a)
{
    void *values = zeroed(a->factor_entries, type_bytes(a->type));
    for (int64_t i = 0; i < a->count; i++)
        put_number(a->type, values, NULL, a->entries[i].place, a->entries[i].value);
    return values;
}

struct sparse_form random_form(uint64_t *random)
{
    uint64_t bits = random_next(random);
    return (struct sparse_form){bits & 1 ? 8 : 4, bits & 2 ? ACCSPLIT_UPPER : ACCSPLIT_LOWER,
                                bits & 4, bits & 8, bits & 16};
}

static void put_index(const void *array, int bytes, int64_t at, int64_t value)
{
    if (bytes == 8)
        ((int64_t *)array)[at] = value;
    else
        ((int32_t *)array)[at] = (int32_t)value;
}

static int64_t *random_order(uint64_t *random, int64_t count, bool shuffles)
{
    int64_t *order = zeroed(count, sizeof *order);
    for (int64_t i = 0; i < count; i++) {
        int64_t other = shuffles ? random_below(random, (int)i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

/* With no `matrix` it only counts, in `next`. */
static void put_entries(const struct hermitian *a, struct sparse_form form, const int64_t *order,
                        int64_t *next, const accsplit_matrix *matrix)
{
    for (int64_t e = a->count - 1; e >= 0; e--) {
        int64_t ends[2] = {order[a->entries[e].row], order[a->entries[e].column]};
        int mirrored = (ends[0] < ends[1]) == (form.triangle == ACCSPLIT_LOWER);
        double complex value = mirrored ? conj(a->entries[e].value) : a->entries[e].value;
        for (int copy = 0; copy <= (form.is_untidy && e >= a->order); copy++, mirrored ^= 1) {
            int64_t at = next[ends[!mirrored]]++;
            if (matrix) {
                put_index(matrix->rows, form.index_bytes, at, ends[mirrored]);
                put_number(a->type, matrix->values, matrix->imaginary, at, copy ? NAN : value);
            }
        }
    }
}

accsplit_matrix hermitian_matrix(uint64_t *random, const struct hermitian *a,
                                 struct sparse_form form)
{
    int bytes = form.index_bytes;
    int64_t most = 2 * a->count + a->order;
    bool splits = form.splits_parts && type_is_complex(a->type);
    accsplit_matrix matrix = {.order = a->order,
                              .index_bytes = bytes,
                              .triangle = form.triangle,
                              .starts = zeroed(a->order, bytes),
                              .rows = zeroed(most, bytes),
                              .values = zeroed(most, type_bytes(a->type)),
                              .counts = form.is_untidy ? zeroed(a->order, bytes) : NULL,
                              .imaginary = splits ? zeroed(most, type_bytes(a->type)) : NULL,
                              .permutation = form.permutes ? zeroed(a->order, bytes) : NULL};
    int64_t *order = random_order(random, a->order, form.permutes);
    int64_t *next = zeroed(a->order, sizeof *next);
    put_entries(a, form, order, next, NULL);
    int64_t start = 0;
    for (int64_t j = 0; j < a->order; j++) {
        int64_t count = next[j];
        next[j] = start;
        start += count + form.is_untidy;
        put_index(matrix.starts, bytes, j + 1, start);
        if (matrix.counts)
            put_index(matrix.counts, bytes, j, count);
        if (matrix.permutation)
            put_index(matrix.permutation, bytes, j, order[j]);
    }
    put_entries(a, form, order, next, &matrix);
    free(order);
    free(next);
    return matrix;
}

void matrix_arrays_free(const accsplit_matrix *matrix)
{
    const void *arrays[] = {matrix->starts, matrix->rows,      matrix->values,
                            matrix->counts, matrix->imaginary, matrix->permutation};
    for (int i = 0; i < COUNT(arrays); i++)
        free((void *)arrays[i]);
}

void models_of(const struct simulation *costs, const char *device, accsplit_model *models[4])
{
    for (int i = 0; i < 4; i++) {
        struct samples samples = {0};
        add_exact_samples(&samples, costs, ALL_TYPES[i], 30);
        assert_ok(model_fit(&samples, ALL_TYPES[i], false, &models[i], &error));
        TEXT_SET(models[i]->text[ACCSPLIT_FIELD_DEVICE], "%s", device);
        samples_free(&samples);
    }
}

void slow_host_models(const char *device, accsplit_model *models[4])
{
    struct simulation costs = fast_link;
    costs.core_gflops = 0.5;
    costs.acc_gflops = 4;
    models_of(&costs, device, models);
}
