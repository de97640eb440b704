/* Takes half of a CPU's time until it is killed. At real-time priority its turns are far shorter
 * than the scheduler's, so the CPU just seems slow to everything else. */
#include <time.h>

#include "base/clock.h"
#include "tools/bench/bench.h"

accsplit_status bench_halve(char **arguments, accsplit_error *error)
{
    const struct timespec nap = {.tv_nsec = 50000};
    /* A part of each nap goes to switching threads. */
    const double busy_over_nap = 0.8;
    (void)arguments;
    (void)error;
    for (;;) {
        double asleep = clock_seconds();
        nanosleep(&nap, NULL);
        double awake = clock_seconds();
        while (clock_seconds() - awake < busy_over_nap * (awake - asleep)) {
        }
    }
}
