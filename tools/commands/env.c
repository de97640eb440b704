/* accsplit env: the variables that turn the adapters on without `accsplit run`. */
#include <errno.h>
#include <stdlib.h>

#include "tools/cli/preloading.h"
#include "tools/commands/commands.h"

static const struct flag flag_syntax = {
    "syntax", "sh|module|json",
    "For a shell or job script, a Tcl module file, or a Jupyter kernel's \"env\" (default: sh)", 0};

enum syntax { SYNTAX_SH, SYNTAX_MODULE, SYNTAX_JSON };
enum { MOST_VARIABLES = 10 };

struct variables {
    struct variable {
        const char *name;
        bool is_list; /* whose value is added to what is there, behind a colon */
        char value[ADAPTERS * PATH_MAX];
    } items[MOST_VARIABLES];
    int count;
};

static void add_text(struct variables *all, const char *name, bool is_list, const char *value)
{
    if (!value || !*value)
        return;
    struct variable *added = &all->items[all->count++];
    added->name = name;
    added->is_list = is_list;
    TEXT_SET(added->value, "%s", value);
}

static void add_number(struct variables *all, const char *name, double value)
{
    char text[32];
    TEXT_SET(text, "%.10g", value);
    add_text(all, name, false, value != 0 ? text : NULL);
}

static accsplit_status gather(const struct request *request, struct variables *all,
                              accsplit_error *error)
{
    accsplit_selection selection = request_selection(request);
    struct run_settings settings = {0};
    struct fronts fronts;
    char db[PATH_MAX] = "";
    request_run_settings(request, &settings);
    TRY(request_fronts(request, &fronts, error));
    if (selection.db && !realpath(selection.db, db))
        return FAIL(error, ACCSPLIT_IO, "cannot find %s: %s", selection.db, strerror(errno));
    add_text(all, "LD_PRELOAD", true, fronts.list);
    add_text(all, "ASAN_OPTIONS", true, PRELOAD_ASAN_OPTION);
    add_text(all, "ACCSPLIT_DB", false, db);
    add_text(all, "ACCSPLIT_PROFILE", false, selection.profile);
    add_text(all, "ACCSPLIT_DEVICE", false, settings.device);
    add_number(all, "ACCSPLIT_THREADS", settings.threads);
    add_number(all, "ACCSPLIT_DEVICE_MEMORY", 1e-9 * (double)settings.device_bytes);
    add_number(all, "ACCSPLIT_FACTORIZATIONS", settings.factorizations);
    add_number(all, "ACCSPLIT_KEEP_ORDERING", settings.keep_ordering);
    return ACCSPLIT_OK;
}

/* Between double quotes, each of the three languages takes a backslash before its own signs. */
static void print_quoted(enum syntax syntax, const char *text)
{
    static const char *const signs[] = {"\"\\$`", "\"\\$[]", "\"\\"};
    putchar('"');
    for (; *text; text++) {
        if (syntax == SYNTAX_JSON && (unsigned char)*text < ' ')
            printf("\\u%04x", *text);
        else
            printf("%s%c", strchr(signs[syntax], *text) ? "\\" : "", *text);
    }
    putchar('"');
}

static void print_variable(enum syntax syntax, const struct variable *it, bool is_last)
{
    if (syntax == SYNTAX_JSON)
        printf("  \"%s\": ", it->name);
    else if (syntax == SYNTAX_MODULE)
        printf("%s %s ", it->is_list ? "append-path" : "setenv", it->name);
    else if (it->is_list)
        printf("export %s=\"${%s:+$%s:}\"", it->name, it->name, it->name);
    else
        printf("export %s=", it->name);
    print_quoted(syntax, it->value);
    puts(syntax == SYNTAX_JSON && !is_last ? "," : "");
}

/* The variables may be meant for other nodes, so this is no failure. */
static void warn_without_profile(const struct request *request)
{
    accsplit_selection selection = request_selection(request);
    struct node node;
    struct chosen chosen;
    accsplit_error absent;
    node_identify(node_root(), &node);
    if (profile_choose(&selection, &node, &chosen, &absent))
        print_notice("warning: without a profile the adapters take nothing: %s", absent.message);
    else
        db_close(&chosen.db, NULL);
}

static accsplit_status do_env(const struct request *request, accsplit_error *error)
{
    enum syntax syntax = flag_choice(request, &flag_syntax);
    struct variables all = {0};
    TRY(gather(request, &all, error));
    warn_without_profile(request);
    fputs(syntax == SYNTAX_JSON ? "{\n" : syntax == SYNTAX_MODULE ? "#%Module\n" : "", stdout);
    for (int i = 0; i < all.count; i++)
        print_variable(syntax, &all.items[i], i == all.count - 1);
    fputs(syntax == SYNTAX_JSON ? "}\n" : "", stdout);
    return ACCSPLIT_OK;
}

const struct command command_env = {
    .name = "env",
    .summary = "Print the variables that turn the adapters on without 'accsplit run'",
    .details = "In a job script, write: eval \"$(accsplit env)\". Every program that is started "
               "after that has the adapters. It prints no summary, and does not calibrate.",
    .flags = {ADAPTER_FLAGS, &flag_syntax},
    .run = do_env};
