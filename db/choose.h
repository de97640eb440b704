/* Which profile is meant. */
#ifndef DB_CHOOSE_H
#define DB_CHOOSE_H

#include "db/profile.h"

/* Ends a profile's `blas` if that kept it from having a thread for each core. */
#define AT_BLAS_LIMIT ", at its limit of threads"

/* A profile, and its file, open. */
struct chosen {
    struct db db;
    struct profile profile;
    char mismatch[MODEL_TEXT]; /* how it differs from what was asked for */
};

/* Applies the rules for files and profiles. After success, close chosen->db. */
accsplit_status profile_choose(const accsplit_selection *selection, const struct node *node,
                               struct chosen *chosen, accsplit_error *error);

/* The chosen profile's model, with the mismatch noted in it; NULL after a failure. */
accsplit_model *chosen_model(struct chosen *chosen, char type);

/* `asked`, else $ACCSPLIT_PROFILE, else NULL. */
const char *profile_name_asked(const char *asked);

#endif
