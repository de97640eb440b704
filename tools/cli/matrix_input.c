/* Reads a matrix through the programs that analyse it, or else a trace. */
#include "tools/cli/matrix_input.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/installed.h"
#include "tools/cli/child.h"
#include "tools/cli/files.h"

#define MATRIX_FORMS "a Matrix Market or Rutherford-Boeing matrix"
#define NO_READER                                                                                  \
    "this accsplit was built without its matrix reader; install libsuitesparse-dev, "              \
    "libarchive-dev and libmagic-dev, and build again"

struct reading {
    const struct request *request;
    enum input_use use;
    const char *path, *save_as;
    struct input *input;
    char analysis[PATH_MAX], text[PATH_MAX]; /* temporary files */
};

static accsplit_status copy_file(const char *from, const char *to, accsplit_error *error)
{
    FILE *source = strcmp(from, "-") == 0 ? stdin : fopen(from, "re");
    if (!source)
        return FAIL(error, ACCSPLIT_IO, "cannot read %s: %s", from, strerror(errno));
    FILE *target = fopen(to, "we");
    char bytes[1 << 16];
    bool copied = target;
    for (size_t count; copied && (count = fread(bytes, 1, sizeof bytes, source)) > 0;)
        copied = fwrite(bytes, 1, count, target) == count;
    copied = target && fclose(target) == 0 && copied && !ferror(source);
    int cause = errno;
    if (source != stdin)
        fclose(source);
    return copied ? ACCSPLIT_OK
                  : FAIL(error, ACCSPLIT_IO, "cannot copy %s to %s: %s", from, to, strerror(cause));
}

static accsplit_status make_scratch(const char *stem, char path[PATH_MAX], accsplit_error *error)
{
    int file;
    TRY(temporary_file(stem, "", path, &file, error));
    close(file);
    return ACCSPLIT_OK;
}

/* Only a file with something in it can be lost. accsplit-analyse-lu's first line marks its own. */
static bool may_be_replaced(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || !facts.st_size)
        return true;
    char line[256];
    FILE *file = fopen(path, "re");
    bool is_own = file && fgets(line, sizeof line, file) &&
                  fnmatch("# order *; SuperLU_DIST * on one rank, *", line, 0) == 0;
    if (file)
        fclose(file);
    return is_own;
}

static accsplit_status check_target(const struct reading *r, accsplit_error *error)
{
    if (is_same_file(r->save_as, strcmp(r->path, "-") == 0 ? "/dev/stdin" : r->path))
        return FAIL(error, ACCSPLIT_INVALID, "--trace would overwrite %s itself; name another file",
                    r->input->name);
    if (!may_be_replaced(r->save_as))
        return FAIL(error, ACCSPLIT_INVALID,
                    "--trace would overwrite %s, which is not a trace that advise made; name "
                    "another file, or remove that one",
                    r->save_as);
    return ACCSPLIT_OK;
}

static accsplit_status run_helper(char *const *arguments, const char *name, accsplit_error *error)
{
    int exit_status;
    TRY(child_run(arguments, true, &exit_status, error));
    if (exit_status == EXIT_FAILED)
        return FAIL(error, ACCSPLIT_INVALID, "%s", ""); /* it has said why */
    if (exit_status)
        return FAIL(error, ACCSPLIT_IO,
                    "the analysis of %s ended with status %d; it may have run out of memory", name,
                    exit_status);
    return ACCSPLIT_OK;
}

static accsplit_status take_trace(const struct reading *r, accsplit_error *error)
{
    TRY(request_named_trace(r->request, r->text, r->input->name, &r->input->trace, error));
    return r->save_as ? copy_file(r->text, r->save_as, error) : ACCSPLIT_OK;
}

static accsplit_status find_lu_trace(struct reading *r, accsplit_error *error)
{
    static const char absence[] = "this accsplit was built without SuperLU_DIST, so it cannot "
                                  "price its LU; install libsuperlu-dist-dev, and build again";
    char helper[PATH_MAX];
    if (installed_file("accsplit-analyse-lu", helper)) {
        TRY(run_helper((char *[]){helper, r->analysis, r->text, NULL}, r->input->name, error));
        return take_trace(r, error);
    }
    if (r->save_as)
        return FAIL(error, ACCSPLIT_IO, "%s", absence);
    print_notice("%s", absence);
    return ACCSPLIT_OK;
}

/* A text that goes wrong in its first update is more likely something else than a bad trace. */
static accsplit_status read_as_trace(const struct reading *r, accsplit_error *error)
{
    const struct analysis *found = &r->input->matrix;
    if (r->use == FOR_PLAN || !found->is_text)
        return FAIL(error, ACCSPLIT_INVALID, "%s is %s, not " MATRIX_FORMS "%s", r->input->name,
                    found->description, r->use == FOR_PLAN ? "" : ", nor a trace");
    accsplit_status status = take_trace(r, error);
    if (status != ACCSPLIT_INVALID || r->input->trace.count > 1)
        return status;
    bool may_be_trace = !r->input->trace.title_line && (strstr(found->description, "ASCII") ||
                                                        strstr(found->description, "UTF-8"));
    return FAIL(error, status, "%s is %s, not " MATRIX_FORMS ", nor a trace%s%s", r->input->name,
                found->description, may_be_trace ? ". Read as a trace: " : "",
                may_be_trace ? error->message : "");
}

static accsplit_status read_without_helper(const struct reading *r, accsplit_error *error)
{
    if (r->use == FOR_PLAN)
        return FAIL(error, ACCSPLIT_IO, NO_READER);
    TRY(copy_file(r->path, r->text, error));
    accsplit_status status = take_trace(r, error);
    if (status)
        error_set(error, status, "%s. If it is a matrix: " NO_READER, error->message);
    return status;
}

static accsplit_status read_either(struct reading *r, accsplit_error *error)
{
    char helper[PATH_MAX];
    if (r->save_as)
        TRY(check_target(r, error));
    TRY(make_scratch("analysis", r->analysis, error));
    TRY(make_scratch("trace", r->text, error));
    if (!installed_file("accsplit-analyse", helper))
        return read_without_helper(r, error);
    TRY(run_helper((char *[]){helper, r->use == FOR_ADVICE ? "both" : "lower", (char *)r->path,
                              (char *)r->input->name, r->analysis, r->text,
                              request_keep_ordering(r->request) ? NULL : "unordered", NULL},
                   r->input->name, error));
    TRY(analysis_read(r->analysis, &r->input->matrix, error));
    if (!r->input->matrix.is_matrix)
        return read_as_trace(r, error);
    return r->use == FOR_ADVICE ? find_lu_trace(r, error) : ACCSPLIT_OK;
}

accsplit_status input_read_file(const struct request *request, const char *path, enum input_use use,
                                const char *save_as, struct input *input, accsplit_error *error)
{
    *input = (struct input){.name = strcmp(path, "-") == 0 ? "standard input" : path};
    struct reading r = {
        .request = request, .use = use, .path = path, .save_as = save_as, .input = input};
    accsplit_status status = read_either(&r, error);
    unlink(r.analysis);
    unlink(r.text);
    return status;
}

accsplit_status input_read(const struct request *request, enum input_use use, const char *save_as,
                           struct input *input, accsplit_error *error)
{
    return input_read_file(request, request->arguments[0], use, save_as, input, error);
}

void input_free(struct input *input)
{
    analysis_free(&input->matrix);
    trace_free(&input->trace);
}

char input_type(const struct request *request, const struct input *input)
{
    if (input->matrix.is_complex && !flag_text(request, &flag_type))
        return 'z';
    return request_selection(request).type;
}
