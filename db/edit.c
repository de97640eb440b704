/* Changing a database by publishing a changed copy. */
#include "db/edit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "db/schema.h"

/* Notes the failure of a system call, if `done` is false. */
static bool did(struct edit *edit, bool done, const char *verb, const char *path)
{
    if (!done && !edit->db.error.status)
        error_set(&edit->db.error, ACCSPLIT_IO,
                  "cannot %s %s: %s; check the folder's permissions and free space, or name "
                  "another file with --db",
                  verb, path, strerror(errno));
    return !edit->db.error.status;
}

/* The length of a path's folder, with its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(char path[PATH_MAX])
{
    enum { MOST_LINKS = 40 };
    for (int links = 0; links < MOST_LINKS; links++) {
        char next[PATH_MAX] = "";
        if (readlink(path, next, sizeof next - 1) < 0)
            return true;
        path[*next == '/' ? 0 : folder_length(path)] = '\0';
        if (!text_append(path, PATH_MAX, "%s", next))
            break;
    }
    errno = ELOOP;
    return false;
}

static bool make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool made = access(path, F_OK) == 0 || mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!made)
            return false;
    }
    return true;
}

/* NFS locks only a file that is open for writing, so whoever may write the folder must be able to
 * write the lock, whatever its maker's umask. */
static void share_lock(const struct edit *edit, int lock)
{
    char path[PATH_MAX];
    struct stat folder;
    TEXT_SET(path, "%.*s.", folder_length(edit->target), edit->target);
    if (stat(path, &folder) != 0 || !(folder.st_mode & (S_IWGRP | S_IWOTH)))
        return;
    bool has_group = fchown(lock, (uid_t)-1, folder.st_gid) == 0;
    fchmod(lock, has_group && !(folder.st_mode & S_IWOTH) ? 0664 : 0666);
}

static int open_lock(const struct edit *edit, const char *path)
{
    int lock = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (lock >= 0)
        share_lock(edit, lock);
    if (lock >= 0 || errno != EEXIST)
        return lock;
    lock = open(path, O_RDWR | O_CLOEXEC);
    /* On a local disk, reading is enough to lock another user's file. */
    return lock < 0 && errno == EACCES ? open(path, O_RDONLY | O_CLOEXEC) : lock;
}

/* Returns 0, or the cause of the failure. */
static int wait_for_lock(const struct edit *edit, wait_notice *on_wait)
{
    int result = flock(edit->lock, LOCK_EX | LOCK_NB);
    if (result == 0 || (errno != EWOULDBLOCK && errno != EINTR))
        return result ? errno : 0;
    if (on_wait)
        on_wait(edit->db.path);
    do
        result = flock(edit->lock, LOCK_EX);
    while (result != 0 && errno == EINTR);
    return result ? errno : 0;
}

static void take_lock(struct edit *edit, wait_notice *on_wait)
{
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (!did(edit, TEXT_SET(path, "%s.lock", edit->target), "lock", edit->target))
        return;
    TEXT_SET(edit->copy, "%s.new", edit->target);
    edit->lock = open_lock(edit, path);
    if (!did(edit, edit->lock >= 0, "create", path))
        return;
    int cause = wait_for_lock(edit, on_wait);
    /* A file in FILE.d/ has one writer, and needs no lock. */
    int folder = folder_length(edit->db.path);
    bool is_own = folder >= 3 && strncmp(edit->db.path + folder - 3, ".d/", 3) == 0;
    bool has_no_locks = cause == ENOSYS || cause == ENOLCK || cause == EOPNOTSUPP;
    if (has_no_locks && !is_own)
        error_set(&edit->db.error, ACCSPLIT_IO,
                  "cannot lock %s: this file system has no locks; mount it with them (Lustre's "
                  "option is flock), or write to a local disk with --db and copy the file here",
                  path);
    if (cause == EBADF)
        error_set(&edit->db.error, ACCSPLIT_IO,
                  "cannot lock %s: this file system locks only a file that you may write; have its "
                  "owner make it writable, or remove it while nobody is writing the database",
                  path);
    errno = cause;
    if (!did(edit, !cause || has_no_locks, "lock", path)) {
        close(edit->lock);
        edit->lock = -1;
    }
}

/* Opens the published file, if there is one. A foreign or damaged one fails the edit. */
static bool open_original(struct edit *edit, struct db *original)
{
    if (db_open(original, edit->db.path) == ACCSPLIT_NO_PROFILE)
        return false;
    return db_status(original, &edit->db.error) == ACCSPLIT_OK;
}

static void copy_original(struct edit *edit)
{
    struct db *db = &edit->db;
    unlink(edit->copy); /* left by a writer that was killed */
    /* The full path keeps SQLite from reading a name as a URI. */
    char path[PATH_MAX + 2];
    TEXT_SET(path, "%s%s", *edit->copy == '/' ? "" : "./", edit->copy);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI;
    db_check(db, sqlite3_open_v2(path, &db->handle, flags, "unix-none"));
    db_script(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON;"
                  "PRAGMA trusted_schema = OFF");
    struct db original = {0};
    if (!db->error.status && open_original(edit, &original)) {
        db_verify(&original);
        if (!db_status(&original, &db->error)) {
            sqlite3_backup *backup =
                sqlite3_backup_init(db->handle, "main", original.handle, "main");
            db_check(db, backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM);
            sqlite3_backup_finish(backup);
        }
    } else {
        schema_create(db);
    }
    db_close(&original, NULL);
    db_script(db, "BEGIN");
    schema_renew_views(db);
}

void edit_begin(struct edit *edit, const char *path, wait_notice *on_wait)
{
    *edit = (struct edit){.lock = -1};
    TEXT_SET(edit->db.path, "%s", path);
    TEXT_SET(edit->target, "%s", path);
    /* Looking first leaves no lock file beside a file that is not ours. */
    struct db original;
    open_original(edit, &original);
    db_close(&original, NULL);
    if (!edit->db.error.status && did(edit, follow_links(edit->target), "follow", path) &&
        did(edit, make_folders(edit->target), "create the folder of", edit->target))
        take_lock(edit, on_wait);
    if (!edit->db.error.status)
        copy_original(edit);
}

static bool sync_path(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool synced = fsync(file) == 0;
    close(file);
    return synced;
}

void edit_write_behind(const struct edit *edit)
{
    int file = open(edit->copy, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(file);
}

static bool keep_mode(const struct edit *edit)
{
    struct stat original;
    if (stat(edit->target, &original) != 0)
        return errno == ENOENT;
    /* Only root may keep the owner, and only a member the group. */
    if (chown(edit->copy, original.st_uid, original.st_gid) != 0 &&
        chown(edit->copy, (uid_t)-1, original.st_gid) != 0 && errno != EPERM && errno != EINVAL)
        return false;
    return chmod(edit->copy, original.st_mode & 07777) == 0;
}

accsplit_status edit_commit(struct edit *edit, accsplit_error *error)
{
    db_script(&edit->db, "COMMIT");
    if (!db_close(&edit->db, NULL) && did(edit, sync_path(edit->copy), "write", edit->copy) &&
        did(edit, keep_mode(edit), "set the mode of", edit->copy) &&
        did(edit, rename(edit->copy, edit->target) == 0, "replace", edit->target)) {
        char folder[PATH_MAX];
        TEXT_SET(folder, "%.*s.", folder_length(edit->target), edit->target);
        sync_path(folder); /* not every file system can, and the rename stands either way */
    }
    return edit_discard(edit, error);
}

accsplit_status edit_discard(struct edit *edit, accsplit_error *error)
{
    accsplit_status status = db_close(&edit->db, error);
    if (edit->lock >= 0) {
        unlink(edit->copy);
        close(edit->lock);
        edit->lock = -1;
    }
    return status;
}
