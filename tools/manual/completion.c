/* The bash completion. Where it offers no word, bash falls back on file names. */
#include <ctype.h>

#include "model/sample.h"
#include "tools/manual/manual.h"

static const char opening[] =
    "# shellcheck shell=bash\n"
    "# Completion for accsplit, written from its own tables of options.\n\n"
    "# Only plain names are offered, since compgen expands the words that it is given.\n"
    "_accsplit_profiles() {\n"
    "    local i db=()\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} == --db ]] || continue\n"
    "        [[ ${COMP_WORDS[i + 1]} != = ]] || ((i++))\n"
    "        db=(--db \"${COMP_WORDS[i + 1]/#\\~/$HOME}\")\n"
    "    done\n"
    "    \"${COMP_WORDS[0]}\" profile list --format csv \"${db[@]}\" 2>/dev/null |\n"
    "        sed -n '2,$s/^\\([[:alnum:]][[:alnum:]_.:@~+-]*\\),.*/\\1/p'\n"
    "}\n\n"
    "_accsplit() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
    "    # bash makes three words of --option=value.\n"
    "    [[ $word != = ]] || word=\n"
    "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n";

static const char closing[] = "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                              "}\n\n"
                              "complete -o default -F _accsplit accsplit\n";

#define PROFILES "$(_accsplit_profiles)"

/* The words that a value or an argument of this name can be. */
static void put_choices(FILE *out, const char *name)
{
    if (strchr(name, '|') && islower((unsigned char)*name)) {
        for (; *name; name++)
            fputc(*name == '|' ? ' ' : *name, out);
    } else if (strncmp(name, "DEVICE", strlen("DEVICE")) == 0) {
        fprintf(out, "auto none cuda:0 pool:1%s", strchr(name, ',') ? " all" : "");
    } else if (strncmp(name, "KERNEL", strlen("KERNEL")) == 0) {
        fputs("cpu acc", out);
        for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++)
            fprintf(out, " %s", kernel_name(kernel));
    } else if (strcmp(name, "NAME") == 0 || strcmp(name, "FIRST SECOND") == 0) {
        fputs(PROFILES, out);
    }
}

/* A form that starts in lower case starts with a word to be typed, and goes on with profiles. */
static void put_arguments(FILE *out, const char *forms)
{
    if (!islower((unsigned char)*forms)) {
        fputs("            *) words=\"", out);
        put_choices(out, forms);
        fputs("\" ;;\n", out);
        return;
    }
    fputs("            *) words=\"", out);
    for (const char *form = forms; *form; form += *form == '\n') {
        fprintf(out, "%.*s ", (int)strcspn(form, " \n"), form);
        form += strcspn(form, "\n");
    }
    fputs("\"; ((COMP_CWORD == 2)) || words=" PROFILES " ;;\n", out);
}

static void put_command(FILE *out, const struct command *command)
{
    const struct flag *const *flag;
    fprintf(out, "    elif [[ ${COMP_WORDS[1]} == %s ]]; then\n", command->name);
    fputs("        case $before,$word in\n", out);
    for (flag = command->flags; *flag; flag++) {
        if (!(*flag)->value)
            continue;
        fprintf(out, "            --%s,*", (*flag)->name);
        if ((*flag)->letter)
            fprintf(out, " | -%c,*", (*flag)->letter);
        fputs(") words=\"", out);
        put_choices(out, (*flag)->value);
        fputs("\" ;;\n", out);
    }
    fputs("            *,-*) words=\"--help", out);
    for (flag = command->flags; *flag; flag++)
        fprintf(out, " --%s", (*flag)->name);
    fputs("\" ;;\n", out);
    put_arguments(out, command->arguments ? command->arguments : "");
    fputs("        esac\n", out);
}

void write_completion(FILE *out)
{
    const struct command *const *command;
    fputs(opening, out);
    fputs("    if ((COMP_CWORD == 1)); then\n        words=\"--help --version", out);
    for (command = commands; *command; command++)
        fprintf(out, " %s", (*command)->name);
    fputs("\"\n", out);
    for (command = commands; *command; command++)
        put_command(out, *command);
    fputs("    fi\n", out);
    fputs(closing, out);
}
