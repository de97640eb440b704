/* A file's nodes, grouped by fingerprint, and each held against the others of its class. */
#ifndef DB_CENSUS_H
#define DB_CENSUS_H

#include "db/profile.h"

/* The newest profile of one node and device in one class. */
struct member {
    int64_t id;
    int class_number; /* from 1; the members of a class stand together */
    /* Its worst kernel, and that kernel's time over the median of the class. */
    enum kernel kernel;
    double slowdown;
    double seconds[TABLE_KERNELS]; /* at the shapes that are compared; 0 for the other kernels */
};

struct census {
    struct member *members;
    size_t count, capacity;
};

/* A failure is kept in `db`. The caller frees census->members. */
void census_take(struct db *db, struct census *census);

#endif
