/* Random panels and updates, with what a triple loop makes of them. All numbers are small integers,
 * so every order of summing gives the same bits. */
#ifndef TESTS_EXEC_PROBLEM_H
#define TESTS_EXEC_PROBLEM_H

#include "accsplit_exec.h"
#include "tests/support/support.h"

enum { MOST_SUPERNODES = 12, MOST_UPDATES = 8 };

struct problem_update {
    accsplit_task task;
    int32_t ends[2][MOST_SUPERNODES];
    int32_t *rows, *cols;
    void *l, *u;
    size_t l_bytes, u_bytes;
};

struct problem {
    char type;
    int order, supernodes, first[MOST_SUPERNODES + 1];
    accsplit_panel panels[2][MOST_SUPERNODES]; /* by kind */
    int update_count;
    struct problem_update updates[MOST_UPDATES];
    double _Complex *expected; /* the whole matrix, after the updates applied so far */
};

/* Supernodes are up to `widest` wide. A `dense` problem has every row in order, so that products
 * can go straight to their panels. */
struct problem *problem_new(uint64_t *random, char type, accsplit_form form, int widest,
                            bool dense);
void problem_free(struct problem *problem);

void problem_register(const struct problem *problem, accsplit_exec *exec);

/* Submits an update, applies it to `expected`, and then overwrites all that its task pointed to. */
accsplit_status problem_submit(struct problem *problem, int update, accsplit_exec *exec,
                               accsplit_split *made);

/* Fails unless the panel is as expected, and the gaps between its columns untouched. */
void problem_check_panel(const struct problem *problem, accsplit_panel_kind kind, int supernode);
void problem_check(const struct problem *problem);

#endif
