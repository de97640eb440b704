/* accsplit merge: joins the files of many nodes, and names the nodes that lag behind. */
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "db/census.h"
#include "db/locate.h"
#include "db/merge.h"
#include "tools/commands/commands.h"

static const struct flag flag_slower = {
    "slower", "FACTOR",
    "Name a node when a kernel takes this many times its class's median (default: 1.3)", 0};

/* Adds a file, or the databases in a folder. */
static accsplit_status add_files(const char *argument, glob_t *files, accsplit_error *error)
{
    struct stat facts;
    if (stat(argument, &facts) != 0)
        return FAIL(error, ACCSPLIT_IO, "cannot read %s: %m", argument);
    char pattern[2 * PATH_MAX + 8] = "";
    for (const char *at = argument; *at; at++)
        TEXT_ADD(pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    if (S_ISDIR(facts.st_mode))
        TEXT_ADD(pattern, "/*.db");
    int code = glob(pattern, files->gl_pathc ? GLOB_APPEND : 0, NULL, files);
    if (code == GLOB_NOSPACE)
        return FAIL_NO_MEMORY(error);
    if (code)
        return FAIL(error, ACCSPLIT_IO, "the folder %s has no .db files that can be read",
                    argument);
    return ACCSPLIT_OK;
}

static void write_class(struct table_writer *table, struct db *db, const struct member *first,
                        size_t members)
{
    struct profile p;
    profile_read(db, first->id, &p);
    write_int(table, first->class_number);
    write_int(table, (int64_t)members);
    write_int(table, p.threads);
    write_text(table, *p.gpu ? p.gpu : p.device);
    write_int(table, p.ranks_per_device);
    write_text(table, p.types);
    write_text(table, p.hardware_key);
    write_text(table, p.blas);
    write_text(table, p.driver);
}

static accsplit_status print_classes(struct db *db, const struct census *census,
                                     accsplit_error *error)
{
    struct table_writer table;
    const struct member *members = census->members;
    table_begin(&table, stdout, FORMAT_TABLE,
                "class,members,threads,device,ranks_per_device,types,hardware,blas,driver");
    for (size_t first = 0, i = 1; i <= census->count; i++) {
        if (i < census->count && members[i].class_number == members[first].class_number)
            continue;
        write_class(&table, db, &members[first], i - first);
        first = i;
    }
    return table_end(&table, error);
}

/* A table lists only the slow members; CSV and JSON list all. */
static accsplit_status print_members(struct db *db, const struct census *census, double factor,
                                     enum format format, accsplit_error *error)
{
    struct table_writer table;
    table_begin(&table, stdout, format, "class,node,profile,device,worst_kernel,slowdown,slow");
    for (size_t i = 0; i < census->count; i++) {
        const struct member *member = &census->members[i];
        if (format == FORMAT_TABLE && member->slowdown < factor)
            continue;
        struct profile profile;
        profile_read(db, member->id, &profile);
        write_int(&table, member->class_number);
        write_text(&table, profile.node);
        write_text(&table, profile.name);
        write_text(&table, profile.device);
        write_text(&table, member->slowdown > 0 ? kernel_name(member->kernel) : "");
        write_real(&table, member->slowdown > 0 ? member->slowdown : NAN);
        write_text(&table, member->slowdown >= factor ? "yes" : "no");
    }
    return table_end(&table, error);
}

static accsplit_status print_census(struct db *db, const struct census *census, double factor,
                                    enum format format, accsplit_error *error)
{
    TRY(db_status(db, error));
    if (format != FORMAT_TABLE)
        return print_members(db, census, factor, format, error);
    if (!census->count)
        return ACCSPLIT_OK;
    TRY(print_classes(db, census, error));
    bool any_slow = false;
    for (size_t i = 0; i < census->count; i++)
        any_slow |= census->members[i].slowdown >= factor;
    if (!any_slow) {
        printf("\nNo node takes %g times as long as its class.\n", factor);
        return ACCSPLIT_OK;
    }
    printf("\nMuch slower than their class:\n");
    TRY(print_members(db, census, factor, format, error));
    printf("\nJobs get the newest profile of their class. Calibrate these nodes again, or take "
           "them out\nwith 'accsplit profile remove'.\n");
    return ACCSPLIT_OK;
}

struct verification {
    const glob_t *files;
    atomic_bool failed;
    accsplit_error damage;
};

static void *verify_files(void *argument)
{
    struct verification *v = argument;
    for (size_t i = 0; i < v->files->gl_pathc && !v->failed; i++)
        if (merge_verify(v->files->gl_pathv[i], &v->damage))
            v->failed = true;
    return NULL;
}

/* Verifying takes a quarter as long as copying, and has a core of its own where there is one. */
static accsplit_status merge_files(const char *path, const glob_t *files, struct merged *merged,
                                   accsplit_error *error)
{
    struct verification v = {.files = files};
    pthread_t verifier;
    int refusal = pthread_create(&verifier, NULL, verify_files, &v);
    if (refusal)
        return FAIL(error, ACCSPLIT_NO_MEMORY, "cannot start a thread: %s", strerror(refusal));
    struct merge merge;
    merge_begin(&merge, path, print_waiting);
    for (size_t i = 0; i < files->gl_pathc && !v.failed; i++)
        if (merge_add(&merge, files->gl_pathv[i]))
            v.failed = true;
    pthread_join(verifier, NULL);
    *merged = merge.merged;
    accsplit_status status = merge_end(&merge, !v.failed, error);
    return v.damage.status ? FAIL(error, v.damage.status, "%s", v.damage.message) : status;
}

static accsplit_status merge(const struct request *request, glob_t *files, accsplit_error *error)
{
    enum format format = request_format(request);
    double factor = flag_number(request, &flag_slower, 1.01, 1000, 1.3);
    char path[PATH_MAX];
    struct merged merged;
    TRY(locate_file(flag_text(request, &flag_db), path, NULL, error));
    for (int i = 0; i < request->count; i++)
        TRY(add_files(request->arguments[i], files, error));
    if (merge_files(path, files, &merged, error))
        return FAIL(error, error->status, "nothing was merged: %s", error->message);
    print_notice("added %d profiles from %zu files to %s; %d were there already", merged.added,
                 files->gl_pathc, path, merged.known);
    if (merged.results)
        print_notice("added %lld rows of results that belong to no profile",
                     (long long)merged.results);
    if (merged.renamed)
        print_notice("%d whose name was taken are named NAME@NODE or NAME~N there", merged.renamed);

    struct db db;
    struct census census;
    if (db_open(&db, path) == ACCSPLIT_NO_PROFILE)
        return ACCSPLIT_OK; /* the files were all empty of profiles */
    census_take(&db, &census);
    accsplit_status status = print_census(&db, &census, factor, format, error);
    free(census.members);
    return db_close(&db, error) ? db.error.status : status;
}

static accsplit_status do_merge(const struct request *request, accsplit_error *error)
{
    glob_t files = {0};
    accsplit_status status = merge(request, &files, error);
    globfree(&files);
    return status;
}

const struct command command_merge = {
    .name = "merge",
    .arguments = "FILE...",
    .summary = "Join databases into one, and name the slow nodes",
    .details = "Each FILE, or each .db file in a folder, is added to the --db file and left as it "
               "is. Merging the same files again changes nothing. Nodes are then grouped by "
               "fingerprint, and held against the median of their class.",
    .flags = {&flag_db, &flag_format, &flag_slower},
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .run = do_merge};
