/* Has the system map a new factor's pages while one thread is busy with something else. */
#include "exec/plan/prefault.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/indices.h"
#include "base/util.h"
#include "exec/executor.h"
#include "model/form.h"

/* Linux has had it since 5.14, and refuses it before that. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { CHUNK_BYTES = 1 << 20 };

struct prefault {
    void (*work)(void *);
    void *argument;
    char *first;
    size_t bytes;
    atomic_size_t taken_bytes;
};

/* The structure has not been checked yet. */
static double entries_of(const accsplit_structure *structure)
{
    int bytes = structure->index_bytes == 8 ? 8 : 4;
    const void *columns = structure->first_columns;
    const void *rows = structure->row_starts;
    double entries = 0;
    for (int64_t s = 0; columns && rows && s < structure->supernodes; s++)
        entries += ((double)index_at(columns, bytes, s + 1) - (double)index_at(columns, bytes, s)) *
                   ((double)index_at(rows, bytes, s + 1) - (double)index_at(rows, bytes, s));
    return entries * form_of(structure)->triangles;
}

static void work_or_fault(void *argument, int thread)
{
    struct prefault *job = argument;
    if (thread == 0) {
        job->work(job->argument);
        atomic_store(&job->taken_bytes, job->bytes);
        return;
    }
    for (size_t at; (at = atomic_fetch_add(&job->taken_bytes, CHUNK_BYTES)) < job->bytes;)
        if (madvise(job->first + at, CHUNK_BYTES, MADV_POPULATE_WRITE) != 0)
            return;
}

void prefault_beside(accsplit_exec *exec, const accsplit_structure *structure,
                     const accsplit_factor *factor, void (*work)(void *), void *argument)
{
    size_t skipped = -(uintptr_t)factor->values % (size_t)sysconf(_SC_PAGESIZE);
    double bytes = entries_of(structure) * (double)type_bytes(exec->type) - (double)skipped;
    size_t chunks = (size_t)clamp(bytes / CHUNK_BYTES, 0, INT32_MAX);
    if (exec->threads == 1 || exec->run_team || !factor->values || !chunks) {
        work(argument);
        return;
    }
    struct prefault job = {work, argument, (char *)factor->values + skipped, chunks * CHUNK_BYTES,
                           0};
    /* The threads read the BLAS's controls, so those must not be looked up anew meanwhile. */
    executor_hold_blas(exec, true);
    executor_run(exec, (int)smaller(exec->threads, (double)chunks + 1), work_or_fault, &job);
    executor_hold_blas(exec, false);
}
