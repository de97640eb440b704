/* Random Hermitian matrices that fit a structure, in each form that the executor reads. */
#ifndef TESTS_EXEC_SPARSE_H
#define TESTS_EXEC_SPARSE_H

#include <complex.h>
#include <stdbool.h>

#include "accsplit_exec.h"
#include "tests/support/simulated.h"
#include "tests/support/structures.h"

struct sparse_recipe {
    char type;
    /* Each diagonal entry is this share above the sum of its row's other entries; 0 is 0.1. */
    double margin;
    bool is_laplacian; /* the others are real and negative, so a small margin is near singularity */
    double decades;    /* rows and columns are scaled by up to so many powers of ten, either way */
};

/* In the factor's order, on and below the diagonal. The first `order` entries are the diagonal. */
struct hermitian {
    char type;
    const struct structure *structure;
    int64_t order, count, factor_entries;
    struct hermitian_entry {
        int64_t row, column, place; /* the last is among the factor's values */
        double complex value;
    } * entries;
};

struct hermitian hermitian_new(uint64_t *random, const struct structure *structure,
                               struct sparse_recipe recipe);
void hermitian_free(struct hermitian *a);

/* The factor's storage, holding the matrix. The caller frees it. */
void *hermitian_values(const struct hermitian *a);

struct sparse_form {
    int index_bytes;
    accsplit_triangle triangle;
    bool permutes, splits_parts;
    bool is_untidy; /* with gaps between its columns, and entries in the other triangle */
};

struct sparse_form random_form(uint64_t *random);

/* Its rows are in no order. */
accsplit_matrix hermitian_matrix(uint64_t *random, const struct hermitian *a,
                                 struct sparse_form form);
void matrix_arrays_free(const accsplit_matrix *matrix);

/* Models of all four types. */
void models_of(const struct simulation *costs, const char *device, accsplit_model *models[4]);

/* The same, with a host so slow that even small matrices are shared out. */
void slow_host_models(const char *device, accsplit_model *models[4]);

#endif
