/* Tells which form a matrix file has, and makes compressed columns of its entries. */
#include "formats/matrix/matrix.h"

#include <string.h>

#include "base/error.h"
#include "formats/matrix/entries.h"

static char *after_byte_order_mark(char *bytes)
{
    return bytes + (strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
}

bool contents_are_matrix(const struct contents *contents)
{
    const char *text = after_byte_order_mark(contents->bytes);
    return is_matrix_market(text) || is_rutherford_boeing(text);
}

accsplit_status matrix_parse(struct contents *contents, const char *name, cholmod_common *common,
                             cholmod_sparse **matrix, accsplit_error *error)
{
    struct text_file file = {.name = name,
                             .next = after_byte_order_mark(contents->bytes),
                             .end = contents->bytes + contents->count};
    struct entries entries = {.common = common};
    *matrix = NULL;
    if (!contents_are_matrix(contents))
        return FAIL(error, ACCSPLIT_INVALID,
                    "%s is not a Matrix Market or Rutherford-Boeing matrix", name);
    if (strlen(contents->bytes) != contents->count)
        return FAIL(error, ACCSPLIT_INVALID, "%s holds zero bytes, so it is damaged", name);
    accsplit_status status = is_matrix_market(file.next)
                                 ? read_matrix_market(&file, &entries, error)
                                 : read_rutherford_boeing(&file, &entries, error);
    if (!status)
        *matrix = cholmod_l_triplet_to_sparse(entries.triplet, 0, common);
    cholmod_l_free_triplet(&entries.triplet, common);
    if (!status && !*matrix)
        return FAIL(error, ACCSPLIT_NO_MEMORY, "the matrix in %s does not fit in memory", name);
    return status;
}
