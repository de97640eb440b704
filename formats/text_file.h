/* Reading a text file line by line, and the numbers in it. */
#ifndef FORMATS_TEXT_FILE_H
#define FORMATS_TEXT_FILE_H

#include <stdbool.h>

#include "accsplit.h"

enum { MOST_FILE_BYTES = 1 << 30, MOST_LINE_BYTES = 1 << 24 };

struct text_file {
    const char *name; /* for messages */
    char *bytes;
    char *next, *end;
    long line; /* the number of the line last returned */
};

/* Reads all of a file, or of standard input for "-". Free it with text_file_close. */
accsplit_status text_file_open(struct text_file *file, const char *path, accsplit_error *error);

/* The same for text in memory, which is copied. */
accsplit_status text_file_of(struct text_file *file, const char *name, const void *bytes,
                             size_t count, accsplit_error *error);

void text_file_close(struct text_file *file);

/* The next line without its ending, which may be LF, CRLF or CR; NULL after the last. */
char *text_file_line(struct text_file *file);

/* What may stand between the numbers of a line that has no quoted text. */
#define NUMBER_SEPARATORS " \t,;\""

/* Whether a line that should hold numbers is a title: it has a letter, and starts with no number.
 */
bool is_title(const char *line);

/* Puts the file's name and the line's number before the message in `error`. */
accsplit_status text_file_blame(const struct text_file *file, accsplit_status status,
                                accsplit_error *error);

/* A number with a decimal point or a decimal comma. `what` names it in the message. */
accsplit_status parse_real(const char *text, const char *what, double *value,
                           accsplit_error *error);

/* A whole number from 0 to `most`, also as a spreadsheet writes one: 256.0 or 2.56E+02. */
accsplit_status parse_size(const char *text, const char *what, int64_t most, int64_t *value,
                           accsplit_error *error);
accsplit_status parse_int_size(const char *text, const char *what, int *value,
                               accsplit_error *error);

#endif
