/* Samples as rows, in the columns that import reads. */
#include "tools/cli/sample_table.h"

#include <math.h>

#include "base/util.h"

static void write_count(struct table_writer *table, int64_t value, bool applies)
{
    if (applies)
        write_int(table, value);
    else
        write_empty(table);
}

static void write_name(struct table_writer *table, const char *name)
{
    if (*name)
        write_text(table, name);
    else
        write_empty(table);
}

accsplit_status print_samples(FILE *stream, enum format format, const struct samples *samples,
                              accsplit_error *error)
{
    struct table_writer table;
    table_begin(&table, stream, format,
                "kernel,type,threads,m,n,k,block,bytes,seconds,spread,repeats,l_blocks,u_blocks,"
                "acc_blocks,acc_cols,variant,device_traits");
    for (struct sample_walk walk = {.samples = samples}; sample_walk_next(&walk);) {
        const struct sample *s = walk.cells;
        const int64_t sizes[] = {s->threads, s->shape.m,     s->shape.n,
                                 s->shape.k, s->shape.block, s->shape.bytes};
        const int split[] = {s->l_blocks, s->u_blocks, s->acc_blocks, s->acc_cols};
        write_text(&table, walk.kernel);
        write_name(&table, (char[]){s->type, '\0'});
        for (int j = 0; j < COUNT(sizes); j++)
            write_count(&table, sizes[j], sizes[j]);
        write_real(&table, s->seconds);
        write_real(&table, s->spread > 0 || s->repeats > 1 ? s->spread : NAN);
        write_count(&table, s->repeats, s->repeats);
        for (int j = 0; j < COUNT(split); j++)
            write_count(&table, split[j], s->u_blocks);
        write_name(&table, s->variant);
        write_name(&table, samples->traits.text);
    }
    return table_end(&table, error);
}
