/* Moves a block of right-hand sides between the caller's columns and the work array's rows. */
#include <string.h>

#include "base/util.h"
#include "exec/plan/solver.h"

/* A thread takes a range of the caller's rows. It moves a few at a time, so that it is done with a
 * cache line of each column before it goes to the next. */
enum { RANGE_ROWS = 4096, GROUP_ROWS = 8, CACHE_LINE = 64 };

/* The caller's side of a move. */
struct caller_block {
    char *values;
    size_t column_bytes;
    bool conjugates;
};

SPECIALIZED void move_real(char *to, const char *from, const bool single, bool negates)
{
    if (single)
        *(float *)to = negates ? -*(const float *)from : *(const float *)from;
    else
        *(double *)to = negates ? -*(const double *)from : *(const double *)from;
}

SPECIALIZED void move_entry(char *outside, char *inside, size_t plane_bytes, bool conjugates,
                            const char type, const bool loads)
{
    const bool single = type_is_single(type);
    move_real(loads ? inside : outside, loads ? outside : inside, single, false);
    if (!type_is_complex(type))
        return;
    outside += type_bytes(type) / 2;
    inside += plane_bytes;
    move_real(loads ? inside : outside, loads ? outside : inside, single, conjugates);
}

static inline char *work_row_of(const struct solver *solver, int64_t row)
{
    return solver->work +
           (size_t)(solver->column_of ? solver->column_of[row] : row) * solver->row_bytes;
}

SPECIALIZED void move_group(const struct solver *solver, struct caller_block block, int64_t first,
                            const int count, const char type, const bool loads)
{
    const size_t real_bytes = type_is_single(type) ? sizeof(float) : sizeof(double);
    const size_t plane_bytes = (size_t)solver->lanes * real_bytes;
    const int columns = solver->columns;
    char *rows[GROUP_ROWS];
    for (int i = 0; i < count; i++) {
        rows[i] = work_row_of(solver, first + i);
        if (loads && columns < solver->lanes)
            memset(rows[i], 0, solver->row_bytes);
    }
    char *outside = block.values + (size_t)first * type_bytes(type);
    for (size_t j = 0; j < (size_t)columns; j++, outside += block.column_bytes) {
        __builtin_prefetch(outside + 4 * CACHE_LINE);
#pragma GCC unroll 8
        for (int i = 0; i < count; i++)
            move_entry(outside + (size_t)i * type_bytes(type), rows[i] + j * real_bytes,
                       plane_bytes, block.conjugates, type, loads);
    }
}

SPECIALIZED void move_range(const struct solver *solver, struct caller_block block, int64_t row,
                            int64_t end, const char type, const bool loads)
{
    for (; row + GROUP_ROWS <= end; row += GROUP_ROWS) {
        for (int64_t i = row + 2 * GROUP_ROWS;
             solver->lanes > 1 && i < row + 3 * GROUP_ROWS && i < end; i++)
            for (size_t at = 0; at < solver->row_bytes; at += CACHE_LINE)
                __builtin_prefetch(work_row_of(solver, i) + at);
        move_group(solver, block, row, GROUP_ROWS, type, loads);
    }
    for (; row < end; row++)
        move_group(solver, block, row, 1, type, loads);
}

SPECIALIZED void move_ranges(struct solver *solver, const void *values, int64_t ld, bool conjugates,
                             const bool loads)
{
    const int64_t order = solver->tree->columns;
    const size_t column_bytes = (size_t)(ld ? ld : order) * type_bytes(solver->type);
    const struct caller_block block = {(char *)values + (size_t)solver->first_column * column_bytes,
                                       column_bytes, conjugates};
    for (int64_t row; (row = atomic_fetch_add(&solver->taken, RANGE_ROWS)) < order;) {
        int64_t end = order - row > RANGE_ROWS ? row + RANGE_ROWS : order;
        if (solver->type == 's')
            move_range(solver, block, row, end, 's', loads);
        else if (solver->type == 'd')
            move_range(solver, block, row, end, 'd', loads);
        else if (solver->type == 'c')
            move_range(solver, block, row, end, 'c', loads);
        else
            move_range(solver, block, row, end, 'z', loads);
    }
}

void solver_load(void *argument, int thread)
{
    (void)thread;
    struct solver *solver = argument;
    move_ranges(solver, solver->system->b, solver->system->ldb, solver->conjugates_b, true);
}

void solver_store(void *argument, int thread)
{
    (void)thread;
    struct solver *solver = argument;
    move_ranges(solver, solver->system->x, solver->system->ldx, solver->conjugates_x, false);
}

void solver_conjugate(const struct solver *solver, int first, int end)
{
    const int lanes = solver->lanes;
    for (size_t row = (size_t)first; row < (size_t)end; row++) {
        void *imaginary = solver->work + row * solver->row_bytes + solver->row_bytes / 2;
        if (type_is_single(solver->type))
            for (int i = 0; i < lanes; i++)
                ((float *)imaginary)[i] = -((float *)imaginary)[i];
        else
            for (int i = 0; i < lanes; i++)
                ((double *)imaginary)[i] = -((double *)imaginary)[i];
    }
}
