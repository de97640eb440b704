/* accsplit-analyse lower|both FILE NAME ANALYSIS TEXT [unordered]: reads a matrix, and writes
 * its analysis.
 *
 * "lower" finds the lower triangle of A + A^T. "both" also finds the pattern for
 * SuperLU_DIST. CHOLMOD orders it and finds its supernodes, unless
 * it is to stay unordered. A text that is no matrix may be a trace, so it is written to TEXT,
 * unpacked. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "formats/matrix/matrix.h"
#include "formats/message.h"
#include "tools/analyse/structure.h"

struct job {
    bool wants_lu, orders;
    const char *path, *name, *analysis_path, *text_path;
    struct contents contents;
    struct structure structure;
    struct analysis analysis;
};

static accsplit_status cholmod_failure(const struct job *job, accsplit_error *error)
{
    return FAIL(error, ACCSPLIT_NO_MEMORY, "the analysis of %s %s", job->name,
                job->structure.common->status == CHOLMOD_TOO_LARGE ? "found it too large"
                                                                   : "ran out of memory");
}

static accsplit_status pass_on(struct job *job, accsplit_error *error)
{
    const struct contents *contents = &job->contents;
    describe_contents(contents, job->analysis.description, sizeof job->analysis.description);
    if (!job->analysis.is_text)
        return ACCSPLIT_OK;
    FILE *file = fopen(job->text_path, "we");
    bool written = file && fwrite(contents->bytes, 1, contents->count, file) == contents->count;
    if (!file || fclose(file) != 0 || !written)
        return FAIL(error, ACCSPLIT_IO, "cannot write %s: %m; set TMPDIR to another folder",
                    job->text_path);
    return ACCSPLIT_OK;
}

static accsplit_status read_matrix(struct job *job, accsplit_error *error)
{
    struct contents *contents = &job->contents;
    job->analysis.was_packed = contents->was_packed;
    job->analysis.is_text = strlen(contents->bytes) == contents->count;
    job->analysis.is_matrix = contents_are_matrix(contents);
    if (!job->analysis.is_matrix)
        return pass_on(job, error);
    return matrix_parse(contents, job->name, job->structure.common, &job->structure.matrix, error);
}

static bool analyse(struct job *job)
{
    struct analysis *a = &job->analysis;
    if (!find_facts(&job->structure, a))
        return false;
    if (job->wants_lu && !find_lu_pattern(&job->structure, a))
        return false;
    return find_lower(&job->structure, job->orders, a);
}

static accsplit_status work(struct job *job, accsplit_error *error)
{
    accsplit_status status = unpack(job->path, job->name, &job->contents, error);
    if (!status)
        status = read_matrix(job, error);
    free(job->contents.bytes);
    TRY(status);
    if (job->analysis.is_matrix && !analyse(job))
        return cholmod_failure(job, error);
    return analysis_write(job->analysis_path, &job->analysis, error);
}

int main(int argc, char **argv)
{
    if (argc != 6 && argc != 7) {
        print_notice("accsplit-analyse is run by 'accsplit plan', 'advise' and 'report'");
        return 2;
    }
    cholmod_common common;
    cholmod_l_start(&common);
    common.print = 0;
    struct job job = {.wants_lu = strcmp(argv[1], "both") == 0,
                      .orders = argc == 6,
                      .path = argv[2],
                      .name = argv[3],
                      .analysis_path = argv[4],
                      .text_path = argv[5],
                      .structure.common = &common};
    accsplit_error error;
    accsplit_status status = work(&job, &error);
    if (status)
        print_notice("%s", error.message);
    structure_free(&job.structure);
    cholmod_l_finish(&common);
    return status != ACCSPLIT_OK;
}
