/* The table files of SuperLU_DIST's acc_aux, as samples. */
#ifndef FORMATS_UPSTREAM_H
#define FORMATS_UPSTREAM_H

#include "formats/text_file.h"
#include "model/sample.h"

enum upstream_table {
    CPU_DGEMM_TABLE,
    ACC_DGEMM_TABLE,
    ACC_SCATTER_TABLE,
    LINK_TABLE,
    BLOCK_TABLE,
    UPSTREAM_TABLES
};

/* Whether any of the variables that name those files is set. */
bool upstream_is_set(void);

/* Reads the files that the environment names, and $CPU_BANDWIDTH. Their rates hold for any type. */
accsplit_status upstream_read(char type, struct samples *samples, accsplit_error *error);

accsplit_status upstream_parse(struct text_file *file, enum upstream_table table, char type,
                               struct samples *samples, accsplit_error *error);

#endif
