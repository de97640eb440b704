/* Numbers in columns, as a Fortran READ with a format such as (1P,4E20.12) takes them. */
#ifndef FORMATS_MATRIX_FORTRAN_H
#define FORMATS_MATRIX_FORTRAN_H

#include "formats/text_file.h"

enum { MOST_FORTRAN_FIELDS = 256, MOST_FORTRAN_WIDTH = 99 };

struct fortran_field {
    int start, width; /* in columns, from 0 */
    int decimals;     /* of a number that is written without a point */
    int scale;        /* the power of ten that divides a number without an exponent */
    bool blanks_are_zeros;
};

/* The fields of one line. */
struct fortran_format {
    struct fortran_field fields[MOST_FORTRAN_FIELDS];
    int count;
};

/* Parses the next format in `*text`, and moves past it. */
accsplit_status fortran_format_parse(const char **text, struct fortran_format *format,
                                     accsplit_error *error);

/* One READ statement. It starts on a new line. Begin with only the first three members set. */
struct fortran_read {
    struct text_file *file;
    const struct fortran_format *format;
    int64_t left; /* the numbers still to come */
    const char *line;
    int length, field;
    bool is_free; /* the numbers are apart, but have left the format's columns */
};

/* `what` is a plural, for messages. */
accsplit_status fortran_read_next(struct fortran_read *read, const char *what, double *value,
                                  accsplit_error *error);

#endif
