/* Named rules for splitting an update, to compare with the tuned one. */
#include "partition/update/policy.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "partition/update/blocks.h"

static const char *const names[] = {"tuned", "cpu",       "acc",     "superlu",
                                    "fixed", "threshold", "tracked", "oracle"};

struct policy policy_of(enum policy_kind kind)
{
    struct policy policy = {.kind = kind};
    TEXT_SET(policy.name, "%s", names[kind]);
    return policy;
}

struct policy policy_fixed(double cpu_share)
{
    struct policy policy = {.kind = POLICY_FIXED, .cpu_share = cpu_share};
    TEXT_SET(policy.name, "fixed:%g", cpu_share);
    return policy;
}

accsplit_status policy_parse(const char *name, struct policy *policy, accsplit_error *error)
{
    for (enum policy_kind kind = 0; kind <= POLICY_ORACLE; kind++) {
        *policy = policy_of(kind);
        if (kind != POLICY_FIXED && strcmp(name, policy->name) == 0)
            return ACCSPLIT_OK;
    }
    const char prefix[] = "fixed:";
    double share;
    if (strncmp(name, prefix, strlen(prefix)) == 0 &&
        text_to_double(name + strlen(prefix), &share) && share >= 0 && share <= 1) {
        *policy = policy_fixed(share);
        return ACCSPLIT_OK;
    }
    return FAIL(
        error, ACCSPLIT_INVALID,
        "unknown policy '%.60s'; use tuned, tracked, cpu, acc, superlu, threshold, oracle, or "
        "fixed:SHARE with the host's share from 0 to 1",
        name);
}

static int filled_blocks(const accsplit_blocks *blocks, int first, int end)
{
    int count = 0;
    for (int i = first; i < end; i++)
        count += blocks_before(blocks, i + 1) != blocks_before(blocks, i);
    return count;
}

struct sample update_sample(char type, const accsplit_options *options,
                            const accsplit_update *update, const accsplit_split *split,
                            double seconds)
{
    const accsplit_blocks *u = &update->u;
    int first = options->end == ACCSPLIT_LEADING ? 0 : u->count - split->acc_blocks;
    return (struct sample){
        .kernel = (options->triangular ? triangle_kernel : update_kernel)(options->mode),
        .type = type,
        .threads = split->host_threads,
        .shape = {.m = blocks_total(&update->l),
                  .n = blocks_total(u),
                  .k = update->k,
                  .block = options->triangular ? filled_blocks(u, 0, first) : 0},
        .l_blocks = filled_blocks(&update->l, 0, update->l.count),
        .u_blocks = filled_blocks(u, 0, u->count),
        .acc_blocks = filled_blocks(u, first, first + split->acc_blocks),
        .acc_cols = split->acc_cols,
        .seconds = seconds};
}

double update_flops(char type, const accsplit_update *update)
{
    return gemm_flops(type, blocks_total(&update->l), blocks_total(&update->u), update->k);
}

double panel_bytes(char type, const accsplit_update *update)
{
    double k = update->k;
    return (double)type_bytes(type) * k * (k + blocks_total(&update->l) + blocks_total(&update->u));
}

/* The trailing blocks that SuperLU_DIST's constants offload in a round trip, without the overflow
 * in its m * n * k. */
static int superlu_blocks(const accsplit_update *update)
{
    const double default_buffer_words = 256e6;
    double area = (double)blocks_total(&update->l) * blocks_total(&update->u);
    if (update->k < 64 || area < 65536 || area > default_buffer_words)
        return 0;
    return update->u.count - 1;
}

bool decisions_agree(const struct decision *a, const struct decision *b,
                     const accsplit_update *update)
{
    int blocks = a->split.acc_blocks;
    return blocks == b->split.acc_blocks &&
           (a->end == b->end || blocks == 0 || blocks == update->u.count);
}

static accsplit_status decide(const struct policy *policy, const accsplit_model *model,
                              const accsplit_update *update, accsplit_options *options,
                              accsplit_split *split)
{
    switch (policy->kind) {
    case POLICY_TUNED:
    case POLICY_TRACKED:
        return accsplit_split_tuned(model, update, options, split);
    case POLICY_CPU:
        return accsplit_split_at(model, update, options, 0, split);
    case POLICY_ACC:
        return accsplit_split_fixed(model, update, options, 0, split);
    case POLICY_FIXED:
        return accsplit_split_fixed(model, update, options, policy->cpu_share, split);
    case POLICY_THRESHOLD:
        return accsplit_split_fixed(model, update, options,
                                    update_flops(model->type, update) < policy->flops, split);
    case POLICY_SUPERLU:
        if (options->mode == ACCSPLIT_RESIDENT)
            return accsplit_split_fixed(model, update, options, 0, split);
        options->end = ACCSPLIT_TRAILING;
        return accsplit_split_at(model, update, options, superlu_blocks(update), split);
    case POLICY_ORACLE:
        break;
    }
    return ACCSPLIT_INVALID;
}

accsplit_status policy_decide(const struct policy *policy, const accsplit_model *model,
                              const accsplit_update *update, const accsplit_options *options,
                              struct decision *decision, accsplit_error *error)
{
    accsplit_options used = *options;
    accsplit_status status = decide(policy, model, update, &used, &decision->split);
    decision->end = used.end;
    decision->triangular = used.triangular;
    if (status == ACCSPLIT_NO_KERNEL)
        return accsplit_can_split(model, options->mode, error);
    if (status)
        return FAIL(error, status, "policy %s: %s", policy->name, accsplit_status_text(status));
    return ACCSPLIT_OK;
}

static int by_falling_flops(const void *left, const void *right)
{
    double a = ((const struct either_side *)left)->flops;
    double b = ((const struct either_side *)right)->flops;
    return (a < b) - (a > b);
}

double best_threshold(struct either_side *updates, size_t count)
{
    qsort(updates, count, sizeof *updates, by_falling_flops);
    double threshold = INFINITY;
    double saved = 0;
    double most_saved = 0;
    for (size_t i = 0; i < count; i++) {
        saved += updates[i].cpu_seconds - updates[i].acc_seconds;
        bool last_of_its_size = i + 1 == count || updates[i + 1].flops < updates[i].flops;
        if (last_of_its_size && saved > most_saved) {
            most_saved = saved;
            threshold = updates[i].flops;
        }
    }
    return threshold;
}
