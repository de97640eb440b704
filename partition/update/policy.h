/* Named rules for splitting an update, to compare with the tuned one. */
#ifndef PARTITION_UPDATE_POLICY_H
#define PARTITION_UPDATE_POLICY_H

#include "model/model.h"

enum policy_kind {
    POLICY_TUNED,
    POLICY_CPU,
    POLICY_ACC,
    POLICY_SUPERLU,
    POLICY_FIXED,
    POLICY_THRESHOLD, /* all accelerator from `flops` up, all host below */
    POLICY_TRACKED,   /* tuned, at the scales that a tracker has learnt from measurements */
    POLICY_ORACLE     /* chosen from measurements, so only a replay has it */
};

struct policy {
    enum policy_kind kind;
    double cpu_share, flops;
    char name[32];
};

struct policy policy_of(enum policy_kind kind);
struct policy policy_fixed(double cpu_share);

/* Reads a name such as "tuned" or "fixed:0.25". */
accsplit_status policy_parse(const char *name, struct policy *policy, accsplit_error *error);

/* A split, with the end of U that it counts from and the kind of update that it is for. */
struct decision {
    accsplit_split split;
    accsplit_end end;
    bool triangular;
};

/* Whether two decisions give each side the same blocks. */
bool decisions_agree(const struct decision *a, const struct decision *b,
                     const accsplit_update *update);

accsplit_status policy_decide(const struct policy *policy, const accsplit_model *model,
                              const accsplit_update *update, const accsplit_options *options,
                              struct decision *decision, accsplit_error *error);

/* An update at a split, as a sample. Empty blocks are not counted. */
struct sample update_sample(char type, const accsplit_options *options,
                            const accsplit_update *update, const accsplit_split *split,
                            double seconds);

double update_flops(char type, const accsplit_update *update);

/* The bytes of the update's supernode: its L and U panels and its diagonal block. */
double panel_bytes(char type, const accsplit_update *update);

/* What an update takes on each side alone, weighted by how many it stands for. */
struct either_side {
    double flops, cpu_seconds, acc_seconds;
};

/* The flop threshold with the least total time; infinite if that is all host. Sorts `updates`. */
double best_threshold(struct either_side *updates, size_t count);

#endif
