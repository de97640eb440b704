/* Whole factorizations of a grid's Laplacian, planned and run as a solver's are. */
#include <stdlib.h>

#include "base/error.h"
#include "calibrate/workload/internal.h"
#include "calibrate/workload/made_up.h"

/* Its lower triangle, in the grid's own order. The diagonal is barely dominant, or the factor's
 * entries would die away to denormals. */
static accsplit_status write_laplacian(struct grid_factorization *it, struct grid_shape shape,
                                       char type, accsplit_error *error)
{
    const double dominance = 0x1p-12;
    const int points = (int)grid_points(shape);
    const size_t most = (size_t)points * (1 + GRID_AXES);
    const size_t reals = type_is_complex(type) ? 2 : 1;
    it->indices = malloc((2 * (size_t)points + 1 + most) * sizeof *it->indices);
    it->values = calloc(most, type_bytes(type));
    if (!it->indices || !it->values)
        return FAIL_NO_MEMORY(error);
    int32_t *permutation = it->indices;
    int32_t *starts = permutation + points;
    int32_t *rows = starts + points + 1;
    int32_t at = 0;
    for (int point = 0; point < points; point++) {
        int neighbours = 0;
        permutation[it->grid.column_of[point]] = point;
        starts[point] = at;
        rows[at++] = point;
        for (int axis = 0, stride = 1; axis < GRID_AXES; stride *= shape.size[axis++]) {
            int place = point / stride % shape.size[axis];
            neighbours += place > 0;
            if (place + 1 == shape.size[axis])
                continue;
            neighbours++;
            made_up_set_real(type, it->values, reals * (size_t)at, -1);
            rows[at++] = point + stride;
        }
        made_up_set_real(type, it->values, reals * (size_t)starts[point], neighbours + dominance);
    }
    starts[points] = at;
    it->matrix = (accsplit_matrix){.order = points,
                                   .starts = starts,
                                   .rows = rows,
                                   .values = it->values,
                                   .permutation = permutation};
    return ACCSPLIT_OK;
}

/* Calibration goes on with the host after any failure of the accelerator's. */
static accsplit_status blame(const struct job *job, accsplit_status status, accsplit_error *error)
{
    if (!status || !job_uses_device(job))
        return status;
    if (error)
        error->status = ACCSPLIT_DEVICE;
    return ACCSPLIT_DEVICE;
}

accsplit_status factorization_prepare(struct workload *workload, const struct job *job,
                                      accsplit_error *error)
{
    struct grid_factorization *it = &workload->factorization;
    struct grid_shape shape = grid_shape_of(job->plan.grid);
    accsplit_plan_options options = {.policy = ACCSPLIT_PLAN_CPU};
    if (job_uses_device(job)) {
        options.policy = ACCSPLIT_PLAN_ACC;
        TRY(accsplit_cholesky_room(workload->exec, &options.device_bytes, error));
    }
    TRY(grid_tree_make(shape, &it->grid, error));
    TRY(write_laplacian(it, shape, job->type, error));
    TRY(accsplit_plan_make(job->plan.model, &it->grid.structure, &options, &it->plan, error));
    TRY(blame(job, accsplit_cholesky_open(workload->exec, it->plan, &it->cholesky, error), error));
    /* The second factorization captures the graphs, so that one must be the warm-up. */
    return job_uses_device(job) && workload->device->panels->replay
               ? time_factorization(workload, job, 1, &(double){0}, error)
               : ACCSPLIT_OK;
}

void factorization_clear(struct workload *workload)
{
    struct grid_factorization *it = &workload->factorization;
    accsplit_cholesky_close(it->cholesky);
    accsplit_plan_free(it->plan);
    grid_tree_free(&it->grid);
    free(it->indices);
    free(it->values);
    *it = (struct grid_factorization){0};
}

accsplit_status time_factorization(struct workload *workload, const struct job *job, int calls,
                                   double *seconds, accsplit_error *error)
{
    const struct grid_factorization *it = &workload->factorization;
    accsplit_factor factor = {.values = workload->buffer[HOST][BUFFER_DEST], .matrix = &it->matrix};
    *seconds = 0;
    for (int call = 0; call < calls; call++) {
        accsplit_factored factored;
        TRY(blame(job, accsplit_cholesky_factor(it->cholesky, &factor, &factored, error), error));
        if (factored.bad_column >= 0)
            return blame(job,
                         FAIL(error, ACCSPLIT_WRONG_FACTOR,
                              "a positive definite matrix got a bad pivot in column %lld",
                              (long long)factored.bad_column),
                         error);
        *seconds += factored.seconds;
    }
    return ACCSPLIT_OK;
}
