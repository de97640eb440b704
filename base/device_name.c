/* The names that users give to accelerators. */
#include "base/device_name.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

static const char *const kinds[] = {"auto", "none", "cuda", "pool"};

accsplit_status device_name_parse(const char *text, struct device_name *name, accsplit_error *error)
{
    enum { KIND_LETTERS = 4, MOST_NUMBER = 1024 };
    for (enum device_kind kind = DEVICE_AUTO; kind <= DEVICE_POOL; kind++) {
        if (strncmp(text, kinds[kind], KIND_LETTERS) != 0)
            continue;
        const char *rest = text + KIND_LETTERS;
        int least = kind == DEVICE_POOL;
        long number = least;
        if (kind >= DEVICE_CUDA && rest[0] == ':' && rest[1] >= '0' && rest[1] <= '9') {
            char *end;
            number = strtol(rest + 1, &end, 10);
            rest = end;
        }
        if (*rest || number < least || number > MOST_NUMBER)
            break;
        *name = (struct device_name){kind, (int)number};
        return ACCSPLIT_OK;
    }
    return FAIL(error, ACCSPLIT_INVALID,
                "unknown device '%.60s'; use auto, none, cuda:N (from 0) or pool:N (from 1)", text);
}

struct device_text device_name_text(struct device_name name)
{
    struct device_text it;
    TEXT_SET(it.text, name.kind >= DEVICE_CUDA ? "%s:%d" : "%s", kinds[name.kind], name.number);
    return it;
}
