/* A stored profile, in words. */
#ifndef TOOLS_CLI_DESCRIBE_H
#define TOOLS_CLI_DESCRIBE_H

#include "db/publish.h"

/* A label and its text on standard output, wrapped to the width of a table. */
void describe_line(const char *label, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Its hardware, peak rates, link, and where the accelerator starts to pay. */
accsplit_status describe_profile(struct db *db, const struct profile *profile,
                                 accsplit_error *error);

/* The same for one that has just been published, and where it went. */
accsplit_status describe_published(const char *path, const struct publication *publication,
                                   accsplit_error *error);

#endif
