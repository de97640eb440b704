/* accsplit profile: lists, renames and removes profiles. */
#include "db/edit.h"
#include "db/locate.h"
#include "tools/cli/listing.h"
#include "tools/commands/commands.h"

enum action { LIST, RENAME, REMOVE };

/* The named file, and this host's own beside it: those that a reader here would look in. */
struct files {
    struct node node;
    char path[2][PATH_MAX];
    struct db db[2];
};

static accsplit_status open_files(const struct request *request, struct files *files,
                                  accsplit_error *error)
{
    node_identify(node_root(), &files->node);
    TRY(locate_file(flag_text(request, &flag_db), files->path[0], NULL, error));
    TRY(locate_own_file(files->path[0], files->node.host, files->path[1], error));
    for (int i = 0; i < COUNT(files->db); i++)
        if (db_open(&files->db[i], files->path[i]) != ACCSPLIT_NO_PROFILE)
            TRY(db_status(&files->db[i], error));
    return files->db[1].handle ? ACCSPLIT_OK : db_status(&files->db[0], error);
}

static accsplit_status list(struct files *files, enum format format, accsplit_error *error)
{
    struct chosen chosen;
    struct table_writer table;
    bool has_choice =
        !profile_choose(&(accsplit_selection){.db = files->path[0]}, &files->node, &chosen, NULL);
    db_close(&chosen.db, NULL);
    table_begin(&table, stdout, format, LISTING_COLUMNS);
    accsplit_status status = ACCSPLIT_OK;
    for (struct db *db = files->db; db < files->db + COUNT(files->db) && !status; db++) {
        if (!db->handle)
            continue;
        bool holds_it = has_choice && strcmp(chosen.db.path, db->path) == 0;
        listing_add(&table, db, holds_it ? chosen.profile.id : 0, &files->node);
        status = db_status(db, error);
    }
    TRY(table_end(&table, error));
    return status;
}

static accsplit_status change(struct files *files, enum action action, char **names, int count,
                              accsplit_error *error)
{
    if (action == RENAME)
        TRY(profile_check_name(names[1], error));
    bool is_own = !files->db[0].handle ||
                  (!profile_find(&files->db[0], *names) && profile_find(&files->db[1], *names));
    struct edit edit;
    edit_begin(&edit, files->path[is_own], print_waiting);
    if (action == RENAME)
        profile_rename(&edit.db, names[0], names[1]);
    for (int i = 0; action == REMOVE && i < count; i++)
        profile_remove(&edit.db, names[i]);
    TRY(edit_commit(&edit, error));
    if (action == RENAME)
        print_notice("renamed '%s' to '%s' in %s", names[0], names[1], edit.db.path);
    for (int i = 0; action == REMOVE && i < count; i++)
        print_notice("removed '%s' from %s", names[i], edit.db.path);
    return ACCSPLIT_OK;
}

static accsplit_status do_profile(const struct request *request, accsplit_error *error)
{
    const char *word = request->count ? request->arguments[0] : "list";
    int action = choice_index("list|rename|remove", word, strlen(word));
    int names = max_int(request->count - 1, 0);
    enum format format = request_format(request);
    if (action < 0 || (action == LIST && names) || (action == RENAME && names != 2) ||
        (action == REMOVE && !names))
        usage_error(request, "profile takes list, rename OLD NEW, or remove NAME...");
    struct files files = {0};
    accsplit_status status = open_files(request, &files, error);
    if (!status)
        status = action == LIST ? list(&files, format, error)
                                : change(&files, action, request->arguments + 1, names, error);
    for (int i = 0; i < COUNT(files.db); i++)
        db_close(&files.db[i], NULL);
    return status;
}

const struct command command_profile = {
    .name = "profile",
    .arguments = "list\nrename OLD NEW\nremove NAME...",
    .summary = "List, rename or remove profiles",
    .details = "Removing a profile deletes its samples too. If one of the names is wrong, nothing "
               "is removed.",
    .flags = {&flag_db, &flag_format},
    .most_arguments = ANY_NUMBER,
    .run = do_profile};
