/* The list of a file's profiles. */
#include "tools/cli/listing.h"

#include "calibrate/node/fingerprint.h"

static const char *fit_of(const struct profile *profile, const struct node *node)
{
    char change[MODEL_TEXT];
    if (strcmp(profile->device, IMPORTED) == 0)
        return "unknown";
    if (strcmp(profile->hardware_key, node->key) != 0)
        return "no";
    return fingerprint_is_stale(profile, node, change) ? "stale" : "yes";
}

void listing_add(struct table_writer *table, struct db *db, int64_t chosen, const struct node *node)
{
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT id, (SELECT max(seq) + 1 FROM sample WHERE profile_id = id) "
                 "FROM profile ORDER BY id",
                 "");
    while (db_row(db, row)) {
        struct profile profile;
        profile_read(db, sqlite3_column_int64(row, 0), &profile);
        write_text(table, profile.name);
        write_text(table, profile.node);
        write_text(table, profile.created);
        write_text(table, profile.device);
        write_int(table, profile.threads);
        write_text(table, profile.types);
        write_int(table, sqlite3_column_int64(row, 1));
        write_text(table, fit_of(&profile, node));
        write_text(table, profile.id == chosen ? "yes" : "no");
    }
}
