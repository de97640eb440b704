/* Reporting a failure as a status and a message. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "accsplit.h"

/* Fills `error`, which may be NULL. The arguments may point into its earlier message. */
void error_set(accsplit_error *error, accsplit_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A macro, so that the compiler and the analyser see which status comes back. */
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), (status))
#define FAIL_NO_MEMORY(error) FAIL(error, ACCSPLIT_NO_MEMORY, "out of memory")

/* Returns at once on failure; for functions that hold nothing to clean up. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        accsplit_status tried_status = (call);                                                     \
        if (tried_status != ACCSPLIT_OK)                                                           \
            return tried_status;                                                                   \
    } while (0)

#endif
