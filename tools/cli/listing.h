/* The list of a file's profiles. */
#ifndef TOOLS_CLI_LISTING_H
#define TOOLS_CLI_LISTING_H

#include "db/profile.h"
#include "tools/cli/table_writer.h"

#define LISTING_COLUMNS "profile,node,created,device,threads,types,samples,fits_this_node,chosen"

/* Adds a row for each profile, and marks the one with the id `chosen`. A failure is kept in `db`.
 */
void listing_add(struct table_writer *table, struct db *db, int64_t chosen,
                 const struct node *node);

#endif
