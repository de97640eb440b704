/* Showing users' text on a terminal without letting it act on the terminal. */
#include "formats/message.h"

#include <stdarg.h>

/* The bytes of the UTF-8 character at `at`; 0 if it is not one. */
static int character_bytes(const unsigned char *at)
{
    if (*at < 0x80)
        return 1;
    int bytes = *at < 0xc2 || *at > 0xf4 ? 0 : 2 + (*at >= 0xe0) + (*at >= 0xf0);
    /* The second byte's range rules out long spellings, surrogates and too large numbers. */
    int least = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    int most = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    for (int i = 1; i < bytes; i++, least = 0x80, most = 0xbf)
        if (at[i] < least || at[i] > most)
            return 0;
    return bytes;
}

bool is_utf8(const char *text)
{
    int bytes = 1;
    for (; *text && bytes; text += bytes)
        bytes = character_bytes((const unsigned char *)text);
    return bytes;
}

int put_plain(FILE *stream, const char *text)
{
    int width = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int bytes = character_bytes(at);
        /* The controls from U+0080 to U+009F start with 0xc2. */
        bool high_control = bytes && at[0] == 0xc2 && at[1] <= 0x9f;
        bool is_spelt = !bytes || high_control || *at < ' ' || *at == 0x7f;
        if (stream && is_spelt)
            fprintf(stream, "\\x%02x", at[high_control]);
        else if (stream)
            fwrite(at, 1, (size_t)bytes, stream);
        width += is_spelt ? 4 : 1;
        at += bytes ? bytes : 1;
    }
    return width;
}

void print_notice(const char *format, ...)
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

void print_waiting(const char *path)
{
    print_notice("waiting for another process, which is writing %s", path);
}
