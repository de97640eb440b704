/* Our Numeric: factoring, judging the factor, and leaving the matrix to UMFPACK. */
#include <float.h>
#include <stdlib.h>

#include "adapters/run/session.h"
#include "adapters/umfpack/history.h"
#include "adapters/umfpack/objects.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/util.h"
#include "exec/plan/entries.h"
#include "partition/plan/plan.h"

/* Below this, whether a matrix counts as singular could depend on the order of the pivots. */
static const double least_rcond = 1e-10;

/* One attempt at a factor of ours. */
struct attempt {
    struct umf_numeric *numeric;
    const accsplit_matrix *given;
    int scaling;
    struct factor_request request;
    struct run_work work;
    const char *fault; /* of the matrix, if it was that which made the attempt fail */
};

static bool give_up(struct attempt *attempt, const char *fault)
{
    attempt->fault = fault;
    return false;
}

/* ---- The object ---- */

bool umf_use_factor(struct umf_numeric *numeric)
{
    int users = numeric->is_left ? 0 : numeric->users;
    while (users && !atomic_compare_exchange_weak(&numeric->users, &users, users + 1))
        continue;
    return users;
}

void umf_release_factor(struct umf_numeric *numeric)
{
    if (--numeric->users)
        return;
    accsplit_plan_free(numeric->factor.plan);
    free(numeric->factor.storage.values);
    free(numeric->factor.storage.pivot_rows);
    free(numeric->factor.divisors);
}

bool umf_leave_factor(struct umf_numeric *numeric)
{
    if (atomic_exchange(&numeric->is_left, true))
        return false;
    umf_release_factor(numeric);
    return true;
}

void umf_free_numeric(struct umf_numeric *numeric)
{
    umf_leave_factor(numeric);
    if (numeric->theirs.object)
        numeric->symbolic->library.free_numeric(&numeric->theirs.object);
    pthread_mutex_destroy(&numeric->theirs.lock);
    umf_free_symbolic(numeric->symbolic);
    free((void *)numeric->matrix.values);
    free(numeric);
}

static struct umf_numeric *allocate_numeric(struct umf_symbolic *symbolic, const double *control)
{
    struct umf_numeric *numeric = malloc(sizeof *numeric);
    if (!numeric)
        return NULL;
    const size_t order = (size_t)symbolic->pattern.order;
    const size_t entry_bytes = type_bytes(symbolic->library.type);
    symbolic->holders++;
    *numeric = (struct umf_numeric){.symbolic = symbolic, .matrix = symbolic->pattern, .users = 1};
    their_object_open(&numeric->theirs, control);
    struct umf_factor *factor = &numeric->factor;
    numeric->matrix.values = malloc((size_t)symbolic->entries * entry_bytes);
    factor->divisors = calloc(order, sizeof *factor->divisors);
    factor->storage = (accsplit_factor){
        .values = pages_allocate(2 * (size_t)symbolic->analysis->stored_entries * entry_bytes),
        .matrix = &numeric->matrix,
        .pivot_rows = malloc(order * sizeof(int32_t)),
        /* Beyond it half of the digits are gone, and refinement is unlikely to bring them back. */
        .most_multiplier = 1 / sqrt(DBL_EPSILON)};
    if (numeric->matrix.values && factor->divisors && factor->storage.values &&
        factor->storage.pivot_rows)
        return numeric;
    umf_free_numeric(numeric);
    return NULL;
}

/* ---- Factoring ---- */

static bool find_divisors(struct attempt *attempt)
{
    const struct umf_symbolic *symbolic = attempt->numeric->symbolic;
    const accsplit_matrix a = *attempt->given;
    double *divisors = attempt->numeric->factor.divisors;
    double total = 0;
    for (int64_t at = 0; at < symbolic->entries; at++) {
        double complex value = matrix_value(&a, symbolic->library.type, at);
        double size = fabs(creal(value)) + fabs(cimag(value));
        double *divisor = &divisors[index_at(a.rows, a.index_bytes, at)];
        *divisor = attempt->scaling == UMF_SCALE_MAX ? larger(*divisor, size) : *divisor + size;
        total += size;
    }
    for (int64_t i = 0; i < symbolic->pattern.order; i++) {
        if (divisors[i] < DBL_MIN / DBL_EPSILON)
            return give_up(attempt, "a row of the matrix was zero, or nearly so");
        divisors[i] = attempt->scaling == UMF_SCALE_NONE ? 1 : divisors[i];
    }
    return isfinite(total) || give_up(attempt, "the matrix was not finite");
}

static void copy_values(struct attempt *attempt, const double *divisors)
{
    const struct umf_symbolic *symbolic = attempt->numeric->symbolic;
    const accsplit_matrix a = *attempt->given;
    const int parts = umf_parts(symbolic);
    double *values = (double *)attempt->numeric->matrix.values;
    for (int64_t at = 0; at < symbolic->entries; at++) {
        double complex value = matrix_value(&a, symbolic->library.type, at);
        if (divisors)
            value /= divisors[index_at(a.rows, a.index_bytes, at)];
        values[parts * at + parts - 1] = cimag(value);
        values[parts * at] = creal(value);
    }
}

/* Our copy of the matrix is scaled only while it is factored. */
static bool factor_scaled(struct attempt *attempt)
{
    struct umf_numeric *numeric = attempt->numeric;
    const struct umf_library *library = &numeric->symbolic->library;
    copy_values(attempt, numeric->factor.divisors);
    accsplit_exec *exec = session_enter(ADAPTER_UMFPACK, library->type, &library->blas, 0);
    if (!exec)
        return false;
    attempt->request = (struct factor_request){.structure = &numeric->symbolic->analysis->structure,
                                               .factor = &numeric->factor.storage};
    bool is_done = session_factor(ADAPTER_UMFPACK, exec, &attempt->request);
    if (is_done) {
        numeric->factor.plan = plan_share(attempt->request.plan);
        attempt->work = session_work(&attempt->request);
    }
    session_leave();
    if (is_done)
        copy_values(attempt, NULL);
    return is_done;
}

static enum solve_outcome solve_trial(const struct umf_numeric *numeric)
{
    const int parts = umf_parts(numeric->symbolic);
    const size_t length = (size_t)(parts * numeric->matrix.order);
    double *b = malloc(2 * length * sizeof *b);
    if (!b)
        return SOLVE_NO_MEMORY;
    uint64_t random = 1;
    for (size_t i = 0; i < length; i++)
        b[i] = (random_unit(&random) - 0.5) * numeric->factor.divisors[i / (size_t)parts];
    enum solve_outcome outcome =
        umf_solve_refined(numeric, b, b + length, &(struct refinement){.most_steps = 3});
    free(b);
    return outcome;
}

static bool judge_factor(struct attempt *attempt)
{
    const accsplit_factored *factored = &attempt->request.factored;
    const double *control = attempt->numeric->theirs.control;
    if (factored->bad_column >= 0)
        return give_up(attempt, "a diagonal block had no pivot that was large enough");
    if (!(factored->least_pivot >= least_rcond * factored->largest_pivot))
        return give_up(attempt, "the matrix was nearly singular");
    /* UMFPACK adds a complex number's parts for its size, and we know only the larger. */
    const double most = 1.0 / umf_parts(attempt->numeric->symbolic);
    attempt->numeric->factor.is_whole =
        factored->largest_multiplier * umf_setting(control, CONTROL_SYM_PIVOT_TOLERANCE) <= most &&
        factored->largest_exchanged_multiplier * umf_setting(control, CONTROL_PIVOT_TOLERANCE) <=
            most;
    enum solve_outcome trial =
        attempt->numeric->factor.is_whole ? SOLVE_DONE : solve_trial(attempt->numeric);
    return trial == SOLVE_MISSED ? give_up(attempt, "a trial solve was not accurate enough")
                                 : trial == SOLVE_DONE;
}

static struct umf_numeric *factor_by_plan(struct umf_symbolic *symbolic, const accsplit_matrix *a,
                                          const double *control, double *info)
{
    double start = clock_seconds();
    struct attempt attempt = {.numeric = allocate_numeric(symbolic, control), .given = a};
    attempt.scaling = umf_setting_is(control, CONTROL_SCALE, UMF_SCALE_NONE)  ? UMF_SCALE_NONE
                      : umf_setting_is(control, CONTROL_SCALE, UMF_SCALE_MAX) ? UMF_SCALE_MAX
                                                                              : UMF_SCALE_SUM;
    if (!attempt.numeric)
        return NULL;
    if (!find_divisors(&attempt) || !factor_scaled(&attempt) || !judge_factor(&attempt)) {
        if (attempt.fault)
            history_give_up(symbolic->checksum, attempt.fault);
        umf_free_numeric(attempt.numeric);
        return NULL;
    }
    double seconds = clock_seconds() - start;
    if (info)
        umf_describe_factor(attempt.numeric, &attempt.request.factored, attempt.scaling, seconds,
                            info);
    history_count_factor();
    attempt.work.seconds = seconds;
    run_account(ADAPTER_UMFPACK, &attempt.work);
    return attempt.numeric;
}

/* ---- UMFPACK's own ---- */

/* Without its Symbolic, the original still sets its outputs as after any failure. */
static int factor_by_original(struct umf_symbolic *symbolic, const accsplit_matrix *a,
                              void **theirs, const double *control, double *info)
{
    void *analysed;
    int failure = umf_original_symbolic(symbolic, &analysed);
    int status = umf_call_numeric(&symbolic->library, a, analysed, theirs, control, info);
    if (failure && info)
        info[INFO_STATUS] = failure;
    return failure ? failure : status;
}

static void account_observed(const struct umf_symbolic *symbolic, double seconds)
{
    const struct umf_library *library = &symbolic->library;
    accsplit_exec *exec = session_enter(ADAPTER_UMFPACK, library->type, &library->blas, 0);
    struct factor_request request = {.structure = &symbolic->analysis->structure};
    if (exec && session_factor(ADAPTER_UMFPACK, exec, &request)) {
        struct run_work work = session_work(&request);
        work.seconds = seconds;
        run_account(ADAPTER_UMFPACK, &work);
    }
    if (exec)
        session_leave();
}

int umf_factorize(struct umf_symbolic *symbolic, const accsplit_matrix *a,
                  struct umf_numeric **ours, void **theirs, const double *control, double *info)
{
    const bool observes = run_settings(ADAPTER_UMFPACK)->observe;
    bool is_taken = ours && a->values && !history_objection(symbolic->checksum) &&
                    umf_setting(control, CONTROL_DROPTOL) <= 0 && umf_has_pattern(symbolic, a);
    if (is_taken && !observes && (*ours = factor_by_plan(symbolic, a, control, info)))
        return UMF_OK;
    double start = clock_seconds();
    int status = factor_by_original(symbolic, a, theirs, control, info);
    if (is_taken && observes)
        account_observed(symbolic, clock_seconds() - start);
    else
        umf_count_left(history_objection(symbolic->checksum));
    return status;
}

int umf_original_numeric(struct umf_numeric *numeric, void **theirs)
{
    /* Ours goes first, since UMFPACK may need the memory. */
    if (umf_leave_factor(numeric)) {
        history_count_rare_call();
        run_decline(ADAPTER_UMFPACK, STAGE_FACTORIZATION,
                    "the program asked for what only UMFPACK's own factors can tell");
    }
    int status = UMF_OK;
    pthread_mutex_lock(&numeric->theirs.lock);
    if (!numeric->theirs.object)
        status = factor_by_original(numeric->symbolic, &numeric->matrix, &numeric->theirs.object,
                                    numeric->theirs.control, NULL);
    *theirs = numeric->theirs.object;
    pthread_mutex_unlock(&numeric->theirs.lock);
    return *theirs ? UMF_OK : status;
}
