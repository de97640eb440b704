/* Fills columns of L, for every type and both widths of index. */
#include "adapters/cholmod/fill.h"

#include <math.h>

/* Inlined with a constant format, the loops below have no branches on it. */
#define SPECIALIZED static inline __attribute__((always_inline))

struct format {
    bool wide, single;
    int xtype;
};

struct number {
    double real, imaginary;
};

SPECIALIZED double scalar_at(const void *array, int64_t at, struct format format)
{
    return format.single ? ((const float *)array)[at] : ((const double *)array)[at];
}

SPECIALIZED struct number entry_at(const struct sparse *a, int64_t at, struct format format)
{
    if (format.xtype == XTYPE_COMPLEX)
        return (struct number){scalar_at(a->x, 2 * at, format),
                               scalar_at(a->x, 2 * at + 1, format)};
    return (struct number){scalar_at(a->x, at, format),
                           format.xtype == XTYPE_ZOMPLEX ? scalar_at(a->z, at, format) : 0};
}

SPECIALIZED void put_scalar(void *array, int64_t at, double value, bool add, struct format format)
{
    value += add ? scalar_at(array, at, format) : 0;
    if (format.single)
        ((float *)array)[at] = (float)value;
    else
        ((double *)array)[at] = value;
}

SPECIALIZED void put_entry(void *values, int64_t at, struct number value, bool add,
                           struct format format)
{
    put_scalar(values, format.xtype == XTYPE_REAL ? at : 2 * at, value.real, add, format);
    if (format.xtype != XTYPE_REAL)
        put_scalar(values, 2 * at + 1, value.imaginary, add, format);
}

SPECIALIZED struct number product(struct number a, struct number b, struct format format)
{
    if (format.xtype == XTYPE_REAL)
        return (struct number){a.real * b.real, 0};
    return (struct number){a.real * b.real - a.imaginary * b.imaginary,
                           a.real * b.imaginary + a.imaginary * b.real};
}

SPECIALIZED int64_t column_end(const struct sparse *a, int64_t j, struct format format)
{
    return a->packed ? index_at(a->p, j + 1, format.wide)
                     : index_at(a->p, j, format.wide) + index_at(a->nz, j, format.wide);
}

/* Copies column k of A into the fill's column `c`, or with a weight adds a multiple of it. Returns
 * whether all of it was finite. */
SPECIALIZED bool spread(const struct sparse *a, int64_t k, const struct number *weight,
                        const accsplit_fill *fill, int c, struct format format)
{
    int64_t diagonal = fill->first_column + c;
    int64_t top = (int64_t)c * fill->height;
    int64_t end = column_end(a, k, format);
    bool finite = true;
    for (int64_t p = index_at(a->p, k, format.wide); p < end; p++) {
        int64_t row = index_at(a->i, p, format.wide);
        if (row < diagonal || row >= (int64_t)a->nrow)
            continue;
        int32_t place = fill->positions[row];
        if (place >= fill->height || fill->rows[place] != row)
            continue;
        struct number value = entry_at(a, p, format);
        value = weight ? product(value, *weight, format) : value;
        finite &= isfinite(value.real + value.imaginary) != 0;
        put_entry(fill->values, top + place, value, weight, format);
    }
    return finite;
}

SPECIALIZED void fill_as(struct fill_source *source, const accsplit_fill *fill,
                         struct format format)
{
    const struct sparse a = *source->a;
    const struct sparse *f = source->f;
    bool finite = isfinite(source->beta);
    for (int c = 0; c < fill->columns; c++) {
        int64_t j = fill->first_column + c;
        if (f) {
            int64_t end = column_end(f, j, format);
            for (int64_t p = index_at(f->p, j, format.wide); p < end; p++) {
                struct number weight = entry_at(f, p, format);
                finite &= spread(&a, index_at(f->i, p, format.wide), &weight, fill, c, format);
            }
        } else {
            finite &= spread(&a, j, NULL, fill, c, format);
        }
        put_entry(fill->values, (int64_t)c * fill->height + fill->positions[j],
                  (struct number){source->beta, 0}, true, format);
    }
    if (!finite)
        source->not_finite = true;
}

void fill_supernode(void *source, const accsplit_fill *fill)
{
    const struct sparse *a = ((struct fill_source *)source)->a;
    struct format format = {a->itype == ITYPE_LONG, a->dtype == DTYPE_SINGLE, a->xtype};
    if (format.xtype != XTYPE_REAL || format.single)
        fill_as(source, fill, format);
    else if (format.wide)
        fill_as(source, fill, (struct format){true, false, XTYPE_REAL});
    else
        fill_as(source, fill, (struct format){false, false, XTYPE_REAL});
}
