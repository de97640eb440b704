/* What the commands that take a matrix share: its plans, and the caveats on their prices. */
#ifndef TOOLS_CLI_MATRIX_PLAN_H
#define TOOLS_CLI_MATRIX_PLAN_H

#include "evaluate/advice/advice.h"
#include "tools/cli/matrix_input.h"

extern const struct flag flag_device_memory, flag_factorizations, flag_form;

/* --form, else LU for an unsymmetric matrix. */
void input_choose_form(const struct request *request, struct input *input);

/* --device-memory in bytes, or NaN. It exits on wrong usage, so call it before any long work. */
double request_capacity(const struct request *request);

/* The same if it was given; else what is free on this node's accelerator, or NaN. */
double find_capacity(const struct request *request, const struct loaded *loaded);

/* Gives a matrix its supernodes, for the profile's node and --factorizations. Without a model it is
 * dissected to the bottom. */
accsplit_status input_order(const struct request *request, const accsplit_model *model,
                            struct input *input, accsplit_error *error);

/* --factorizations, or 0. It exits on wrong usage. */
int request_factorizations(const struct request *request);

/* From --threads, --factorizations and --device none. It warns of threads that were not timed. */
accsplit_plan_options request_plan_options(const struct request *request,
                                           const struct loaded *loaded, double capacity_bytes);

/* Says on standard error what the profile lacks, and how much of the time is extrapolated. */
void warn_of_prices(const char *subject, bool is_timed_whole, const struct confidence *confidence);
void warn_of_plan(const struct input *input, const accsplit_model *model,
                  const accsplit_plan *plan);
void warn_of_derived(const accsplit_model *model);

/* A planned LU exchanges rows only inside a diagonal block. */
void warn_of_diagonal(const struct input *input);

/* Such as "order 32768, 223232 entries, symmetric", and "16 threads of Some CPU". */
void matrix_in_words(const struct analysis *matrix, char *text, size_t size);
void host_in_words(const struct profile *profile, int threads, char *text, size_t size);

/* Such as "the analysis (0.2 s), the factorization and a solve (20 ms)". */
void whole_solve_in_words(const struct whole_solve *whole, char *text, size_t size);

#endif
