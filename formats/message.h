/* Showing users' text on a terminal without letting it act on the terminal. */
#ifndef FORMATS_MESSAGE_H
#define FORMATS_MESSAGE_H

#include <stdbool.h>
#include <stdio.h>

/* Writes `text` with its control characters, and bytes that are not UTF-8, spelt as \xNN. With a
 * NULL stream it only measures it. Returns the characters that this takes. */
int put_plain(FILE *stream, const char *text);

bool is_utf8(const char *text);

/* One line on standard error, after "accsplit: ". For the command and the adapters, not the
 * library. */
void print_notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says that another process holds the lock of a database. */
void print_waiting(const char *path);

#endif
