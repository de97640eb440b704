/* Unpacks a file with libarchive, and names its kind with libmagic. */
#include "formats/matrix/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <magic.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"

enum { CHUNK = 1 << 16 };

enum likelihood { NOT_A_FILE, ANY_FILE, MATRIX_FILE, NAMED_AS_ITS_FOLDER };

/* The SuiteSparse collection ships NAME/NAME.mtx beside right-hand sides such as NAME_b.mtx. */
static enum likelihood likelihood_of(struct archive_entry *entry, const char *path)
{
    const char *base = basename(path);
    const char *dot = strrchr(base, '.');
    if (archive_entry_filetype(entry) != AE_IFREG || *base == '.')
        return NOT_A_FILE;
    if (!dot ||
        fnmatch(".@(mtx|mm|rb|hb|[rcip][suhz]a|trace)", dot, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return ANY_FILE;
    const char *folder = base > path ? base - 1 : base;
    while (folder > path && folder[-1] != '/')
        folder--;
    size_t stem = (size_t)(dot - base);
    bool same = folder + stem + 1 == base && strncmp(folder, base, stem) == 0;
    return same ? NAMED_AS_ITS_FOLDER : MATRIX_FILE;
}

static accsplit_status damaged(struct archive *archive, const char *name, accsplit_error *error)
{
    const char *cause = archive_error_string(archive);
    return FAIL(error, ACCSPLIT_IO, "cannot unpack %s: %s", name,
                cause ? cause : "it is damaged or cut short");
}

static accsplit_status read_member(struct archive *archive, const char *name,
                                   struct contents *contents, accsplit_error *error)
{
    contents->count = 0;
    for (la_ssize_t got = 1; got; contents->count += (size_t)got) {
        char *grown =
            array_reserve(contents->bytes, &contents->capacity, contents->count + CHUNK + 1, 1);
        if (!grown)
            return FAIL(error, ACCSPLIT_NO_MEMORY, "%s does not fit in memory", name);
        contents->bytes = grown;
        got = archive_read_data(archive, grown + contents->count, CHUNK);
        if (got < 0)
            return damaged(archive, name, error);
    }
    contents->bytes[contents->count] = '\0';
    return ACCSPLIT_OK;
}

static accsplit_status read_likeliest(struct archive *archive, const char *name,
                                      struct contents *contents, accsplit_error *error)
{
    enum likelihood best = NOT_A_FILE;
    char members[300] = "";
    int ties = 0;
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status < ARCHIVE_WARN)
            return damaged(archive, name, error);
        const char *path = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
        bool is_raw = archive_format(archive) == ARCHIVE_FORMAT_RAW;
        enum likelihood likelihood = is_raw ? ANY_FILE : likelihood_of(entry, path);
        contents->was_packed = !is_raw || archive_filter_count(archive) > 1;
        if (likelihood > best) {
            TRY(read_member(archive, name, contents, error));
            TEXT_SET(members, "%s", path);
            best = likelihood;
            ties = 0;
        } else if (likelihood == best && best != NOT_A_FILE) {
            TEXT_ADD(members, ", %s", path);
            ties++;
        }
    }
    if (ties)
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s is an archive of several files (%s); unpack it, and name one that is in "
                    "Matrix Market or Rutherford-Boeing form",
                    name, members);
    return contents->count ? ACCSPLIT_OK : FAIL(error, ACCSPLIT_INVALID, "%s is empty", name);
}

accsplit_status unpack(const char *path, const char *name, struct contents *contents,
                       accsplit_error *error)
{
    *contents = (struct contents){0};
    int file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    /* Reading nothing fails for a folder. */
    if (file < 0 || read(file, NULL, 0) < 0)
        return FAIL(error, ACCSPLIT_IO, "cannot read %s: %m", name);
    struct archive *archive = archive_read_new();
    if (!archive)
        return FAIL_NO_MEMORY(error);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_compress(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    accsplit_status status = archive_read_open_fd(archive, file, CHUNK) == ARCHIVE_OK
                                 ? read_likeliest(archive, name, contents, error)
                                 : damaged(archive, name, error);
    archive_read_free(archive);
    close(file);
    return status;
}

void describe_contents(const struct contents *contents, char *text, size_t size)
{
    magic_t magic = magic_open(MAGIC_NO_CHECK_COMPRESS | MAGIC_NO_CHECK_ELF);
    const char *kind = magic && magic_load(magic, NULL) == 0
                           ? magic_buffer(magic, contents->bytes,
                                          contents->count < CHUNK ? contents->count : CHUNK)
                           : NULL;
    if (!kind || strcmp(kind, "data") == 0)
        kind = "data of an unknown kind";
    text_format(text, size, "%.*s", (int)strcspn(kind, ",\n"), kind);
    if (magic)
        magic_close(magic);
}
