/* The public splits: checks their arguments, answers small updates at once, and words the result.
 */
#include "partition/update/split.h"

#include "base/util.h"
#include "partition/update/scan.h"

static const accsplit_options defaults;

/* From 0 to about ACCSPLIT_NEVER. As an unsigned number, a negative time or a NaN is larger. */
HOT bool is_time(double seconds)
{
    uint64_t bits;
    memcpy(&bits, &seconds, sizeof bits);
    return __builtin_expect(bits >> 32 <= 0x46300000, true) || seconds == 0;
}

HOT bool blocks_are_readable(const accsplit_blocks *blocks)
{
    return blocks->count >= 0 && (blocks->ends || !blocks->count);
}

HOT bool options_are_valid(const accsplit_options *options)
{
    return (options->mode | options->end) <= 1 && options->host_only_blocks >= 0 &&
           is_time(options->host_busy_seconds) && is_time(options->acc_queued_seconds);
}

/* Whether it has no correction and is not triangular, in as few instructions as will do. */
HOT bool is_plain(const accsplit_options *options)
{
    uint64_t scales[2];
    memcpy(&scales[0], &options->cpu_scale, sizeof scales[0]);
    memcpy(&scales[1], &options->acc_scale, sizeof scales[1]);
    return !(scales[0] | scales[1] | (unsigned)options->triangular);
}

static bool is_scale(double scale)
{
    return scale == 0 || (scale >= 1e-3 && scale <= 1e3);
}

__attribute__((cold)) static accsplit_status refuse(accsplit_split *split, accsplit_status status)
{
    if (split)
        *split = (accsplit_split){0};
    return status;
}

/* Checks the arguments and sizes up the update. It has no work if p->m comes back 0. */
static accsplit_status pose(struct split_request *p, const accsplit_model *model,
                            const accsplit_update *update, const accsplit_options *options,
                            accsplit_split *split)
{
    if (!model || !update || !split || (options && !options_are_valid(options)) ||
        !blocks_are_readable(&update->l) || !blocks_are_readable(&update->u))
        return refuse(split, ACCSPLIT_INVALID);
    *p = (struct split_request){.model = model,
                                .update = update,
                                .options = options ? options : &defaults,
                                .m = blocks_total(&update->l),
                                .n = blocks_total(&update->u)};
    if (!is_scale(p->options->cpu_scale) || !is_scale(p->options->acc_scale))
        return refuse(split, ACCSPLIT_INVALID);
    p->cpu_scale = p->options->cpu_scale > 0 ? (float)p->options->cpu_scale : 1;
    p->acc_scale = p->options->acc_scale > 0 ? (float)p->options->acc_scale : 1;
    if (!model->can_split[p->options->mode])
        return refuse(split, ACCSPLIT_NO_KERNEL);
    if (p->m > 0 && p->n > 0 && update->k > 0) {
        p->tiny = tiny_price(model, p->options->mode, p->m, p->n, update->k, update->l.count,
                             update->u.count);
        p->tiny.seconds *= p->cpu_scale;
        /* The executor works a small triangle as the rectangle around it. */
        p->tiny.at_most = p->options->triangular && !model->is_tiled
                              ? INFINITY
                              : p->tiny.at_most * p->cpu_scale / p->acc_scale;
        return ACCSPLIT_OK;
    }
    if (p->m < 0 || p->n < 0 || update->k < 0)
        return refuse(split, ACCSPLIT_INVALID);
    p->m = 0;
    *split = (accsplit_split){.host_threads = 1, .seconds = p->options->host_busy_seconds};
    return ACCSPLIT_OK;
}

/* The most blocks that the accelerator may take, and what stops it from taking more. */
static int most_blocks(const struct split_request *p, accsplit_reason *limit)
{
    const accsplit_options *options = p->options;
    const accsplit_blocks *u = &p->update->u;
    int most = max_int(u->count - options->host_only_blocks, 0);
    *limit = ACCSPLIT_REASON_RESIDENCY;
    if (options->buffer_bytes) {
        size_t cols = options->buffer_bytes / (p->model->element_bytes * (size_t)p->m);
        for (; most > 0 && (size_t)blocks_run(u, options->end, most) > cols; most--)
            *limit = ACCSPLIT_REASON_BUFFER;
    }
    return most;
}

/* Prices the splits that offload from `fewest` to `most` blocks, and keeps the best. */
static accsplit_status choose(const struct split_request *p, int fewest, int most,
                              accsplit_reason reason, accsplit_split *split)
{
    if (!p->model->has_device) {
        fewest = most = 0;
        reason = ACCSPLIT_REASON_NO_DEVICE;
    }
    if (!(p->options->triangular ? walk_splits : scan_splits)(p, fewest, most, split))
        return refuse(split, ACCSPLIT_INVALID);
    split->reason = reason;
    return ACCSPLIT_OK;
}

HOT accsplit_status keep_tiny(struct tiny tiny, const accsplit_options *options,
                              accsplit_split *split)
{
    *split = (accsplit_split){.host_threads = tiny.threads,
                              .reason = ACCSPLIT_REASON_TOO_SMALL,
                              .cpu_seconds = tiny.seconds,
                              .seconds = options->host_busy_seconds + tiny.seconds};
    return ACCSPLIT_OK;
}

__attribute__((noinline)) static accsplit_status tune(const accsplit_model *model,
                                                      const accsplit_update *update,
                                                      const accsplit_options *options,
                                                      accsplit_split *split)
{
    struct split_request p;
    accsplit_status status = pose(&p, model, update, options, split);
    if (status || !p.m)
        return status;
    if (tiny_stays_on_host(model, p.options->mode, p.tiny,
                           p.options->host_busy_seconds / p.acc_scale))
        return keep_tiny(p.tiny, p.options, split);
    accsplit_reason limit;
    int most = most_blocks(&p, &limit);
    status = choose(&p, 0, most, ACCSPLIT_REASON_SHARED, split);
    if (status || !model->has_device)
        return status;
    if (split->acc_cols == p.n)
        split->reason = ACCSPLIT_REASON_ACC_FASTER;
    else if (split->acc_blocks == most)
        split->reason = limit;
    else if (split->acc_blocks == 0)
        split->reason = ACCSPLIT_REASON_HOST_FASTER;
    return ACCSPLIT_OK;
}

accsplit_status split_alone(const accsplit_model *model, const accsplit_update *update,
                            const accsplit_options *options, accsplit_split *split)
{
    struct split_request p;
    accsplit_status status = pose(&p, model, update, options, split);
    if (status || !p.m)
        return status;
    if (tiny_stays_on_host(model, p.options->mode, p.tiny, 0) ||
        (!model->has_device && p.tiny.at_most < model->start[TEAM]))
        return keep_tiny(p.tiny, p.options, split);
    if (!model->is_tiled || p.options->triangular || !p.tiny.threads)
        return choose(&p, 0, 0, ACCSPLIT_REASON_AS_ASKED, split);
    *split = host_split(&p, p.tiny.seconds, p.tiny.threads);
    split->reason = ACCSPLIT_REASON_AS_ASKED;
    return ACCSPLIT_OK;
}

/* Most updates end here. Whatever is not plainly valid and tiny goes the long way. */
accsplit_status accsplit_split_tuned(const accsplit_model *model, const accsplit_update *update,
                                     const accsplit_options *options, accsplit_split *split)
{
    options = options ? options : &defaults;
    if (!model || !update || !split || !options_are_valid(options) || !is_plain(options) ||
        update->l.count <= 0 || update->u.count <= 0 || !update->l.ends || !update->u.ends ||
        update->k <= 0)
        return tune(model, update, options, split);
    /* A model that cannot split, or has no accelerator, has a floor of 0. */
    struct tiny tiny =
        tiny_price(model, options->mode, blocks_total(&update->l), blocks_total(&update->u),
                   update->k, update->l.count, update->u.count);
    if (!tiny_stays_on_host(model, options->mode, tiny, options->host_busy_seconds))
        return tune(model, update, options, split);
    return keep_tiny(tiny, options, split);
}

accsplit_status accsplit_split_at(const accsplit_model *model, const accsplit_update *update,
                                  const accsplit_options *options, int acc_blocks,
                                  accsplit_split *split)
{
    struct split_request p;
    accsplit_status status = pose(&p, model, update, options, split);
    if (!status && (acc_blocks < 0 || acc_blocks > update->u.count))
        return refuse(split, ACCSPLIT_INVALID);
    if (status || !p.m)
        return status;
    return choose(&p, acc_blocks, acc_blocks, ACCSPLIT_REASON_AS_ASKED, split);
}

accsplit_status split_each(const accsplit_model *model, const accsplit_update *update,
                           const accsplit_options *options, int most, accsplit_split *each)
{
    struct split_request p;
    accsplit_status status = pose(&p, model, update, options, each);
    for (int blocks = 1; blocks <= most; blocks++)
        each[blocks] = each[0];
    if (status || !p.m)
        return status;
    if (!walk_every_split(&p, most, each))
        return ACCSPLIT_INVALID;
    return choose(&p, 0, 0, ACCSPLIT_REASON_AS_ASKED, each); /* a tiny one has its own price */
}

/* The accelerator's GEMM and, if the profile has it, its scatter. */
static bool is_worth_a_launch(const struct split_request *p, int cols)
{
    const accsplit_model *model = p->model;
    double work = (model_has(model, ACC_SCATTER)
                       ? accsplit_acc_seconds
                       : accsplit_acc_gemm_seconds)(model, p->m, cols, p->update->k);
    return work >=
           (p->options->async_seconds > 0 ? p->options->async_seconds : model->async_seconds);
}

accsplit_status accsplit_split_fixed(const accsplit_model *model, const accsplit_update *update,
                                     const accsplit_options *options, double cpu_share,
                                     accsplit_split *split)
{
    struct split_request p;
    accsplit_status status = pose(&p, model, update, options, split);
    if (!status && !(cpu_share >= 0 && cpu_share <= 1 && is_time(p.options->async_seconds)))
        return refuse(split, ACCSPLIT_INVALID);
    if (status || !p.m)
        return status;
    if (blocks_largest(&update->u) < 0)
        return refuse(split, ACCSPLIT_INVALID);

    accsplit_end end = p.options->end;
    int blocks = update->u.count;
    while (cpu_share > 0 && blocks > 0 &&
           p.n - blocks_run(&update->u, end, blocks) <= cpu_share * p.n)
        blocks--;
    accsplit_reason limit;
    int most = most_blocks(&p, &limit);
    accsplit_reason reason = blocks > most ? limit : ACCSPLIT_REASON_AS_ASKED;
    blocks = min_int(blocks, most);
    if (cpu_share > 0 && blocks && !is_worth_a_launch(&p, blocks_run(&update->u, end, blocks))) {
        blocks = 0;
        reason = ACCSPLIT_REASON_TOO_SMALL;
    }
    return choose(&p, blocks, blocks, reason, split);
}

const char *accsplit_reason_text(accsplit_reason reason)
{
    static const char *const texts[] = {
        [ACCSPLIT_REASON_EMPTY] = "the update is empty",
        [ACCSPLIT_REASON_NO_DEVICE] = "the profile has no accelerator",
        [ACCSPLIT_REASON_TOO_SMALL] = "the work is under the accelerator's fixed cost",
        [ACCSPLIT_REASON_HOST_FASTER] = "the host alone is fastest",
        [ACCSPLIT_REASON_ACC_FASTER] = "the accelerator alone is fastest",
        [ACCSPLIT_REASON_SHARED] = "both sides together are fastest",
        [ACCSPLIT_REASON_BUFFER] = "the device buffer holds no more",
        [ACCSPLIT_REASON_RESIDENCY] = "no more blocks are resident",
        [ACCSPLIT_REASON_AS_ASKED] = "the share was given"};
    return (unsigned)reason < (unsigned)COUNT(texts) ? texts[reason] : "unknown reason";
}
