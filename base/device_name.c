/* The names that users give to accelerators, and what each kind can do. */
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

struct device_name device_name_of_gpu(int index)
{
    return (struct device_name){DEVICE_CUDA, index};
}

struct device_traits device_traits_of(struct device_name name)
{
    enum { TYPICAL_GPU_LANES = 128 };
    if (name.kind == DEVICE_POOL)
        return (struct device_traits){
            .takes_cpus = true, .shares_memory = true, .lanes = name.number};
    if (name.kind == DEVICE_CUDA)
        return (struct device_traits){.is_gpu = true, .lanes = TYPICAL_GPU_LANES};
    return (struct device_traits){0};
}

struct traits_text device_traits_text(struct device_traits traits)
{
    struct traits_text it = {"none"};
    if (traits.lanes)
        TEXT_SET(it.text, "%s%s%slanes=%d", traits.is_gpu ? "gpu+" : "",
                 traits.takes_cpus ? "takes_cpus+" : "",
                 traits.shares_memory ? "shares_memory+" : "", traits.lanes);
    return it;
}

accsplit_status device_traits_parse(const char *text, struct device_traits *traits,
                                    accsplit_error *error)
{
    enum { MOST_LANES = 1 << 16 };
    struct traits_text copy;
    struct device_traits found = {0};
    bool has_device = true;
    bool fits = TEXT_SET(copy.text, "%s", text);
    for (char *rest = copy.text, *word; (word = strsep(&rest, "+"));) {
        has_device &= strcasecmp(word, "none") != 0;
        found.is_gpu |= strcasecmp(word, "gpu") == 0;
        found.takes_cpus |= strcasecmp(word, "takes_cpus") == 0;
        found.shares_memory |= strcasecmp(word, "shares_memory") == 0;
        if (strncasecmp(word, "lanes=", strlen("lanes=")) == 0) {
            long lanes = strtol(word + strlen("lanes="), &word, 10);
            found.lanes = !*word && lanes > 0 && lanes <= MOST_LANES ? (int)lanes : 0;
        }
    }
    if (!fits || (has_device && !found.lanes))
        return FAIL(error, ACCSPLIT_INVALID,
                    "'%.80s' are no device's traits; write them like gpu+lanes=132, "
                    "takes_cpus+shares_memory+lanes=2 or none",
                    text);
    *traits = has_device ? found : (struct device_traits){0};
    return ACCSPLIT_OK;
}

struct device_text device_stood_for(const char *profile_device, struct device_traits traits)
{
    struct device_name name;
    if (traits.takes_cpus && device_name_parse(profile_device, &name, NULL))
        return device_name_text((struct device_name){DEVICE_POOL, traits.lanes});
    struct device_text it;
    TEXT_SET(it.text, "%s", profile_device);
    return it;
}
