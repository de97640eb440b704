/* A trace from a file that holds either one or a matrix. */
#include "tools/cli/matrix_trace.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/installed.h"
#include "tools/cli/child.h"
#include "tools/cli/files.h"

struct scratch {
    char input[PATH_MAX], trace[PATH_MAX];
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

static bool has_banner(const char *path, bool *is_complex)
{
    char head[256] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        head[fread(head, 1, sizeof head - 1, file)] = '\0';
        fclose(file);
    }
    char *banner = head + strspn(head, "\xef\xbb\xbf \t\r\n");
    banner[strcspn(banner, "\r\n")] = '\0';
    *is_complex = *banner == '%' && strcasestr(banner, "complex");
    return *banner == '%';
}

static accsplit_status analyse(const char *path, const char *name, struct scratch *scratch,
                               accsplit_error *error)
{
    char helper[PATH_MAX];
    int exit_status;
    if (!installed_file("accsplit-analyse", helper))
        return FAIL(
            error, ACCSPLIT_IO,
            "this accsplit was built without SuperLU_DIST and CHOLMOD, so it takes only traces; "
            "install libsuperlu-dist-dev and libsuitesparse-dev, and build again");
    TRY(make_scratch("trace", scratch->trace, error));
    TRY(child_run((char *[]){helper, (char *)path, (char *)name, scratch->trace, NULL}, true,
                  &exit_status, error));
    if (exit_status == EXIT_FAILED)
        return FAIL(error, ACCSPLIT_INVALID, "%s", ""); /* it has said why */
    if (exit_status)
        return FAIL(
            error, ACCSPLIT_IO,
            "SuperLU_DIST's analysis of %s ended with status %d; it may have run out of memory",
            name, exit_status);
    return ACCSPLIT_OK;
}

static accsplit_status find_trace(const char **path, const char *save_as, struct scratch *scratch,
                                  bool *is_complex, accsplit_error *error)
{
    const char *name = strcmp(*path, "-") == 0 ? "standard input" : *path;
    struct stat input;
    /* A pipe can be read only once. */
    if (name != *path || (stat(*path, &input) == 0 && S_ISFIFO(input.st_mode))) {
        TRY(make_scratch("input", scratch->input, error));
        TRY(copy_file(*path, scratch->input, error));
        *path = scratch->input;
    } else if (is_same_file(save_as, *path)) {
        return FAIL(error, ACCSPLIT_INVALID, "--trace would overwrite %s itself; name another file",
                    name);
    }
    if (has_banner(*path, is_complex)) {
        TRY(analyse(*path, name, scratch, error));
        *path = scratch->trace;
    }
    return save_as ? copy_file(*path, save_as, error) : ACCSPLIT_OK;
}

accsplit_status matrix_or_trace(const struct request *request, const char *path,
                                const char *save_as, struct trace *trace, bool *is_complex,
                                accsplit_error *error)
{
    struct scratch scratch = {0};
    accsplit_status status = find_trace(&path, save_as, &scratch, is_complex, error);
    if (!status)
        status = request_trace(request, path, trace, error);
    unlink(scratch.input);
    unlink(scratch.trace);
    return status;
}
