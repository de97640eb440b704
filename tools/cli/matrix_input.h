/* A command's argument that names a matrix or a trace. */
#ifndef TOOLS_CLI_MATRIX_INPUT_H
#define TOOLS_CLI_MATRIX_INPUT_H

#include "formats/analysis.h"
#include "tools/cli/common.h"

/* For a command's help. */
#define MATRIX_FILES                                                                               \
    "A matrix is a Matrix Market or Rutherford-Boeing file, which may be compressed or in an "     \
    "archive."

enum input_use {
    FOR_PLAN,   /* a matrix's lower triangle, which input_order gives supernodes */
    FOR_REPORT, /* that, or a trace */
    FOR_ADVICE  /* a trace, which a matrix gets from SuperLU_DIST, beside its triangle */
};

struct input {
    const char *name;
    struct analysis matrix;
    struct trace trace; /* without updates if there is none */
};

/* Reads the first argument, and saves its trace if `save_as` is not NULL. Free the input whatever
 * this returns. */
accsplit_status input_read(const struct request *request, enum input_use use, const char *save_as,
                           struct input *input, accsplit_error *error);
accsplit_status input_read_file(const struct request *request, const char *path, enum input_use use,
                                const char *save_as, struct input *input, accsplit_error *error);
void input_free(struct input *input);

/* --type, else z for a complex matrix, else d. */
char input_type(const struct request *request, const struct input *input);

#endif
