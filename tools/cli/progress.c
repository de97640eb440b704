/* Progress on standard error: a bar on a terminal, plain lines in a log. */
#include "tools/cli/progress.h"

#include <unistd.h>

#include "base/util.h"
#include "formats/message.h"

static void show(void *context, const char *phase, double fraction)
{
    static const char full[] = "##############################";
    enum { WIDTH = sizeof full - 1 };
    struct progress_bar *bar = context;
    int step = bar->on_terminal ? 1 : 10;
    int percent = (int)clamp(100 * fraction, 0, 100) / step * step;
    if (bar->quiet || percent <= bar->shown_percent)
        return;
    bar->shown_percent = percent;
    if (bar->on_terminal)
        fprintf(stderr, "\r[%-*.*s] %3d%% %s\033[K", WIDTH, WIDTH * percent / 100, full, percent,
                phase);
    else
        print_notice("%3d%% %s", percent, phase);
}

struct progress progress_begin(struct progress_bar *bar, bool quiet)
{
    *bar = (struct progress_bar){
        .on_terminal = isatty(STDERR_FILENO), .quiet = quiet, .shown_percent = -1};
    return (struct progress){show, bar};
}

void progress_end(const struct progress_bar *bar)
{
    if (bar->on_terminal && !bar->quiet)
        fputs("\r\033[K", stderr);
}
