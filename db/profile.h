/* A profile's name and fingerprint. */
#ifndef DB_PROFILE_H
#define DB_PROFILE_H

#include <string.h>

#include "base/node.h"
#include "db/sql.h"
#include "model/model.h"

#define IMPORTED "imported"

/* The source of a profile that `accsplit run` measured in a hurry. It is chosen only where no other
 * would be, and publishing a better one for the node removes it. */
#define PROVISIONAL "provisional"

enum { PROFILE_NAME_BYTES = 200 };

/* Text that is not known is empty. */
struct profile {
    int64_t id;
    char name[NODE_TEXT];
    char uid[40]; /* the same in every file that the profile is merged into */
    char node[NODE_TEXT], created[32], hardware_key[NODE_KEY], cpu[NODE_TEXT];
    char gpu[2 * NODE_TEXT], gpu_uuid[64], driver[NODE_TEXT], link[NODE_TEXT], blas[NODE_TEXT];
    char device[32];              /* "cuda:N", "pool:N", "none" or IMPORTED */
    char no_device[MODEL_TEXT];   /* why there is no accelerator */
    char source[MODEL_TEXT];      /* the files of an import, or PROVISIONAL */
    char types[sizeof ALL_TYPES]; /* those that this release knows */
    struct device_traits traits;  /* as read; publishing takes them from the samples */
    int threads, ranks_per_device;
    double unspent_seconds; /* the budget that an interrupted calibration had left */
};

static inline bool profile_is_provisional(const struct profile *profile)
{
    return strcmp(profile->source, PROVISIONAL) == 0;
}

void profile_read(struct db *db, int64_t id, struct profile *profile);

/* Adds the row, and sets the id. */
void profile_insert(struct db *db, struct profile *profile);

/* 0 if there is no such profile. */
int64_t profile_find(struct db *db, const char *name);

/* Fails for a name that is empty or too long. */
accsplit_status profile_check_name(const char *name, accsplit_error *error);

/* `wanted` if no profile has that name, else the first free one of wanted~1, wanted~2 and so on. */
void profile_free_name(struct db *db, const char *wanted, char name[NODE_TEXT]);

/* Both fail the database, and change nothing, if no profile has that name or the new one is taken.
 */
void profile_rename(struct db *db, const char *name, const char *new_name);
void profile_remove(struct db *db, const char *name);

/* A profile's samples, in the order that they were stored. */
void profile_read_samples(struct db *db, int64_t id, struct samples *samples);
void profile_insert_samples(struct db *db, int64_t id, const struct samples *samples);

/* The traits that were stored, or else those that follow from the rest of the profile. */
struct traits_text profile_read_traits(struct db *db, int64_t id);

/* For samples that come without traits: from the device's name, or else from what was timed. */
struct traits_text traits_derive(const char *device, const char *gpu,
                                 const struct samples *samples);

/* Whether a later release stored something for it that this one could not make again. */
bool profile_has_later_parts(struct db *db, int64_t id);

/* A profile's model of one type, without the kernels and parts that only a later release knows;
 * NULL after a failure. */
accsplit_model *profile_read_model(struct db *db, const struct profile *profile, char type);
void profile_insert_model(struct db *db, int64_t id, accsplit_model *model);

#endif
