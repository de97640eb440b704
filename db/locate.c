/* Which database file is meant. */
#include "db/locate.h"

#include "base/error.h"
#include "base/util.h"

static accsplit_status too_long(accsplit_error *error)
{
    return FAIL(error, ACCSPLIT_INVALID, "the database's path is longer than %d bytes",
                PATH_MAX - 1);
}

accsplit_status locate_file(const char *asked, char path[PATH_MAX], bool *is_default,
                            accsplit_error *error)
{
    const char *named = asked ? asked : environment("ACCSPLIT_DB");
    const char *data = environment("XDG_DATA_HOME");
    const char *home = environment("HOME");
    if (is_default)
        *is_default = !named;
    bool fits;
    if (named && !*named)
        return FAIL(error, ACCSPLIT_INVALID, "the database's name is empty");
    if (named)
        fits = text_format(path, PATH_MAX, "%s", named);
    else if (data && *data == '/')
        fits = text_format(path, PATH_MAX, "%s/accsplit/profiles.db", data);
    else if (home)
        fits = text_format(path, PATH_MAX, "%s/.local/share/accsplit/profiles.db", home);
    else
        return FAIL(error, ACCSPLIT_NO_PROFILE,
                    "neither HOME nor XDG_DATA_HOME is set; name a database with --db or "
                    "ACCSPLIT_DB");
    return fits ? ACCSPLIT_OK : too_long(error);
}

accsplit_status locate_own_file(const char *file, const char *name, char path[PATH_MAX],
                                accsplit_error *error)
{
    return text_format(path, PATH_MAX, "%s.d/%s.db", file, name) ? ACCSPLIT_OK : too_long(error);
}

const char *locate_site_file(void)
{
    const char *moved = environment("ACCSPLIT_SITE_DB");
    return moved ? moved : ACCSPLIT_SITE_DB;
}
