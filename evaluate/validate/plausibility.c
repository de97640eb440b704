/* Signs that imported timings are not what their columns say. The limits here lie far outside any
 * machine's, and decide nothing but a warning. */
#include "evaluate/validate/plausibility.h"

#include <math.h>

#include "base/util.h"

enum doubt { FEW, ONE_SIZE, MILLISECONDS, NOT_TIMES, NO_WAIT, DOUBTS };

static const char *const causes[DOUBTS] = {
    [FEW] = "too few samples to check a fit, so most estimates are guesses; time at least 8 sizes, "
            "far apart",
    [ONE_SIZE] = "every sample has one size, so the latency is assumed; time both small and large "
                 "copies",
    [MILLISECONDS] = "about a thousand times slower than any such kernel, so 'seconds' may hold "
                     "milliseconds",
    [NOT_TIMES] = "far too slow to be times, so 'seconds' may hold rates such as Gflop/s, or "
                  "microseconds",
    [NO_WAIT] = "faster than any machine, so the clock may have stopped without a wait for the "
                "device, or a size may be in the wrong unit"};

static bool is_link(enum kernel kernel)
{
    return kernel >= H2D && kernel <= D2H_PAGEABLE;
}

/* The least and the most that a GEMM or a copy could take. */
static void plausible_seconds(const struct sample *s, double *least, double *most)
{
    double flops = gemm_flops(s->type, s->shape.m, s->shape.n, s->shape.k);
    double threads = kernel_is_per_block(s->kernel) ? 1 : s->threads;
    if (is_link(s->kernel)) {
        *least = (double)s->shape.bytes / 2e12;
        *most = 2e-4 + (double)s->shape.bytes / 5e8;
    } else if (kernel_is_on_device(s->kernel)) {
        *least = flops / (type_is_single(s->type) ? 3e15 : 1e15);
        *most = 2e-4 + flops / 1e10;
    } else {
        *least = flops / (threads > 0 ? 1e12 * threads : 1e14);
        *most = 2e-5 + flops / (2e8 * larger(threads, 1));
    }
}

static void judge(const struct samples *samples, enum kernel kernel, bool found[DOUBTS])
{
    enum { ENOUGH = 8 };
    size_t count = 0;
    size_t slow = 0;
    size_t slower = 0;
    int64_t bytes = 0;
    found[ONE_SIZE] = kernel_has(kernel, HAS_BYTES);
    for (const struct sample *s = samples->items; s < samples->items + samples->count; s++) {
        /* accsplit's own measurements are in its own units. */
        if (s->kernel != kernel || sample_is_merged(s))
            continue;
        found[ONE_SIZE] &= !count++ || s->shape.bytes == bytes;
        bytes = s->shape.bytes;
        if (!is_link(kernel) && !kernel_has(kernel, HAS_K))
            continue;
        double least;
        double most;
        plausible_seconds(s, &least, &most);
        found[NO_WAIT] |= s->seconds < least;
        slow += s->seconds > most;
        slower += s->seconds > 1000 * most;
    }
    found[ONE_SIZE] &= count > 0;
    found[FEW] = count && count < ENOUGH && !found[ONE_SIZE] && kernel != ACC_PIN &&
                 kernel_has(kernel, HAS_MN | HAS_BYTES);
    found[NOT_TIMES] = 2 * slower > count;
    found[MILLISECONDS] = 2 * slow > count && !found[NOT_TIMES];
}

void samples_check_plausible(const struct samples *samples, void (*warn)(const char *sentence))
{
    char sentences[DOUBTS][1024] = {0};
    for (enum kernel kernel = 0; kernel < TABLE_KERNELS; kernel++) {
        bool found[DOUBTS] = {0};
        judge(samples, kernel, found);
        for (int d = 0; d < DOUBTS; d++)
            if (found[d])
                TEXT_ADD(sentences[d], "%s%s", *sentences[d] ? ", " : "", kernel_name(kernel));
    }
    for (int d = 0; d < DOUBTS; d++) {
        if (*sentences[d]) {
            TEXT_ADD(sentences[d], ": %s", causes[d]);
            warn(sentences[d]);
        }
    }
}
