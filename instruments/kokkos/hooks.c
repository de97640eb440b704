/* The Kokkos Tools hooks: the one global that they force, its lock, and when to report. */
#include "instruments/kokkos/hooks.h"

#include <errno.h>
#include <fenv.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/util.h"
#include "formats/message.h"
#include "instruments/kokkos/report.h"

/* The lock is held for tens of nanoseconds. Releasing a mutex would add an atomic operation. */
static struct {
    atomic_bool locked;
    struct tracker *tracker; /* NULL outside a run, when the hooks do nothing */
} connector;

static bool try_lock(void)
{
    return !atomic_exchange_explicit(&connector.locked, true, memory_order_acquire);
}

/* A waiter soon sleeps, so that a holder that lost its core gets one back, whatever its priority.
 */
__attribute__((noinline)) static bool wait_for_lock(double most_seconds)
{
    enum { SPINS = 2000 };
    const int callers_errno = errno;
    for (double began = clock_seconds(); clock_seconds() - began <= most_seconds;) {
        for (int spin = 0; spin < SPINS; spin++)
            if (!atomic_load_explicit(&connector.locked, memory_order_relaxed) && try_lock())
                return true;
        nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
        errno = callers_errno;
    }
    return false;
}

static struct tracker *enter(void)
{
    while (!try_lock() && !wait_for_lock(1))
        continue;
    return connector.tracker;
}

static void leave(void)
{
    atomic_store_explicit(&connector.locked, false, memory_order_release);
}

/* The run is the parent's to report, and the thread that held the lock does not exist here. */
static void forget_in_child(void)
{
    leave();
    tracker_free(connector.tracker);
    connector.tracker = NULL;
}

__attribute__((constructor)) static void on_load(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

void kokkosp_init_library(int load_sequence, uint64_t version, uint32_t devices,
                          struct Kokkos_Profiling_KokkosPDeviceInfo *device_info)
{
    (void)load_sequence, (void)version, (void)devices, (void)device_info;
    int callers_errno = errno;
    if (!enter())
        connector.tracker = tracker_start();
    if (!connector.tracker)
        print_notice("ktimer: out of memory, so nothing is timed");
    leave();
    errno = callers_errno;
}

/* Called with the lock, which it gives up before the slow part. */
static void finish(void)
{
    struct tracker *tracker = connector.tracker;
    connector.tracker = NULL;
    leave();
    if (!tracker)
        return;
    /* The application may trap floating-point exceptions, and a report has NaNs in it. */
    fenv_t callers_environment;
    int callers_errno = errno;
    feholdexcept(&callers_environment);
    tracker_stop(tracker);
    report(tracker);
    tracker_free(tracker);
    fesetenv(&callers_environment);
    errno = callers_errno;
}

void kokkosp_finalize_library(void)
{
    enter();
    finish();
}

/* For a program that exits without Kokkos::finalize. If it does so from a signal handler inside a
 * hook, the lock never comes free, and the report is given up. */
__attribute__((destructor)) static void on_unload(void)
{
    if (try_lock() || wait_for_lock(1))
        finish();
}

static void begin_kernel(enum kind kind, const char *label, uint64_t *id)
{
    struct tracker *tracker = enter();
    uint64_t begun = tracker && id ? tracker_begin_kernel(tracker, kind, label) : 0;
    leave();
    if (id)
        *id = begun;
}

static void end_kernel(uint64_t id)
{
    struct tracker *tracker = enter();
    if (tracker)
        tracker_end_kernel(tracker, id);
    leave();
}

static void end_range(enum kind kind)
{
    struct tracker *tracker = enter();
    if (tracker)
        tracker_end_range(tracker, kind);
    leave();
}

#define KERNEL_HOOKS(name, kind)                                                                   \
    void kokkosp_begin_parallel_##name(const char *label, uint32_t device, uint64_t *id)           \
    {                                                                                              \
        (void)device;                                                                              \
        begin_kernel(kind, label, id);                                                             \
    }                                                                                              \
    void kokkosp_end_parallel_##name(uint64_t id)                                                  \
    {                                                                                              \
        end_kernel(id);                                                                            \
    }

KERNEL_HOOKS(for, KIND_FOR)
KERNEL_HOOKS(reduce, KIND_REDUCE)
KERNEL_HOOKS(scan, KIND_SCAN)

void kokkosp_push_profile_region(const char *label)
{
    struct tracker *tracker = enter();
    if (tracker)
        tracker_begin_region(tracker, label);
    leave();
}

void kokkosp_pop_profile_region(void)
{
    end_range(KIND_REGION);
}

void kokkosp_begin_deep_copy(struct Kokkos_Profiling_SpaceHandle to_space, const char *to_label,
                             const void *to, struct Kokkos_Profiling_SpaceHandle from_space,
                             const char *from_label, const void *from, uint64_t bytes)
{
    (void)to, (void)from;
    enum { HALF = (LABEL_BYTES - sizeof ARROW) / 2 };
    char direction[2 * sizeof to_space.name + sizeof ARROW];
    char label[LABEL_BYTES];
    TEXT_SET(direction, "%.64s" ARROW "%.64s", from_space.name, to_space.name);
    from_label = label_or_stand_in(from_label);
    to_label = label_or_stand_in(to_label);
    TEXT_SET(label, "%.*s" ARROW "%.*s", label_cut(from_label, HALF), from_label,
             label_cut(to_label, HALF), to_label);
    struct tracker *tracker = enter();
    if (tracker)
        tracker_begin_copy(tracker, direction, label, bytes);
    leave();
}

void kokkosp_end_deep_copy(void)
{
    end_range(KIND_DIRECTION);
}
