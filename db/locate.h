/* Which database file is meant. */
#ifndef DB_LOCATE_H
#define DB_LOCATE_H

#include "db/sql.h"

/* `asked`, else $ACCSPLIT_DB, else the user's file. `is_default` may be NULL. */
accsplit_status locate_file(const char *asked, char path[PATH_MAX], bool *is_default,
                            accsplit_error *error);

/* FILE.d/NAME.db, where one node or rank of a parallel job keeps its own results. */
accsplit_status locate_own_file(const char *file, const char *name, char path[PATH_MAX],
                                accsplit_error *error);

/* The file that a site installs for all its users. */
const char *locate_site_file(void);

#endif
