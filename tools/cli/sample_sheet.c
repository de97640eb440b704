/* Samples as rows, in the columns that import reads. */
#include "tools/cli/sample_sheet.h"

#include <math.h>

#include "base/util.h"
#include "model/variant.h"

static void sheet_count(struct sheet *sheet, int64_t value, bool applies)
{
    if (applies)
        sheet_int(sheet, value);
    else
        sheet_empty(sheet);
}

static void sheet_name(struct sheet *sheet, const char *name)
{
    if (*name)
        sheet_text(sheet, name);
    else
        sheet_empty(sheet);
}

accsplit_status print_samples(FILE *stream, enum format format, const struct samples *samples,
                              accsplit_error *error)
{
    struct sheet sheet;
    sheet_begin(&sheet, stream, format,
                "kernel,type,threads,m,n,k,block,bytes,seconds,spread,repeats,l_blocks,u_blocks,"
                "acc_blocks,acc_cols,variant");
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *s = &samples->items[i];
        const int64_t sizes[] = {s->threads, s->shape.m,     s->shape.n,
                                 s->shape.k, s->shape.block, s->shape.bytes};
        const int split[] = {s->l_blocks, s->u_blocks, s->acc_blocks, s->acc_cols};
        sheet_text(&sheet, kernel_name(s->kernel));
        sheet_name(&sheet, (char[]){s->type, '\0'});
        for (int j = 0; j < COUNT(sizes); j++)
            sheet_count(&sheet, sizes[j], sizes[j]);
        sheet_real(&sheet, s->seconds);
        sheet_real(&sheet, s->spread > 0 || s->repeats > 1 ? s->spread : NAN);
        sheet_count(&sheet, s->repeats, s->repeats);
        for (int j = 0; j < COUNT(split); j++)
            sheet_count(&sheet, split[j], s->u_blocks);
        sheet_name(&sheet, s->variant ? variant_name(s->variant) : "");
    }
    return sheet_end(&sheet, error);
}
