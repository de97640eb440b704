/* Fills columns of L, for every type and both widths of index. */
#include "adapters/cholmod/fill.h"

#include "base/indices.h"
#include "base/util.h"

struct format {
    int index_bytes;
    bool single;
    int xtype;
};

struct entry_parts {
    double real, imaginary;
};

SPECIALIZED double scalar_at(const void *array, int64_t at, struct format format)
{
    return format.single ? ((const float *)array)[at] : ((const double *)array)[at];
}

SPECIALIZED struct entry_parts entry_at(const struct sparse *a, int64_t at, struct format format)
{
    if (format.xtype == XTYPE_COMPLEX)
        return (struct entry_parts){scalar_at(a->x, 2 * at, format),
                                    scalar_at(a->x, 2 * at + 1, format)};
    return (struct entry_parts){scalar_at(a->x, at, format),
                                format.xtype == XTYPE_ZOMPLEX ? scalar_at(a->z, at, format) : 0};
}

SPECIALIZED void add_scalar(void *array, int64_t at, double value, struct format format)
{
    value += scalar_at(array, at, format);
    if (format.single)
        ((float *)array)[at] = (float)value;
    else
        ((double *)array)[at] = value;
}

SPECIALIZED void add_entry(void *values, int64_t at, struct entry_parts value, struct format format)
{
    add_scalar(values, format.xtype == XTYPE_REAL ? at : 2 * at, value.real, format);
    if (format.xtype != XTYPE_REAL)
        add_scalar(values, 2 * at + 1, value.imaginary, format);
}

SPECIALIZED struct entry_parts product(struct entry_parts a, struct entry_parts b,
                                       struct format format)
{
    if (format.xtype == XTYPE_REAL)
        return (struct entry_parts){a.real * b.real, 0};
    return (struct entry_parts){a.real * b.real - a.imaginary * b.imaginary,
                                a.real * b.imaginary + a.imaginary * b.real};
}

SPECIALIZED int64_t column_end(const struct sparse *a, int64_t j, struct format format)
{
    int bytes = format.index_bytes;
    return a->packed ? index_at(a->p, bytes, j + 1)
                     : index_at(a->p, bytes, j) + index_at(a->nz, bytes, j);
}

/* Adds a multiple of column k of A to the fill's column `c`. */
SPECIALIZED void spread(const struct sparse *a, int64_t k, struct entry_parts weight,
                        const accsplit_fill *fill, int c, struct format format)
{
    int64_t diagonal = fill->first_column + c;
    int64_t top = (int64_t)c * fill->height;
    int64_t end = column_end(a, k, format);
    for (int64_t p = index_at(a->p, format.index_bytes, k); p < end; p++) {
        int64_t row = index_at(a->i, format.index_bytes, p);
        if (row < diagonal || row >= (int64_t)a->nrow)
            continue;
        int32_t place = fill->positions[row];
        if (place < fill->height && fill->rows[place] == row)
            add_entry(fill->values, top + place, product(entry_at(a, p, format), weight, format),
                      format);
    }
}

SPECIALIZED void fill_as(const struct numeric_input *input, const accsplit_fill *fill,
                         struct format format)
{
    const struct sparse a = *input->a;
    const struct sparse *f = input->f;
    for (int c = 0; c < fill->columns; c++) {
        int64_t j = fill->first_column + c;
        int64_t end = column_end(f, j, format);
        for (int64_t p = index_at(f->p, format.index_bytes, j); p < end; p++)
            spread(&a, index_at(f->i, format.index_bytes, p), entry_at(f, p, format), fill, c,
                   format);
        add_entry(fill->values, (int64_t)c * fill->height + fill->positions[j],
                  (struct entry_parts){input->beta, 0}, format);
    }
}

void fill_product(void *input, const accsplit_fill *fill)
{
    const struct sparse *a = ((const struct numeric_input *)input)->a;
    struct format format = {a->itype == ITYPE_LONG ? 8 : 4, a->dtype == DTYPE_SINGLE, a->xtype};
    if (format.xtype != XTYPE_REAL || format.single)
        fill_as(input, fill, format);
    else if (format.index_bytes == 8)
        fill_as(input, fill, (struct format){8, false, XTYPE_REAL});
    else
        fill_as(input, fill, (struct format){4, false, XTYPE_REAL});
}
