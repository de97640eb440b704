/* accsplit show: what is stored, how good it is, and whether it fits this node. */
#include "calibrate/node/fingerprint.h"
#include "db/locate.h"
#include "tools/cli/describe.h"
#include "tools/cli/listing.h"
#include "tools/commands/commands.h"

enum section { ALL, PROFILES, ACCURACY, VARIANTS_CHOSEN, CROSSOVERS, SECTIONS };

static const struct flag flag_section = {
    "section", "all|profiles|accuracy|variants|crossovers",
    "What to print (default: all in a table, profiles in CSV and JSON)", 0};

static const struct {
    const char *title, *sql;
} sections[SECTIONS] = {
    [ACCURACY] = {"Error on held-out shapes",
                  "SELECT type, kernel, samples, held_out, median_error, p95_error FROM accuracy "
                  "WHERE profile = ?"},
    [VARIANTS_CHOSEN] = {"Fastest variants",
                         "SELECT type, choice, shapes, variant FROM variants WHERE profile = ?"},
    [CROSSOVERS] = {NULL, "SELECT type, mode, k, side FROM crossovers WHERE profile = ?"}};

static accsplit_status list_profiles(struct db *db, int64_t chosen, const struct node *node,
                                     enum format format, accsplit_error *error)
{
    struct table_writer table;
    table_begin(&table, stdout, format, LISTING_COLUMNS);
    listing_add(&table, db, chosen, node);
    TRY(table_end(&table, error));
    return db_status(db, error);
}

static accsplit_status print_section(struct chosen *chosen, enum section section,
                                     enum format format, accsplit_error *error)
{
    sqlite3_stmt *query = db_query(&chosen->db, sections[section].sql, "t", chosen->profile.name);
    return table_write_query(stdout, format, &chosen->db, query, error);
}

static bool has_rows(struct chosen *chosen, enum section section)
{
    char sql[512];
    TEXT_SET(sql, "SELECT EXISTS (%s)", sections[section].sql);
    return db_run(&chosen->db, sql, "t", chosen->profile.name);
}

static accsplit_status describe_chosen(struct chosen *chosen, const struct node *node,
                                       accsplit_error *error)
{
    char change[MODEL_TEXT];
    putchar('\n');
    TRY(describe_profile(&chosen->db, &chosen->profile, error));
    describe_line("File", "%s", chosen->db.path);
    if (*chosen->mismatch)
        describe_line("Mismatch", "%s", chosen->mismatch);
    if (fingerprint_is_stale(&chosen->profile, node, change))
        describe_line("Stale", "%s; calibrate again", change);
    if (chosen->profile.unspent_seconds > 0)
        describe_line("Interrupted", "with %.1f s left; 'accsplit calibrate --resume' goes on",
                      chosen->profile.unspent_seconds);
    for (enum section section = ACCURACY; section < SECTIONS; section++) {
        if (!sections[section].title || !has_rows(chosen, section))
            continue;
        printf("\n%s:\n", sections[section].title);
        TRY(print_section(chosen, section, FORMAT_TABLE, error));
    }
    return db_status(&chosen->db, error);
}

/* A file is worth listing even when none of its profiles is for this node. */
static accsplit_status list_unchosen(const accsplit_selection *selection, const struct node *node,
                                     enum format format, accsplit_error *error)
{
    char path[PATH_MAX];
    struct db db;
    TRY(locate_file(selection->db, path, NULL, NULL));
    if (!db_open(&db, path)) {
        print_notice("%s", error->message);
        list_profiles(&db, 0, node, format, &db.error);
    }
    return db_close(&db, db.error.status == ACCSPLIT_NO_PROFILE ? NULL : error);
}

static accsplit_status show(struct chosen *chosen, const struct node *node, enum section section,
                            enum format format, accsplit_error *error)
{
    /* Loading each model finds damage that the lists alone would not. */
    for (const char *type = chosen->profile.types; *type; type++)
        accsplit_close(chosen_model(chosen, *type));
    TRY(db_status(&chosen->db, error));
    if (section > PROFILES)
        return print_section(chosen, section, format, error);
    TRY(list_profiles(&chosen->db, chosen->profile.id, node, format, error));
    return section == ALL && format == FORMAT_TABLE ? describe_chosen(chosen, node, error)
                                                    : ACCSPLIT_OK;
}

static accsplit_status do_show(const struct request *request, accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    enum format format = request_format(request);
    enum section section = flag_choice(request, &flag_section);
    struct node node;
    struct chosen chosen;
    node_identify(node_root(), &node);
    accsplit_status status = profile_choose(&selection, &node, &chosen, error);
    if (status == ACCSPLIT_NO_PROFILE && section <= PROFILES &&
        !profile_name_asked(selection.profile))
        return list_unchosen(&selection, &node, format, error);
    TRY(status);
    status = show(&chosen, &node, section, format, error);
    db_close(&chosen.db, NULL);
    return status;
}

const struct command command_show = {
    .name = "show",
    .summary = "List the profiles, and describe the one for this node",
    .details = "It prints what is stored, how good it is, and whether it fits this node.",
    .flags = {PROFILE_FLAGS, &flag_format, &flag_section},
    .run = do_show};
