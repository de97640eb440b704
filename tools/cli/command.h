/* Subcommands and their options, described once for the parser, the help and the manual. */
#ifndef TOOLS_CLI_COMMAND_H
#define TOOLS_CLI_COMMAND_H

#include <stdbool.h>

#include "accsplit.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };
enum { MOST_OPTIONS = 32, ANY_NUMBER = 1 << 30 };

struct flag {
    const char *name;
    const char *value; /* its name in the help, such as "FILE" or "a|b"; NULL if it takes none */
    const char *help;
    char letter; /* of the short form, if it has one */
};

struct request;

struct command {
    const char *name, *arguments, *summary, *details;
    const struct flag *flags[MOST_OPTIONS]; /* up to the first NULL */
    int least_arguments, most_arguments;
    bool options_come_first; /* whatever follows the first argument is an argument */
    /* A failure with no message has been reported already. */
    accsplit_status (*run)(const struct request *request, accsplit_error *error);
};

/* A parsed command line. */
struct request {
    const struct command *command;
    const char *values[MOST_OPTIONS];
    char **arguments;
    int count;
};

/* Exits on --help or wrong usage. argv[0] is the subcommand. */
void request_parse(const struct command *command, int argc, char **argv, struct request *request);

/* Says what is wrong with the command line, and exits. */
_Noreturn void usage_error(const struct request *request, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* An option's value: "" for one that takes none, NULL if it was not given. */
const char *flag_text(const struct request *request, const struct flag *flag);

/* These exit if the value is not of their kind. A choice is its place in flag->value, or 0. */
double flag_number(const struct request *request, const struct flag *flag, double least,
                   double most, double otherwise);
int flag_int(const struct request *request, const struct flag *flag, int least, int most,
             int otherwise);
int flag_choice(const struct request *request, const struct flag *flag);

/* The place of the first `length` bytes of `word` in "a|b|c", or -1. */
int choice_index(const char *choices, const char *word, size_t length);

#endif
