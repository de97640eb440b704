/* Upstream's environment variables that steer a split. */
#include "adapters/superlu/settings.h"

#include <limits.h>

#include "base/util.h"
#include "formats/message.h"
#include "model/sample.h"

static double number_from(const char *name, double most, double otherwise, bool warn)
{
    const char *text = environment(name);
    double value;
    if (text && text_to_double(text, &value) && value >= 0 && value <= most)
        return value;
    if (text && warn)
        print_notice("%s='%s' is ignored; give a number from 0 to %g", name, text, most);
    return otherwise;
}

double superlu_buffer_words(bool warn)
{
    const double upstream_default = 256e6;
    const char *name =
        environment("SUPERLU_MAX_BUFFER_SIZE") ? "SUPERLU_MAX_BUFFER_SIZE" : "MAX_BUFFER_SIZE";
    return (double)(int64_t)number_from(name, 1e18, upstream_default, warn);
}

struct superlu_settings superlu_settings_read(char type, bool warn)
{
    struct superlu_settings s = {0};
    s.fixed_partition = number_from("FIXED_PARTITION", INT_MAX, 0, warn) > 0;
    s.cpu_share = s.fixed_partition ? number_from("CPU_ACC_WORK_PARTITION", 1, 1, warn) : 0;
    s.async_seconds = number_from("ACC_ASYNC_COST", 1e6, -1, warn);
    s.cpu_gbytes_per_second = number_from("CPU_BANDWIDTH", 1e9, -1, warn);
    /* To the library, zero means no limit and the measured cost. */
    s.options.buffer_bytes =
        (size_t)larger(superlu_buffer_words(warn) * (double)type_bytes(type), 1);
    s.options.async_seconds = s.async_seconds < 0 ? 0 : larger(s.async_seconds, 1e-15);
    return s;
}
