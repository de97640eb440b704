/* Writes a solver's own timings as the CSV that import reads. */
#include <errno.h>

#include "base/error.h"
#include "base/util.h"
#include "partition/update/blocks.h"
#include "partition/update/policy.h"

/* One call, so that lines from several threads do not mix. */
static accsplit_status put_line(FILE *stream, const char *line, accsplit_error *error)
{
    if (!stream)
        return FAIL(error, ACCSPLIT_INVALID, "the stream to record to is NULL");
    if (fputs(line, stream) < 0)
        return FAIL(error, ACCSPLIT_IO, "cannot write a timing: %s", strerror(errno));
    return ACCSPLIT_OK;
}

accsplit_status accsplit_record_header(FILE *stream, accsplit_error *error)
{
    return put_line(
        stream,
        "kernel,type,threads,m,n,k,block,bytes,l_blocks,u_blocks,acc_blocks,acc_cols,seconds\n",
        error);
}

static accsplit_status put_sample(FILE *stream, struct sample s, accsplit_error *error)
{
    TRY(sample_normalise(&s, error));
    const int64_t cells[] = {s.threads,     s.shape.m,  s.shape.n,  s.shape.k,    s.shape.block,
                             s.shape.bytes, s.l_blocks, s.u_blocks, s.acc_blocks, s.acc_cols};
    char line[256];
    char seconds[32];
    TEXT_SET(line, "%s,%.1s", kernel_name(s.kernel), &s.type);
    for (int i = 0; i < COUNT(cells); i++)
        TEXT_ADD(line, ",%.0lld", (long long)cells[i]); /* which leaves a zero empty */
    /* A decimal point takes the place of whatever the solver's locale puts there. */
    TEXT_SET(seconds, "%.6e", s.seconds);
    TEXT_ADD(line, ",%c.%s\n", *seconds, strrchr(seconds, 'e') - 6);
    return put_line(stream, line, error);
}

accsplit_status accsplit_record_kernel(FILE *stream, const char *kernel, char type, int threads,
                                       const accsplit_shape *shape, double seconds,
                                       accsplit_error *error)
{
    if (!kernel || !shape)
        return FAIL(error, ACCSPLIT_INVALID, "the kernel or shape to record is NULL");
    struct sample sample = {.type = type, .threads = threads, .shape = *shape, .seconds = seconds};
    TRY(kernel_find(kernel, &sample.kernel, error));
    return put_sample(stream, sample, error);
}

accsplit_status accsplit_record_update_with(FILE *stream, char type,
                                            const accsplit_options *options,
                                            const accsplit_update *update,
                                            const accsplit_split *split, double seconds,
                                            accsplit_error *error)
{
    options = options ? options : &(const accsplit_options){0};
    if (!update || !split || (unsigned)options->mode >= MODES || update->l.count < 0 ||
        update->u.count < 0 || (update->l.count && !update->l.ends) ||
        (update->u.count && !update->u.ends))
        return FAIL(error, ACCSPLIT_INVALID,
                    "the update to record lacks its blocks, or its mode is unknown");
    if (split->acc_blocks < 0 || split->acc_blocks > update->u.count)
        return FAIL(error, ACCSPLIT_INVALID, "the split to record has %d of the update's %d blocks",
                    split->acc_blocks, update->u.count);
    /* An update without work says nothing of the node. */
    if (!update->k || !blocks_total(&update->l) || !blocks_total(&update->u))
        return ACCSPLIT_OK;
    return put_sample(stream, update_sample(type, options, update, split, seconds), error);
}

accsplit_status accsplit_record_update(FILE *stream, char type, accsplit_mode mode,
                                       const accsplit_update *update, const accsplit_split *split,
                                       double seconds, accsplit_error *error)
{
    /* The split's columns tell which end it counts from. */
    accsplit_options options = {.mode = mode};
    if (update && split && update->u.ends && split->acc_blocks > 0 &&
        split->acc_blocks <= update->u.count &&
        blocks_run(&update->u, ACCSPLIT_LEADING, split->acc_blocks) != split->acc_cols)
        options.end = ACCSPLIT_TRAILING;
    return accsplit_record_update_with(stream, type, &options, update, split, seconds, error);
}
