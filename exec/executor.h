/* The executor's state, and what its parts and accsplit's own tools share beyond the public header.
 */
#ifndef EXEC_EXECUTOR_H
#define EXEC_EXECUTOR_H

#include "accsplit_exec.h"
#include "base/local_device.h"
#include "device/host/threads.h"
#include "exec/heap.h"
#include "exec/plan/cache.h"
#include "exec/plan/kept_plan.h"
#include "exec/plan/workspace.h"
#include "exec/update/panels.h"
#include "model/start_rule.h"

/* The ways to cut a round trip into pieces, so that the link and both sides overlap. */
#define PIECES_VARIANT_NAMES "streams1", "streams2", "streams4"
enum { MOST_PIECES = 4 };

/* A shadow comes back in parts of this size, on a stream that no update holds up. */
enum { FETCH_BYTES = 2 << 20, STREAM_FETCH = STREAM_RETURN + 1 };

/* For each class of shape, a place in the list of variants. */
struct exec_variants {
    unsigned char host[SHAPE_CLASSES], acc[SHAPE_CLASSES], pieces[SHAPE_CLASSES];
    unsigned char batch; /* is read when a plan is opened */
};

/* The accelerator's share of one update, from its submission until the host has seen it done. */
struct offload {
    struct offload *next;
    uint64_t number; /* from 1 */
    struct event *began, *done[MOST_PIECES];
    int pieces;
    char *staged, *sent; /* L, U and the indices, in pinned and in device memory */
    size_t staged_bytes, sent_bytes;
    char *product, *returned; /* device and pinned memory that is freed with it */
    size_t product_bytes;
    struct destination to;       /* of a round trip, on the host */
    bool is_tracked, was_queued; /* behind another */
    accsplit_options options;
    accsplit_split split;
    double host_seconds; /* that the host took beside it */
};

/* The caller's and the accelerator's time as the profile predicts them. */
struct timeline {
    double host, acc; /* when each is next free */
    double left_at;   /* the real time of the last return with work in flight; else 0 */
};

struct thread_limit {
    int threads;
    const char *cause; /* a static phrase; NULL if nothing holds them below the executor's most */
};

struct accsplit_exec {
    const accsplit_model *model; /* may be NULL */
    char type;
    struct blas blas;
    bool holds_blas;
    unsigned held_counts;   /* as blas_hold returned them */
    bool has_blas_buffer;   /* a factorization has had the BLAS map its first */
    accsplit_error failure; /* once work is lost */
    struct exec_variants variants;

    int threads, most_threads;          /* that it may use now, and ever */
    bool has_fixed_threads;             /* the caller gave their number */
    struct thread_limit allowed, limit; /* by the user; and the same within what is safe */
    double limits_due;                  /* the time when a short call reads them again */
    int solvers_threads;                /* as it was given then */
    struct thread_team *team;
    void (*run_team)(int threads, void (*work)(void *), void *argument);
    char *scratch; /* TILE_BYTES for each thread */

    struct workspace workspace;
    struct cache cache;
    struct plan_wishes wishes;

    struct panels panels;
    struct panel_view **owners; /* of the current update's rows and columns */
    size_t owners_capacity;
    int32_t *ends; /* of its blocks past the look-ahead */
    size_t ends_capacity;

    struct local_device local;
    int pool_workers, *pool_cpus;
    cpu_set_t pool_cores;  /* the CPUs that the host has given up for those */
    size_t device_limit;   /* as asked for */
    struct device *device; /* NULL unless it runs */
    bool borrows_device, may_start;
    unsigned generation; /* of the process that started it */
    char device_text[sizeof(struct device_text)], no_device[sizeof(((accsplit_error *)0)->message)];
    struct heap device_heap, pinned_heap;
    struct event *link, *fetched[2];
    struct event **events; /* lent to one planned factorization at a time */
    size_t event_count, event_capacity;
    unsigned starts;              /* of devices so far; what was on an earlier one is gone */
    char *product, *fetch_buffer; /* shared by all resident updates, and by all fetches */
    size_t product_bytes;
    char *gemm_product; /* on the host, for what a lone GEMM adds to C */
    size_t gemm_product_bytes;
    struct start_rule start_rule; /* its credit also pays for shadows */

    struct offload *oldest, *newest, *retired, *spare; /* `retired` is the latest to be */
    uint64_t offloads;
    double busy_until; /* when the device should be done, by the real clock */
    struct timeline timeline;

    accsplit_tracker tracker;
    accsplit_options scales; /* the tracker's, and nothing else */
    accsplit_exec_totals totals;
};

/* Opens an executor on a BLAS that is already found, and on a device that the caller closes after
 * it. The host's threads stay on `cpus`. Each of the three may be NULL, for the public behaviour.
 */
accsplit_status executor_open(const accsplit_exec_settings *settings, const struct blas *blas,
                              struct device *device, const cpu_set_t *cpus, accsplit_exec **exec,
                              accsplit_error *error);

/* Every public call starts with this. It fails once work is lost, and notices a fork. */
accsplit_status executor_check(accsplit_exec *exec, accsplit_error *error);

/* Notes that work is lost, and returns the first such failure. */
accsplit_status executor_fail(accsplit_exec *exec, const accsplit_error *cause,
                              accsplit_error *error);

/* Reads the limits that the user has set, unless the settings gave a number of threads, and guards.
 * `solvers_threads` is the solver's own limit, or 0. */
accsplit_status executor_follow_limits(accsplit_exec *exec, int solvers_threads,
                                       accsplit_error *error);

/* The same, for calls that may be shorter than that reading: a run of them does it only so often
 * that it takes a hundredth of the time. */
accsplit_status executor_refresh_limits(accsplit_exec *exec, int solvers_threads,
                                        accsplit_error *error);

/* Holds the threads, and a pool, to what the process's BLAS libraries and its address space can
 * bear now. It fails if that is not even one thread. */
accsplit_status executor_guard(accsplit_exec *exec, accsplit_error *error);

/* Holds a BLAS with one count for the process to one thread, or lets it go. Repeats do nothing. */
void executor_hold_blas(accsplit_exec *exec, bool hold);

/* Calls work(argument, number) on at most `threads` threads, the solver's own if it lent them. So
 * `work` must claim its items rather than count on a number of threads. */
void executor_run(accsplit_exec *exec, int threads, void (*work)(void *, int), void *argument);

/* The threads that are worth waking to go through so many bytes. */
int executor_threads_for(const accsplit_exec *exec, size_t bytes);

/* Calls each(argument, first, end) on ranges that cover `count` items, on more than one thread if
 * there are enough bytes for that. */
void executor_for(accsplit_exec *exec, size_t count, size_t item_bytes,
                  void (*each)(void *argument, size_t first, size_t end), void *argument);

/* The name of the profile's choice among a trial's variants; empty if it has none. */
const char *executor_variant(const accsplit_exec *exec, enum kernel trial, int shape_class);

/* Copies on the host, as when L and U are staged. */
void executor_copy(accsplit_exec *exec, const struct copy_call *call);

/* ---- The accelerator ---- */

/* Makes an open device the executor's own, also when this fails. */
accsplit_status executor_adopt_device(accsplit_exec *exec, struct device *device,
                                      accsplit_error *error);

/* Adds a predicted saving to the credit, and starts the device if that now covers its start and
 * `cost_seconds`. True if it runs and the cost has been paid. */
bool executor_can_afford(accsplit_exec *exec, double saving_seconds, double cost_seconds);

/* Closes the device for good, and frees all that was on it. The executor goes on with the host. */
void executor_stop_device(accsplit_exec *exec, const char *why);

/* Gives back the memory that an idle device holds and nothing uses. */
void executor_trim(accsplit_exec *exec);

/* Makes sure of so many timed events. False if they cannot be had. */
bool executor_reserve_events(accsplit_exec *exec, size_t count);

/* Forgets the panels without fetching them, as after timing. */
accsplit_status executor_discard(accsplit_exec *exec, accsplit_error *error);

/* Waits for every update in flight, without fetching any shadow. */
accsplit_status executor_wait(accsplit_exec *exec, accsplit_error *error);

/* ---- Updates ---- */

/* Some rows and columns of an update. Its GEMM has no C, and its destination is on the host. */
struct share {
    struct gemm_call gemm;
    struct destination to;
    bool is_rank_k; /* B is some of A's rows */
};

/* Checks a task and makes the share that is all of it, with no rows if it has no work. It is valid
 * until the next task is read. */
accsplit_status task_read(accsplit_exec *exec, const accsplit_task *task, struct share *share,
                          accsplit_error *error);

/* The part for a rectangle, less the rows above a triangular update's diagonal. */
struct share share_part(const struct share *whole, int row, int end_row, int col, int end_col);
double share_flops(const struct share *share);

/* Runs it on the host. With no A in its GEMM, only scatters the product in C. */
void share_run(accsplit_exec *exec, const struct share *share, int threads);

/* The predicted time to fetch the shadows that a resident share would add. */
double offload_fetch_seconds(accsplit_exec *exec, const struct share *share);

/* Queues a share on the accelerator, as the newest offload. False, with nothing queued, if there is
 * no room. */
bool offload_share(accsplit_exec *exec, const struct share *share, accsplit_mode mode,
                   int acc_variant);

/* Notes in the panels that a share touches when it is predicted to be done. */
void offload_note_ready(const struct share *share, double seconds);

/* An offload with its events, which is not yet in the queue; NULL if none can be had. */
struct offload *offload_new(accsplit_exec *exec, int pieces);
void offload_recycle(accsplit_exec *exec, struct offload *offload);
void queue_append(accsplit_exec *exec, struct offload *offload);

/* Completes the offloads up to number `last`, and those after it that are done anyway. */
accsplit_status queue_retire(accsplit_exec *exec, uint64_t last, accsplit_error *error);

/* Frees every offload, done or not. The device must be idle, or gone. */
void queue_free(accsplit_exec *exec);

/* The predicted time until the accelerator is idle. */
double queue_seconds(const accsplit_exec *exec);

/* The first column of one of a round trip's pieces. */
static inline int offload_column(const struct offload *offload, int piece)
{
    return (int)((int64_t)offload->to.n * piece / offload->pieces);
}

/* Tells the tracker what a side took; 0 for the other. */
void executor_track(accsplit_exec *exec, const accsplit_options *options,
                    const accsplit_split *split, double cpu_seconds, double acc_seconds);

/* Around a public call with work in flight: the caller's own time also passes for the device. */
void timeline_enter(accsplit_exec *exec);
void timeline_leave(accsplit_exec *exec);
/* The caller is busy, or waits, for this long. */
void timeline_spend(accsplit_exec *exec, double seconds);

#endif
