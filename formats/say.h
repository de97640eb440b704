/* Showing users' text on a terminal without letting it act on the terminal. */
#ifndef FORMATS_SAY_H
#define FORMATS_SAY_H

#include <stdio.h>

/* Writes `text` with its control characters spelt as \xNN, or with a NULL stream only measures it.
 * Returns the characters that this takes. */
int put_plain(FILE *stream, const char *text);

/* One line on standard error, after "accsplit: ". For the command and the adapters, not the
 * library. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
