/* Statuses, their messages, and the version. */
#include "base/error.h"

#include <stdarg.h>

void error_set(accsplit_error *error, accsplit_status status, const char *format, ...)
{
    if (!error)
        return;
    accsplit_error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

const char *accsplit_status_text(accsplit_status status)
{
    switch (status) {
    case ACCSPLIT_OK:
        return "done";
    case ACCSPLIT_INVALID:
        return "an argument is negative, missing or out of range";
    case ACCSPLIT_NO_MEMORY:
        return "out of memory";
    case ACCSPLIT_IO:
        return "a file could not be read or written";
    case ACCSPLIT_NO_PROFILE:
        return "no profile fits; run 'accsplit calibrate'";
    case ACCSPLIT_DAMAGED:
        return "the database is damaged, foreign or from a later version";
    case ACCSPLIT_WRONG_FACTOR:
        return "a factor failed its check";
    case ACCSPLIT_NO_KERNEL:
        return "the profile lacks a kernel or type; run 'accsplit calibrate'";
    case ACCSPLIT_DEVICE:
        return "the accelerator is missing or failed";
    case ACCSPLIT_MISUSE:
        return "calls came in the wrong order";
    }
    return "unknown status";
}

const char *accsplit_version(void)
{
    return ACCSPLIT_VERSION;
}
