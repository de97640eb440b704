/* A factor's supernodes in one side's memory, and the work on whole ones. */
#ifndef EXEC_PLAN_FACTOR_VIEW_H
#define EXEC_PLAN_FACTOR_VIEW_H

#include "device/host/panel.h"
#include "model/sample.h"
#include "partition/plan/tree.h"

struct factor_view {
    const struct tree *tree;
    char type;
    char *values;
    const int64_t *value_at; /* bytes, for each supernode */
    const int32_t *rows;
    const int64_t *row_at;
};

/* Each column of a supernode has the rows of one triangle after another's. */
static inline int view_ld(const struct factor_view *view, int s)
{
    return view->tree->triangles * tree_height(view->tree, s);
}

/* The second triangle's entry for one of the first, if the columns have so many rows in each. */
static inline void *twin_entry(const struct tree *tree, char type, char *entry, int height)
{
    return tree->triangles > 1 ? entry + (size_t)height * type_bytes(type) : NULL;
}

/* Entry (row, column) of a supernode. */
static inline char *view_entry(const struct factor_view *view, int s, int row, int column)
{
    size_t entry = (size_t)row + (size_t)column * (size_t)view_ld(view, s);
    return view->values + view->value_at[s] + entry * type_bytes(view->type);
}

static inline struct factor_panel view_panel(const struct factor_view *view, int s, int column,
                                             int width)
{
    int height = tree_height(view->tree, s);
    char *corner = view_entry(view, s, column, column);
    return (struct factor_panel){.values = corner,
                                 .rows = view->rows + view->row_at[s] + column,
                                 .ld = view_ld(view, s),
                                 .height = height - column,
                                 .width = width,
                                 .twin = twin_entry(view->tree, view->type, corner, height)};
}

/* The last m rows of k columns of a supernode. */
static inline struct factor_source view_source(const struct factor_view *view, int s, int column,
                                               int m, int n, int k)
{
    int height = tree_height(view->tree, s);
    char *corner = view_entry(view, s, height - m, column);
    return (struct factor_source){.values = corner,
                                  .rows = view->rows + view->row_at[s] + height - m,
                                  .ld = view_ld(view, s),
                                  .m = m,
                                  .n = n,
                                  .k = k,
                                  .upper = twin_entry(view->tree, view->type, corner, height)};
}

static inline struct factor_source view_update(const struct factor_view *view,
                                               const struct tree_update *update)
{
    return view_source(view, update->source, 0,
                       tree_height(view->tree, update->source) - update->row, update->n,
                       tree_width(view->tree, update->source));
}

/* Applies every update to some columns of a supernode, and factors them. The columns before them
 * must be complete, and their own rows mapped. Returns how many have a good pivot. */
int view_factor(const struct factor_view *view, const struct panel_worker *worker, int s,
                int column, int width);

#endif
