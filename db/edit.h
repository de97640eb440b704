/* Changing a database. A published file is never modified: a writer locks, copies, changes the
 * copy, syncs it and renames it over the original. */
#ifndef DB_EDIT_H
#define DB_EDIT_H

#include "db/sql.h"

struct edit {
    struct db db;          /* the copy, inside a transaction */
    char target[PATH_MAX]; /* the file itself, past any symbolic links */
    char copy[PATH_MAX];
    int lock;
};

/* Called once before waiting for another writer of `path`. */
typedef void wait_notice(const char *path);

/* Waits for other writers, and creates the file's folder if need be. A failure is kept in
 * edit->db. Always end with edit_commit or edit_discard, which return it. `on_wait` may be NULL. */
void edit_begin(struct edit *edit, const char *path, wait_notice *on_wait);

/* Starts writing the copy to the disk, so that a long edit has little to wait for at its end. */
void edit_write_behind(const struct edit *edit);

/* Publishes the copy, unless something has failed. */
accsplit_status edit_commit(struct edit *edit, accsplit_error *error);
accsplit_status edit_discard(struct edit *edit, accsplit_error *error);

#endif
