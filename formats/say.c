/* Showing users' text on a terminal without letting it act on the terminal. */
#include "formats/say.h"

#include <stdarg.h>
#include <stdbool.h>

int put_plain(FILE *stream, const char *text)
{
    int width = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        /* In UTF-8, the controls from U+0080 to U+009F start with 0xc2. */
        bool high_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f;
        at += high_control;
        if (high_control || *at < ' ' || *at == 0x7f) {
            width += 4;
            if (stream)
                fprintf(stream, "\\x%02x", *at);
        } else {
            width += (*at & 0xc0) != 0x80;
            if (stream)
                fputc(*at, stream);
        }
    }
    return width;
}

void say(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* One write, so that lines from several ranks do not mix. */
    char line[4 * sizeof message + 16] = "";
    FILE *buffer = fmemopen(line, sizeof line, "w");
    FILE *stream = buffer ? buffer : stderr;
    fputs("accsplit: ", stream);
    put_plain(stream, message);
    fputc('\n', stream);
    if (buffer) {
        fclose(buffer);
        fputs(line, stderr);
    }
}
