/* The panels that a caller has registered. */
#ifndef EXEC_UPDATE_PANELS_H
#define EXEC_UPDATE_PANELS_H

#include "accsplit_exec.h"
#include "device/panel_view.h"

struct registered_panel {
    struct panel_view view; /* first, so that a view on the host leads back to its panel */
    accsplit_panel_kind kind;
    struct registered_panel *next,
        *next_new; /* of all, and of those whose shadows are being made */
    /* Its values are `columns` runs of `height`, a leading dimension apart. A skyline is one. */
    size_t height, columns;
    size_t index_bytes;    /* of the arrays in `index` */
    char *shadow;          /* on the device: a view, its arrays, and then the values without gaps */
    uint64_t last_offload; /* that touches it */
    double predicted_ready; /* when that is predicted to be done */
    struct index_chunk index[];
};

struct panels {
    struct registered_panel *list;
    struct panel_view **owner[2]; /* by kind and matrix index */
    size_t indices;               /* that both have room for */
    size_t shadows;
};

static inline struct registered_panel *panel_of(struct panel_view *view)
{
    return (struct registered_panel *)view;
}

static inline struct panel_view *panels_owner(const struct panels *panels, accsplit_panel_kind kind,
                                              int32_t index)
{
    return (size_t)index < panels->indices ? panels->owner[kind][index] : NULL;
}

accsplit_status panels_add(struct panels *panels, const accsplit_panel *from,
                           accsplit_error *error);

/* Forgets all panels, and keeps the room for their owners. */
void panels_clear(struct panels *panels);
void panels_free(struct panels *panels);

size_t shadow_header_bytes(const struct registered_panel *panel);
size_t shadow_value_bytes(const struct registered_panel *panel, char type);
size_t shadow_bytes(const struct registered_panel *panel, char type);

/* Writes the header that the shadow is to have, which may be to the shadow itself. */
void shadow_write_header(const struct registered_panel *panel, char *header);

/* The failure for a panel whose view says that an entry was missed. */
accsplit_status panel_missed(const struct registered_panel *panel, accsplit_error *error);

#endif
