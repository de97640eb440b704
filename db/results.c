/* Stores the instruments' results, and finds a profile's bandwidth ceiling among them. */
#include "db/results.h"

#include "base/util.h"

static void results_begin(struct results *results, const char *path, wait_notice *on_wait,
                          const char *insert)
{
    *results = (struct results){0};
    struct db *db = &results->edit.db;
    edit_begin(&results->edit, path, on_wait);
    sqlite3_stmt *row =
        db_query(db, "SELECT lower(hex(randomblob(16))), strftime('%Y-%m-%dT%H:%M:%fZ')", "");
    while (db_row(db, row)) {
        TEXT_SET(results->run, "%s", db_text(row, 0));
        TEXT_SET(results->created, "%s", db_text(row, 1));
    }
    results->insert = db_query(db, insert, "");
}

accsplit_status results_commit(struct results *results, accsplit_error *error)
{
    sqlite3_finalize(results->insert);
    return edit_commit(&results->edit, error);
}

/* SQLite stores a NaN as NULL. */
accsplit_status membench_store(const char *path, wait_notice *on_wait,
                               const struct membench_place *place, const struct membench_rows *rows,
                               accsplit_error *error)
{
    struct results results;
    results_begin(
        &results, path, on_wait,
        "INSERT INTO membench_result (run, seq, created, node, hardware_key, device, gpu, "
        "gpu_uuid, threads, test, mode, pool, dtype, repeat, chunk, start, size, stride, "
        "blocks, block_threads, streams, launches, seconds, spread, of_median, slow) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, -1), "
        "iif(?15 < 0, NULL, ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    for (size_t i = 0; i < rows->count; i++) {
        const struct membench_row *r = &rows->items[i];
        db_repeat(&results.edit.db, results.insert, "tlttttTTIttttiilllIIIirrRi", results.run,
                  results.rows++, results.created, place->node->host, place->node->key,
                  place->device, place->gpu, place->gpu_uuid, place->threads, r->test, r->mode,
                  r->pool, r->dtype, r->repeat, r->chunk, r->start, r->size, r->stride, r->blocks,
                  r->block_threads, r->streams, r->launches, r->seconds, r->spread, r->of_median,
                  (int)r->slow);
    }
    return results_commit(&results, error);
}

struct ceiling membench_ceiling(struct db *db, const struct profile *profile, bool of_gpu)
{
    /* A smaller chunk may measure a cache, so it counts only where there is nothing else. */
    const int64_t uncached_bytes = INT64_C(128) << 20;
    struct ceiling ceiling = {0};
    sqlite3_stmt *row = db_query(
        db,
        "SELECT gbytes_per_second, size, threads FROM membench WHERE hardware_key = ? AND gpu IS ? "
        "AND stride = 1 ORDER BY min(size, ?) DESC, threads IS ? DESC, gbytes_per_second DESC "
        "LIMIT 1",
        "tTli", profile->hardware_key, of_gpu ? profile->gpu : "", uncached_bytes,
        profile->threads);
    while (db_row(db, row))
        ceiling = (struct ceiling){sqlite3_column_double(row, 0), sqlite3_column_int64(row, 1),
                                   sqlite3_column_int(row, 2)};
    return ceiling;
}

void results_begin_kokkos(struct results *results, const char *path, wait_notice *on_wait)
{
    results_begin(
        results, path, on_wait,
        "INSERT INTO kokkos_result (run, seq, created, node, program, job, rank, "
        "wall_seconds, kind, label, path, depth, direction, count, bytes, seconds, share, "
        "outside_kernels_seconds, uncovered_seconds, calibrated_seconds, "
        "calibrated_kernel, profile) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, iif(?13 IS NULL, NULL, ?), ?, "
        "?, ?, ?, ?, ?, iif(?20 IS NULL, NULL, ?))");
}

void results_add_kokkos(struct results *results, const struct kokkos_process *process,
                        const struct kokkos_row *row)
{
    db_repeat(&results->edit.db, results->insert, "tltttTirttTITllrrrrrTT", results->run,
              results->rows++, results->created, process->node, process->program, process->job,
              process->rank, process->wall_seconds, row->kind, row->label, row->path, row->depth,
              row->direction, row->count, row->bytes, row->seconds, row->share,
              row->outside_kernels_seconds, row->uncovered_seconds, row->calibrated_seconds,
              row->calibrated_kernel, process->profile);
}
