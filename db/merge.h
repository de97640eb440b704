/* Joining databases into one. */
#ifndef DB_MERGE_H
#define DB_MERGE_H

#include "db/sql.h"

struct merged {
    int added, known; /* profiles that were new, and that the file had already */
    int renamed;      /* of the new, because their name was taken */
    int64_t results;  /* new rows of the tables that belong to no profile */
};

/* Adds to `path` what it lacks of `files`: all of it, or after a failure nothing. With nothing to
 * add, the file stays as it is. */
accsplit_status merge_files(const char *path, char *const *files, size_t count,
                            struct merged *merged, accsplit_error *error);

#endif
