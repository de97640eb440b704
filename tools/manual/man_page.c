/* The man page, in roff. */
#include "tools/manual/manual.h"

static const char *const variables[][2] = {
    {"ACCSPLIT_DB", "The database, when --db is not given."},
    {"ACCSPLIT_PROFILE", "The profile, when --profile is not given."},
    {"ACCSPLIT_SITE_DB", "The site's database, in place of the one under the install prefix."},
    {"ACCSPLIT_NODE_ROOT", "A folder with a recorded proc/ and sys/, to be taken for this node."},
    {"OMP_NUM_THREADS", "The host's threads, when --threads is not given."},
    {"CUDA_VISIBLE_DEVICES", "The GPUs that cuda:N counts."}};

static const char *const files[][2] = {
    {"~/.local/share/accsplit/profiles.db", "The user's database; XDG_DATA_HOME moves it."},
    {"PREFIX/share/accsplit/profiles.db",
     "The site's database, read when the user's has no profile for this node."},
    {"FILE.d/HOST.db", "What one node of an MPI or Slurm job wrote for the database FILE."}};

/* Writes up to `length` bytes so that roff takes none of them for a request or typesets them. */
static void put_span(FILE *out, const char *text, size_t length)
{
    static const char special[] = "\\-'\"~^`\n";
    static const char *const spelt[] = {"\\e",   "\\-",   "\\(aq", "\\(dq",
                                        "\\(ti", "\\(ha", "\\(ga", " "};
    if (*text == '.')
        fputs("\\&", out);
    for (size_t i = 0; i < length && text[i]; i++) {
        const char *found = strchr(special, text[i]);
        if (found)
            fputs(spelt[found - special], out);
        else
            fputc(text[i], out);
    }
}

static void put(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    put_span(out, text, SIZE_MAX);
    fputs(after, out);
}

static void put_flag(FILE *out, const struct flag *flag)
{
    fputs(".TP\n", out);
    if (flag->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", flag->letter);
    put(out, "\\fB\\-\\-", flag->name, "\\fR");
    if (flag->value)
        put(out, " \\fI", flag->value, "\\fR");
    put(out, "\n", flag->help, "\n");
}

static void put_command(FILE *out, const struct command *command)
{
    put(out, ".SS ", command->name, "\n");
    const char *form = command->arguments ? command->arguments : "";
    do {
        size_t length = strcspn(form, "\n");
        put(out, "\\fBaccsplit ", command->name, "\\fR [\\fIOPTION\\fR...]");
        fputs(length ? " " : "", out);
        put_span(out, form, length);
        form += length;
        fputs(*form ? "\n.br\n" : "\n", out);
    } while (*form++);
    put(out, ".PP\n", command->summary, ".\n");
    if (command->details)
        put(out, "", command->details, "\n");
    for (const struct flag *const *flag = command->flags; *flag; flag++)
        put_flag(out, *flag);
}

static void put_list(FILE *out, const char *title, const char *const (*items)[2], int count)
{
    fprintf(out, ".SH %s\n", title);
    for (int i = 0; i < count; i++) {
        put(out, ".TP\n\\fB", items[i][0], "\\fR\n");
        put(out, "", items[i][1], "\n");
    }
}

void write_man_page(FILE *out)
{
    fprintf(out, ".TH ACCSPLIT 1 \"\" \"accsplit %s\" \"User Commands\"\n", accsplit_version());
    fputs(".nh\n.ad l\n.SH NAME\n"
          "accsplit \\- split a sparse solver's updates between host and accelerator\n"
          ".SH SYNOPSIS\n"
          "\\fBaccsplit\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...] [\\fIARGUMENT\\fR...]\n"
          ".br\n\\fBaccsplit \\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
          ".SH DESCRIPTION\n"
          "accsplit measures a node once, keeps the measurements in SQLite as a profile,\n"
          "and tells a solver how to share each Schur-complement update.\n"
          "Times are seconds and sizes are bytes.\n"
          "Data goes to standard output, and progress and warnings to standard error.\n"
          "Every command takes \\fB\\-\\-help\\fR.\n"
          ".SH COMMANDS\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        put_command(out, *command);
    put_list(out, "ENVIRONMENT", variables, COUNT(variables));
    put_list(out, "FILES", files, COUNT(files));
    fputs(".SH EXIT STATUS\n0 when done, 1 after a failure, and 2 for wrong usage.\n"
          ".SH SEE ALSO\n.BR sqlite3 (1),\n.BR srun (1),\n.BR mpirun (1)\n",
          out);
}
