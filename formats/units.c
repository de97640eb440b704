/* Numbers as people read them. */
#include "formats/units.h"

#include <math.h>

#include "base/util.h"

/* Three digits, in the first of `units` that keeps them under a thousand. */
static struct words scaled(double value, const char *const *units, int count)
{
    int unit = 0;
    for (; fabs(value) >= 999.5 && unit < count - 1; unit++)
        value /= 1000;
    struct words words;
    TEXT_SET(words.text, "%.*g %s", fabs(value) >= 999.5 ? 6 : 3,
             fabs(value) >= 999.5 ? round(value) : value, units[unit]);
    return words;
}

struct words seconds_in_words(double seconds)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    return seconds == 0 ? (struct words){"0 s"} : scaled(1e9 * seconds, units, COUNT(units));
}

struct words bytes_in_words(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return scaled(bytes, units, COUNT(units));
}

struct words share_in_words(double share)
{
    struct words words;
    TEXT_SET(words.text, "%.1f%%", round(1000 * share) / 10 + 0.0); /* and no "-0" */
    return words;
}

struct words ratio_in_words(double ratio)
{
    struct words words;
    /* Near 1, the second decimal is what matters. */
    TEXT_SET(words.text, "%.*f×", ratio < 1.5 ? 2 : ratio < 9.95, ratio);
    return words;
}
