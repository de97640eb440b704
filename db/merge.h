/* Joining databases into one. */
#ifndef DB_MERGE_H
#define DB_MERGE_H

#include "db/edit.h"

struct merged {
    int added, known; /* profiles that were new, and that the file had already */
    int renamed;      /* of the new, because their name was taken */
    int64_t results;  /* new rows of the tables that belong to no profile */
};

struct merge {
    struct edit edit; /* which keeps the first failure */
    struct merged merged;
};

/* Together these add to `path` what it lacks of some files: all of it, or after a failure nothing.
 * With nothing to add, the file stays as it is. */
void merge_begin(struct merge *merge, const char *path, wait_notice *on_wait);
accsplit_status merge_add(struct merge *merge, const char *file);
accsplit_status merge_end(struct merge *merge, bool verified, accsplit_error *error);

/* Looks for damage that copying a file would not meet. Each added file must pass it before the
 * merge ends. It shares nothing with the merge, so another thread may run it meanwhile. */
accsplit_status merge_verify(const char *file, accsplit_error *error);

#endif
