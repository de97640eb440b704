/* The bytes of a file that may be compressed, or an archive as the public collections ship them. */
#ifndef FORMATS_MATRIX_UNPACK_H
#define FORMATS_MATRIX_UNPACK_H

#include <stdbool.h>

#include "accsplit.h"

struct contents {
    char *bytes; /* with a zero after them; the caller frees them */
    size_t count, capacity;
    bool was_packed;
};

/* "-" is standard input. `name` is for messages. */
accsplit_status unpack(const char *path, const char *name, struct contents *contents,
                       accsplit_error *error);

/* What kind of file the bytes are, such as "PNG image data". */
void describe_contents(const struct contents *contents, char *text, size_t size);

#endif
