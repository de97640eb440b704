/* The accsplit command: finds the subcommand, and turns its result into an exit status. */
#include <errno.h>

#include "tools/commands/commands.h"

static void print_help(FILE *stream)
{
    fputs("Usage: accsplit COMMAND [OPTION...] [ARGUMENT...]\n"
          "Measures a node, and splits a sparse solver's updates between host and accelerator.\n\n",
          stream);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\n'accsplit COMMAND --help' gives a command's options, and 'accsplit --version' the "
          "version.\n",
          stream);
}

static int dispatch(const struct command *command, int argc, char **argv)
{
    struct request request;
    accsplit_error error = {0};
    request_parse(command, argc, argv, &request);
    accsplit_status status = command->run(&request, &error);
    if (!status && (fflush(stdout) != 0 || ferror(stdout)))
        status = FAIL(&error, ACCSPLIT_IO, "cannot write the output: %s", strerror(errno));
    if (status && *error.message)
        print_notice("%s", error.message);
    return status ? EXIT_FAILED : EXIT_DONE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (choice_index("--help|-h|-?|help", argv[1], strlen(argv[1])) >= 0) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("accsplit %s\n", accsplit_version());
        return EXIT_DONE;
    }
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp(argv[1], (*command)->name) == 0)
            return dispatch(*command, argc - 1, argv + 1);
    print_notice(
        "unknown %s '%s'; 'accsplit --help' lists the commands, and options follow the command",
        *argv[1] == '-' ? "option" : "command", argv[1]);
    return EXIT_USAGE;
}
