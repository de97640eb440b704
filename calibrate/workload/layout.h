/* A destination like a solver's, made up for an update of which only the block sizes are known. */
#ifndef CALIBRATE_WORKLOAD_LAYOUT_H
#define CALIBRATE_WORKLOAD_LAYOUT_H

#include "accsplit_exec.h"
#include "calibrate/job.h"

/* One axis of the update: its rows, or its columns. */
struct axis {
    int32_t *updated; /* the matrix index of each */
    int32_t *places;  /* and its place in `held` */
    int32_t *owners;  /* and the panel that owns it; -1 if there is none */
    int32_t *held;    /* ascending. Each panel holds these from some place on */
    int count, held_count;
};

struct layout {
    struct axis rows, cols;
    accsplit_panel *panels; /* without values, which are at `offsets` */
    size_t *offsets;        /* in elements */
    int panel_count;
    size_t elements;
    int order; /* the matrix indices that it spans */
};

/* The elements of all the panels. */
double layout_elements(const accsplit_update *blocks, bool triangular);

/* At least as many indices as the panels hold along an axis of equal blocks. */
double layout_held(double total, double block);

/* Call layout_free whatever this returns. */
accsplit_status layout_make(struct layout *layout, const accsplit_update *blocks, bool triangular,
                            accsplit_error *error);
void layout_free(struct layout *layout);

/* Moves all its matrix indices on by its order. */
void layout_shift(struct layout *layout);

/* The element that entry (i, j) of the product goes to. Of a triangular update, i is at least j. */
size_t layout_place(const struct layout *layout, int i, int j);

#endif
