/* accsplit-ktimer-bench LABELS: prints the nanoseconds that a kernel costs beyond an empty
 * connector. Labels come in random order, and the process has a second thread, so that locks cost
 * in full. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/random.h"
#include "calibrate/timing.h"
#include "formats/message.h"
#include "instruments/kokkos/hooks.h"

enum { KERNELS_IN_A_PASS = 200000, LABEL_TEXT = 32, TURNS = 15 };

/* The label of each kernel in turn. They are read in order, as Kokkos hands over a fresh string. */
static char launches[KERNELS_IN_A_PASS][LABEL_TEXT];

struct connector {
    __typeof__(kokkosp_begin_parallel_for) *begin;
    __typeof__(kokkosp_end_parallel_for) *end;
};

static accsplit_status load(const char *path, struct connector *connector, accsplit_error *error)
{
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module)
        return FAIL(error, ACCSPLIT_IO, "%s", dlerror());
    __typeof__(kokkosp_init_library) *init = dlsym(module, "kokkosp_init_library");
    connector->begin = dlsym(module, "kokkosp_begin_parallel_for");
    connector->end = dlsym(module, "kokkosp_end_parallel_for");
    if (!init || !connector->begin || !connector->end)
        return FAIL(error, ACCSPLIT_INVALID, "%s lacks a hook", path);
    init(0, 0, 0, NULL);
    return ACCSPLIT_OK;
}

static accsplit_status run_passes(void *context, int calls, double *seconds, accsplit_error *error)
{
    (void)error;
    const struct connector *connector = context;
    double before = clock_seconds();
    for (int64_t i = 0; i < (int64_t)calls * KERNELS_IN_A_PASS; i++) {
        uint64_t id;
        connector->begin(launches[i % KERNELS_IN_A_PASS], 0, &id);
        connector->end(id);
    }
    *seconds = clock_seconds() - before;
    return ACCSPLIT_OK;
}

static void shuffle_labels(int labels, uint64_t *random)
{
    static int order[KERNELS_IN_A_PASS];
    for (int i = 0; i < KERNELS_IN_A_PASS; i++)
        order[i] = i % labels;
    random_shuffle(random, order, KERNELS_IN_A_PASS);
    for (int i = 0; i < KERNELS_IN_A_PASS; i++)
        TEXT_SET(launches[i], "Solver::update_block_%d", order[i]);
}

static accsplit_status measure(int labels, accsplit_error *error)
{
    const struct timing_limits limits = {.most_seconds = 0.03, .least_repeats = 3};
    struct connector connectors[2];
    double beyond[TURNS];
    uint64_t random = 1;
    TRY(load(EMPTY_CONNECTOR, &connectors[0], error));
    TRY(load(CONNECTOR, &connectors[1], error));
    for (int turn = 0; turn < TURNS; turn++) {
        struct timing timings[2];
        shuffle_labels(labels, &random);
        for (int i = 0; i < 2; i++)
            TRY(timing_run(&(struct timed){.run = run_passes, .context = &connectors[i]}, &limits,
                           &timings[i], error));
        beyond[turn] = (timings[1].seconds - timings[0].seconds) / KERNELS_IN_A_PASS;
    }
    printf("%.1f\n", 1e9 * quantile(beyond, TURNS, 0.5));
    return ACCSPLIT_OK;
}

static void *stand_by(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    long labels = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (labels < 1 || labels > KERNELS_IN_A_PASS) {
        fprintf(stderr, "Usage: accsplit-ktimer-bench LABELS, from 1 to %d\n", KERNELS_IN_A_PASS);
        return 2;
    }
    /* A rank other than 0 times all the same, and prints no report. */
    setenv("OMPI_COMM_WORLD_RANK", "1", 1);
    unsetenv("ACCSPLIT_KTIMER_DB");
    pthread_t other;
    accsplit_error error = {.message = "cannot start a thread"};
    if (pthread_create(&other, NULL, stand_by, NULL) == 0 && !measure((int)labels, &error))
        return 0;
    print_notice("%s", error.message);
    return 1;
}
