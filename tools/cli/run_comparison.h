/* `accsplit run --compare`: timing a program with and without the adapters, in turns. */
#ifndef TOOLS_CLI_RUN_COMPARISON_H
#define TOOLS_CLI_RUN_COMPARISON_H

#include <sched.h>
#include <sys/types.h>

#include "accsplit.h"

/* What a program inherits that `run` changes. */
struct inheritance {
    char **variables;
    cpu_set_t cpus;
};

struct run_comparison {
    struct inheritance ways[2]; /* without the adapters, and with them */
    off_t input_start;          /* negative unless standard input can be read again */
};

/* Call it before anything is changed for the adapters, and before the program has run. */
accsplit_status run_comparison_open(struct run_comparison *comparison, accsplit_error *error);

/* Runs the program 2 * `rounds` times, and prints the ratio. It stops at an exit status but 0. */
accsplit_status run_comparison_measure(struct run_comparison *comparison, char *const *arguments,
                                       int rounds, int *exit_status, accsplit_error *error);

void run_comparison_close(struct run_comparison *comparison);

#endif
