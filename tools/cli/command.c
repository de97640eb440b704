/* Parses a subcommand's command line, with argp. */
#include "tools/cli/command.h"

#include <argp.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "formats/message.h"

enum { FIRST_KEY = 256, DIGITS = 10 };

void usage_error(const struct request *request, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_notice("%s", message);
    fprintf(stderr, "Try 'accsplit %s --help'.\n", request->command->name);
    exit(EXIT_USAGE);
}

static int key_of(const struct command *command, int i)
{
    return command->flags[i]->letter ? command->flags[i]->letter : FIRST_KEY + i;
}

static error_t take(int key, char *value, struct argp_state *state)
{
    struct request *request = state->input;
    const struct command *command = request->command;
    if (key >= '0' && key <= '9')
        usage_error(request, "-%c%s is negative; sizes are 0 or more", key, value ? value : "");
    if (key == ARGP_KEY_ARGS) {
        request->arguments = state->argv + state->next;
        request->count = state->argc - state->next;
        return 0;
    }
    for (int i = 0; command->flags[i]; i++) {
        if (key == key_of(command, i)) {
            request->values[i] = value ? value : "";
            return 0;
        }
    }
    return ARGP_ERR_UNKNOWN;
}

void request_parse(const struct command *command, int argc, char **argv, struct request *request)
{
    struct argp_option options[MOST_OPTIONS + DIGITS + 1] = {0};
    int count = 0;
    for (; command->flags[count]; count++)
        options[count] = (struct argp_option){.name = command->flags[count]->name,
                                              .key = key_of(command, count),
                                              .arg = command->flags[count]->value,
                                              .doc = command->flags[count]->help};
    /* A negative number would otherwise be reported as an unknown option. */
    for (int digit = 0; digit < DIGITS; digit++)
        options[count++] = (struct argp_option){
            .key = '0' + digit, .arg = "", .flags = OPTION_HIDDEN | OPTION_ARG_OPTIONAL};

    static char name[64];
    char text[4096];
    TEXT_SET(name, "accsplit %s", command->name);
    TEXT_SET(text, "%s\v%s", command->summary, command->details);
    argv[0] = name;
    argp_err_exit_status = EXIT_USAGE;
    *request = (struct request){.command = command};
    struct argp parser = {
        .options = options, .parser = take, .args_doc = command->arguments, .doc = text};
    argp_parse(&parser, argc, argv, command->options_come_first ? ARGP_IN_ORDER : 0, NULL, request);
    if (request->count < command->least_arguments)
        usage_error(request, "%s needs %.*s", command->name, (int)strcspn(command->arguments, "\n"),
                    command->arguments);
    if (request->count > command->most_arguments)
        usage_error(request, "'%s' is one argument too many",
                    request->arguments[command->most_arguments]);
}

const char *flag_text(const struct request *request, const struct flag *flag)
{
    for (int i = 0; request->command->flags[i]; i++)
        if (strcmp(request->command->flags[i]->name, flag->name) == 0)
            return request->values[i];
    return NULL;
}

double flag_number(const struct request *request, const struct flag *flag, double least,
                   double most, double otherwise)
{
    const char *text = flag_text(request, flag);
    double value = otherwise;
    if (text && !(text_to_double(text, &value) && value >= least && value <= most))
        usage_error(request, "--%s takes a number from %.10g to %.10g, not '%s'", flag->name, least,
                    most, text);
    return value;
}

int flag_int(const struct request *request, const struct flag *flag, int least, int most,
             int otherwise)
{
    double value = flag_number(request, flag, least, most, otherwise);
    if (value != floor(value))
        usage_error(request, "--%s takes a whole number, not '%s'", flag->name,
                    flag_text(request, flag));
    return (int)value;
}

int choice_index(const char *choices, const char *word, size_t length)
{
    for (int index = 0;; index++) {
        size_t span = strcspn(choices, "|");
        if (span == length && strncmp(choices, word, length) == 0)
            return index;
        if (!choices[span])
            return -1;
        choices += span + 1;
    }
}

int flag_choice(const struct request *request, const struct flag *flag)
{
    const char *text = flag_text(request, flag);
    int index = text ? choice_index(flag->value, text, strlen(text)) : 0;
    if (index < 0)
        usage_error(request, "--%s takes %s, not '%s'", flag->name, flag->value, text);
    return index;
}
