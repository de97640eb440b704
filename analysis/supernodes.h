/* The supernodes of an ordered graph's factor. */
#ifndef ANALYSIS_SUPERNODES_H
#define ANALYSIS_SUPERNODES_H

#include "analysis/elimination.h"

struct supernodes {
    int32_t count;
    int32_t *first_columns, *row_starts, *rows; /* as in accsplit_structure */
    int64_t stored_entries;
};

/* `triangles` is the form's. On failure too, they are freed with supernodes_free. */
accsplit_status supernodes_find(struct supernodes *supernodes, const struct graph *graph,
                                const struct elimination *elimination, int triangles,
                                accsplit_error *error);
void supernodes_free(struct supernodes *supernodes);

#endif
