/* A square matrix from a Matrix Market, Rutherford-Boeing or Harwell-Boeing file. */
#ifndef FORMATS_MATRIX_MATRIX_H
#define FORMATS_MATRIX_MATRIX_H

#include <cholmod.h>

#include "formats/matrix/unpack.h"

/* Looks only at the first lines. */
bool contents_are_matrix(const struct contents *contents);

/* Gives both triangles, with 64-bit indices and ascending rows; free them with
 * cholmod_l_free_sparse. It writes into the contents. `name` is for messages. */
accsplit_status matrix_parse(struct contents *contents, const char *name, cholmod_common *common,
                             cholmod_sparse **matrix, accsplit_error *error);

#endif
