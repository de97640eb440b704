/* Fitting a profile and adding it to a database, whole or not at all. */
#ifndef DB_PUBLISH_H
#define DB_PUBLISH_H

#include "db/edit.h"
#include "db/profile.h"

struct publication {
    /* Its types, threads and time are filled in. An empty name is made from the node and time. */
    struct profile profile;
    const struct samples *samples;
    wait_notice *on_wait;
    /* The uid of a profile whose samples these include, or empty. It is removed, unless it holds
     * something of a later release. */
    char replaces[40];
    char earlier[NODE_TEXT]; /* the new name of a profile that had this one's, or empty */
};

accsplit_status profile_publish(const char *path, struct publication *publication,
                                accsplit_error *error);

#endif
