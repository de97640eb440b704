/* The host's LU of one panel: the product of what it leaves must be the panel, with its rows
 * exchanged. */
#include <complex.h>

#include "device/host/panel.h"
#include "device/system_blas.h"
#include "tests/support/support.h"

enum { MOST = 100, LD = 2 * MOST };

static struct panel_worker worker;
static uint64_t random_state;
static char type;
static double complex matrix[MOST][MOST];
static double complex storage[MOST * LD];

static double complex get(const void *values, int row, int column)
{
    int at = row + column * LD;
    return type == 's'   ? ((const float *)values)[at]
           : type == 'd' ? ((const double *)values)[at]
           : type == 'c' ? ((const float complex *)values)[at]
                         : ((const double complex *)values)[at];
}

static void put(void *values, int row, int column, double complex value)
{
    int at = row + column * LD;
    if (type == 's')
        ((float *)values)[at] = (float)creal(value);
    else if (type == 'd')
        ((double *)values)[at] = creal(value);
    else if (type == 'c')
        ((float complex *)values)[at] = (float complex)value;
    else
        ((double complex *)values)[at] = value;
}

static void draw_matrix(double diagonal)
{
    for (int i = 0; i < MOST; i++)
        for (int j = 0; j < MOST; j++) {
            matrix[i][j] = random_unit(&random_state) - 0.5;
            matrix[i][j] += type_is_complex(type) ? (random_unit(&random_state) - 0.5) * I : 0;
            matrix[i][j] *= i == j ? diagonal : 1;
        }
}

/* Above the diagonal, a part of each entry is in L's block and the rest in the twin's. */
static struct factor_panel panel_of_matrix(int height, int width)
{
    struct factor_panel panel = {.values = storage,
                                 .twin = (char *)storage + MOST * type_bytes(type),
                                 .ld = LD,
                                 .height = height,
                                 .width = width};
    for (int j = 0; j < width; j++)
        for (int i = 0; i < height; i++) {
            put(panel.values, i, j, matrix[i][j] * (i < j ? 0.5 : 1));
            put(panel.twin, i, j, i <= j ? NAN : matrix[j][i] * (i < width ? 0.5 : 1));
        }
    return panel;
}

/* Returns how many rows were exchanged. */
static int check_product(const struct factor_panel *panel)
{
    struct factor_panel upper = panel_twin(*panel);
    int order[MOST];
    int exchanged = 0;
    for (int i = 0; i < MOST; i++)
        order[i] = i;
    for (int i = 0; i < panel->width; i++) {
        int other = panel_exchange(type, &upper, i);
        int kept = order[other];
        order[other] = order[i];
        order[i] = kept;
        exchanged += other != i;
        assert_true(get(panel->values, i, i) == 1);
        for (int below = i + 1; below < panel->width; below++)
            assert_true(cabs(get(panel->values, below, i)) < 15);
    }
    for (int i = 0; i < panel->height; i++)
        for (int j = 0; j < (i < panel->width ? panel->height : panel->width); j++) {
            double complex missed = matrix[order[i]][j];
            double size = 0;
            for (int p = 0; p <= min_int(i, j); p++) {
                missed -= get(panel->values, i, p) * get(panel->twin, j, p);
                size += cabs(get(panel->values, i, p) * get(panel->twin, j, p));
            }
            require(cabs(missed) <= size * (type_is_single(type) ? 1e-5 : 1e-13),
                    "type %c, width %d: (%d, %d) is off by %g", type, panel->width, i, j,
                    cabs(missed));
        }
    return exchanged;
}

TEST(a_panel_is_the_product_of_its_factors_with_rows_exchanged_in_its_block)
{
    static const int widths[] = {1, 2, 8, 9, 17, 33, 70, MOST};
    for (int turn = 0; turn < 4 * COUNT(widths); turn++) {
        int width = widths[turn / 4];
        type = ALL_TYPES[turn % 4];
        draw_matrix(1e-3);
        struct factor_panel panel = panel_of_matrix(min_int(width + 11, MOST), width);
        assert_int_equal(panel_potrf(&worker, type, &panel), width);
        panel_trsm_both(&worker, type, &panel, width, min_int(width + 4, MOST));
        panel_trsm_both(&worker, type, &panel, width + 4, panel.height);
        assert_int_equal(check_product(&panel) > 0, width > 1);
    }
}

TEST(a_diagonal_that_is_nearly_the_largest_is_kept)
{
    type = 'd';
    draw_matrix(1);
    matrix[0][0] = 0.11;
    matrix[1][0] = 1;
    struct factor_panel panel = panel_of_matrix(2, 2);
    assert_int_equal(panel_potrf(&worker, type, &panel), 2);
    assert_int_equal(check_product(&panel), 0);
}

TEST(a_pivot_that_is_zero_or_not_finite_ends_the_block)
{
    for (int turn = 0; turn < 8; turn++) {
        int bad = 3 * turn;
        type = ALL_TYPES[turn % 4];
        draw_matrix(1);
        for (int i = 0; i < MOST; i++)
            matrix[i][bad] = turn < 4 ? 0 : NAN;
        struct factor_panel panel = panel_of_matrix(40, 30);
        assert_int_equal(panel_potrf(&worker, type, &panel), bad);
        assert_false(cabs(get(panel.twin, bad, bad)) > 0);
    }
}

int main(void)
{
    static struct system_blas blas;
    system_blas_find(&blas);
    if (!panel_worker_open(&worker, &blas.blas, MOST))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_panel_is_the_product_of_its_factors_with_rows_exchanged_in_its_block),
        cmocka_unit_test(a_diagonal_that_is_nearly_the_largest_is_kept),
        cmocka_unit_test(a_pivot_that_is_zero_or_not_finite_ends_the_block),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    panel_worker_close(&worker);
    return failed;
}
