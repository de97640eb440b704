/* Adds each panel's part to the check's sums. */
#include "exec/plan/check_parts.h"

void check_add_matrix(accsplit_cholesky *run, int s, int column, int width)
{
    const struct check *check = &run->check;
    struct factor_panel panel = view_panel(&run->host, s, column, width);
    for (int probe = 0; probe < check->probes; probe++) {
        const double *x = check->probe[probe];
        double *sums = check->matrix_sums[probe];
        for (int c = 0; c < width; c++)
            for (size_t part = 0, at = (size_t)check->parts * panel.rows[c];
                 part < (size_t)check->parts; part++)
                sums[at + part] = -0.5 * diagonal_entry(run, s, column + c) * x[at + part];
        column_sums_add(run->host.type, &panel, 0, panel.height, x, sums, NULL);
    }
}

static void add_multipliers(accsplit_cholesky *run, const struct factor_panel *panel, int first,
                            int end, const double *y)
{
    const struct check *check = &run->check;
    double largest = column_sums_add(run->host.type, panel, first, end, y, check->factor_sums[1],
                                     &check->sizes[1]);
    if (run->factor->most_multiplier > 0 && largest > run->factor->most_multiplier)
        note_bad_column(run, panel->rows[0]);
}

void check_add_factor(accsplit_cholesky *run, int s, int column, int width, int first, int end)
{
    const struct check *check = &run->check;
    struct factor_panel panel = view_panel(&run->host, s, column, width);
    for (int probe = 0; !is_lu(run) && probe < check->probes; probe++)
        column_sums_add(run->host.type, &panel, first, end, check->probe[probe],
                        check->factor_sums[probe], NULL);
    if (!is_lu(run))
        return;
    add_multipliers(run, &panel, max_int(first, tree_width(run->host.tree, s) - column), end,
                    check->probe[1]);
    panel = panel_twin(panel);
    column_sums_add(run->host.type, &panel, first, end, check->probe[0], check->factor_sums[0],
                    &check->sizes[0]);
}

void check_note_exchanges(accsplit_cholesky *run, int s)
{
    const struct check *check = &run->check;
    const struct factor_panel panel = view_panel(&run->host, s, 0, tree_width(run->host.tree, s));
    const accsplit_matrix upper = {.values = view_entry(&run->host, s, panel.height, 0)};
    for (int64_t j = 0, row = panel.rows[0]; j < panel.width; j++, row++) {
        for (int64_t part = 0; part < check->parts; part++)
            check->exchanged_probe[check->parts * row + part] =
                check->probe[1][check->parts * (int64_t)run->factor->pivot_rows[row] + part];
        double complex pivot = matrix_value(&upper, run->host.type, j * (panel.ld + 1));
        check->pivot_sizes[row] = cimag(pivot) == 0 ? fabs(creal(pivot)) : cabs(pivot);
    }
}

void check_add_exchanged(accsplit_cholesky *run, int s, int column, int width)
{
    struct factor_panel panel = view_panel(&run->host, s, column, width);
    add_multipliers(run, &panel, 0, tree_width(run->host.tree, s) - column,
                    run->check.exchanged_probe);
}
