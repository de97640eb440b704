/* Registers the solver's panels with the executor, each when an update first reaches it. */
#include "adapters/superlu3d/panels.h"

#include "base/error.h"
#include "base/util.h"

bool numbers_reserve(struct numbers *numbers, size_t count)
{
    int32_t *at = array_reserve(numbers->at, &numbers->capacity, count + 1, sizeof *at);
    if (at)
        numbers->at = at;
    return at;
}

bool panels_begin(struct panels *panels, struct factors factors, size_t supernodes)
{
    *panels = (struct panels){.factors = factors, .registered = calloc(supernodes + 1, 1)};
    return panels->registered;
}

void panels_end(struct panels *panels)
{
    free(panels->registered);
    free(panels->indices.at);
    free(panels->first_rows.at);
}

/* Its header has the blocks and the rows. A block has its number and height, and then its rows. */
static bool describe_l(struct panels *panels, const int_t *header, accsplit_panel *panel)
{
    if (!numbers_reserve(&panels->indices, (size_t)header[1]))
        return false;
    const int_t *at = header + BC_HEADER;
    for (int_t block = 0; block < header[0]; block++) {
        const int_t *end = at + LB_DESCRIPTOR + at[1];
        for (at += LB_DESCRIPTOR; at < end; at++)
            panels->indices.at[panel->count++] = (int32_t)*at;
    }
    panel->indices = panels->indices.at;
    return true;
}

/* A block has its number and its values' count, and then the first row of each of its columns. */
static bool describe_u(struct panels *panels, const int_t *header, accsplit_panel *panel)
{
    const int_t *starts = panels->factors.starts;
    const int_t *at = header + BR_HEADER;
    for (int_t block = 0; block < header[0]; block++) {
        int_t first = starts[at[0]];
        int_t end = starts[at[0] + 1];
        size_t most = (size_t)panel->count + (size_t)(end - first);
        if (!numbers_reserve(&panels->indices, most) || !numbers_reserve(&panels->first_rows, most))
            return false;
        at += UB_DESCRIPTOR;
        for (int_t col = first; col < end; col++, at++) {
            panels->indices.at[panel->count] = (int32_t)col;
            panels->first_rows.at[panel->count] = (int32_t)*at;
            panel->count += *at < panel->first + panel->width;
        }
    }
    panel->indices = panels->indices.at;
    panel->first_rows = panels->first_rows.at;
    return true;
}

accsplit_status panels_register(struct panels *panels, accsplit_exec *exec,
                                accsplit_panel_kind kind, int_t k, accsplit_error *error)
{
    const struct factors *f = &panels->factors;
    bool is_l = kind == ACCSPLIT_PANEL_L;
    int_t local = k / (is_l ? f->grid_cols : f->grid_rows);
    const int_t *header = (is_l ? f->l_indices : f->u_indices)[local];
    accsplit_panel panel = {.kind = kind,
                            .first = (int)f->starts[k],
                            .width = (int)(f->starts[k + 1] - f->starts[k]),
                            .values = (is_l ? f->l_values : f->u_values)[local]};
    if (header && !(is_l ? describe_l : describe_u)(panels, header, &panel))
        return FAIL_NO_MEMORY(error);
    if (panel.count)
        TRY(accsplit_exec_register(exec, &panel, error));
    panels->registered[k] |= 1 << kind;
    return ACCSPLIT_OK;
}
