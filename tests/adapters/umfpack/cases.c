/* Holds the adapter to the original UMFPACK behind it, in one process. The arguments name the
 * groups of cases. Small matrices are only taken with ACCSPLIT_FORCE. */
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "tests/adapters/umfpack/systems.h"

/* Index 0 is the original, and 1 the adapter. */
struct pair {
    struct system a;
    struct solver by[2];
};

static struct pair pair_new(int side, enum hardship hardship)
{
    static uint64_t seed;
    return (struct pair){system_new(++seed, side, hardship), {solver_new(false), solver_new(true)}};
}

static void pair_set(struct pair *p, int entry, double value)
{
    p->by[0].control[entry] = p->by[1].control[entry] = value;
}

static void pair_factor(struct pair *p)
{
    solver_factor(&p->by[0], &p->a);
    solver_factor(&p->by[1], &p->a);
    EXPECT(p->by[0].status == p->by[1].status, "%d, %d", p->by[0].status, p->by[1].status);
}

static void pair_free(struct pair *p)
{
    solver_free(&p->by[0]);
    solver_free(&p->by[1]);
    system_free(&p->a);
}

static double worst_ratio;

/* Returns whether both gave the same bits, as they do once the original has taken over. */
static bool pair_solve(struct pair *p, int which)
{
    const double rounding = (p->by[1].control[UMFPACK_IRSTEP] > 0 ? 10 : 40) * DBL_EPSILON;
    double *x[] = {solver_solve(&p->by[0], &p->a, which), solver_solve(&p->by[1], &p->a, which)};
    bool is_same = memcmp(x[0], x[1], PARTS * (size_t)p->a.order * sizeof **x) == 0;
    EXPECT(p->by[0].status == p->by[1].status, "%d, %d", p->by[0].status, p->by[1].status);
    if (!is_same) {
        double errors[] = {backward_error(&p->a, which, x[0]), backward_error(&p->a, which, x[1])};
        EXPECT(errors[1] <= fmax(10 * errors[0], rounding), "%g against %g", errors[1], errors[0]);
        worst_ratio = fmax(worst_ratio, errors[1] / fmax(errors[0], DBL_EPSILON));
    }
    free(x[0]);
    free(x[1]);
    return is_same;
}

/* ---- What the adapter answers itself ---- */

static void expect_like_info(const struct pair *p)
{
    static const int equal[] = {UMFPACK_STATUS,       UMFPACK_NROW,     UMFPACK_NCOL,
                                UMFPACK_NZ,           UMFPACK_RSMIN,    UMFPACK_RSMAX,
                                UMFPACK_WAS_SCALED,   UMFPACK_UDIAG_NZ, UMFPACK_STRATEGY_USED,
                                UMFPACK_SIZE_OF_ENTRY};
    static const int near[] = {
        UMFPACK_RCOND, UMFPACK_UMIN,  UMFPACK_UMAX,   UMFPACK_LNZ,
        UMFPACK_UNZ,   UMFPACK_FLOPS, UMFPACK_NZDIAG, UMFPACK_PATTERN_SYMMETRY};
    const double *theirs = p->by[0].info;
    const double *ours = p->by[1].info;
    for (size_t i = 0; i < sizeof equal / sizeof *equal; i++)
        EXPECT(fabs(ours[equal[i]] - theirs[equal[i]]) <= 1e-14 * fabs(theirs[equal[i]]),
               "entry %d", equal[i]);
    for (size_t i = 0; i < sizeof near / sizeof *near; i++)
        EXPECT(fabs(log2(ours[near[i]] / theirs[near[i]])) < 2, "entry %d", near[i]);
    for (int i = 0; i < UMFPACK_INFO; i++)
        EXPECT((ours[i] == -1) == (theirs[i] == -1), "entry %d is %g, not %g", i, ours[i],
               theirs[i]);
}

static void expect_like_determinant(struct pair *p, double tolerance)
{
    double mantissa[2][2] = {{0}};
    double exponent[2];
    int status[2];
    for (int ours = 0; ours < 2; ours++)
        status[ours] = BY(ours, get_determinant)(ARRAY(mantissa[ours], p->a.is_split),
                                                 &exponent[ours], p->by[ours].numeric, NULL);
    double complex ratio =
        (mantissa[1][0] + I * mantissa[1][1]) / (mantissa[0][0] + I * mantissa[0][1]);
    EXPECT(status[0] == status[1], "%d, %d", status[0], status[1]);
    EXPECT(cabs(ratio * pow(10, exponent[1] - exponent[0]) - 1) < tolerance, "%g", creal(ratio));
}

static void expect_wsolve_without_matrix(struct pair *p)
{
    const struct system *a = &p->a;
    double *x = allocated(12 * (size_t)a->order, sizeof *x);
    integer *integers = allocated((size_t)a->order, sizeof *integers);
    pair_set(p, UMFPACK_IRSTEP, 0);
    double *expected = solver_solve(&p->by[1], a, UMFPACK_A);
    int status = UMF(wsolve)(UMFPACK_A, NULL, NULL, NO_ARRAY, ARRAY(x, a->is_split * a->order),
                             ARRAY(a->b, a->is_split * a->order), p->by[1].numeric,
                             p->by[1].control, NULL, integers, x + 2 * (size_t)a->order);
    EXPECT(!status && !memcmp(x, expected, PARTS * (size_t)a->order * sizeof *x), "%d", status);
    free(x);
    free(integers);
    free(expected);
}

/* x is split if the others are not, and packed if they are. */
static void expect_same_mixed_solve(const struct pair *p)
{
    const struct system *a = &p->a;
    const size_t length = PARTS * (size_t)a->order;
    const double unrefined[UMFPACK_CONTROL] = {[UMFPACK_IRSTEP] = 0};
    double *x = allocated(2 * length, sizeof *x);
    for (int ours = 0; ours < 2; ours++)
        EXPECT(!BY(ours, solve)(
                   UMFPACK_A, a->starts, a->rows, ARRAY(a->values, a->is_split * a->entries),
                   ARRAY(x + ours * length, !a->is_split * a->order),
                   ARRAY(a->b, a->is_split * a->order), p->by[ours].numeric, unrefined, NULL),
               "a mixed solve");
    for (size_t i = 0; i < length; i++)
        EXPECT(fabs(x[i] - x[length + i]) < 1e-12, "entry %zu", i);
    free(x);
}

static void answers(void)
{
    for (int turn = 0; turn < 12; turn++) {
        struct pair p = pair_new(4 + turn % 6, EASY);
        pair_set(&p, UMFPACK_SCALE, turn % 3);
        pair_set(&p, UMFPACK_IRSTEP, turn % 4 == 3 ? 0 : 2);
        if (turn % 2)
            system_split(&p.a);
        for (int again = 0; again < 2; again++) {
            p.a.values[0] *= 1.5;
            pair_factor(&p);
        }
        EXPECT(is_taken(p.by[1].numeric), "turn %d", turn);
        UMF(free_symbolic)(&p.by[1].symbolic);
        EXPECT(UMF(report_numeric)(p.by[1].numeric, NULL) == UMFPACK_OK, "a silent report");
        expect_like_determinant(&p, 1e-11);
        expect_same_mixed_solve(&p);
        for (int which = UMFPACK_A; which <= UMFPACK_Aat; which++)
            EXPECT(!pair_solve(&p, which), "the adapter did not solve system %d", which);
        expect_like_info(&p);
        expect_wsolve_without_matrix(&p);
        pair_free(&p);
    }
}

static void hard(void)
{
    for (enum hardship hardship = TINY_DIAGONALS; hardship < HARDSHIPS; hardship++) {
        enum { TURNS = 12 };
        int solved = 0;
        worst_ratio = 0;
        for (int turn = 0; turn < TURNS; turn++) {
            struct pair p = pair_new(5 + turn % 4, hardship);
            pair_set(&p, UMFPACK_SYM_PIVOT_TOLERANCE, turn % 3 ? 0.001 : 0.1);
            pair_set(&p, UMFPACK_IRSTEP, turn % 2 ? 0 : 2);
            pair_factor(&p);
            EXPECT(!is_taken(p.by[1].numeric) || p.by[0].info[UMFPACK_RCOND] > 1e3 * DBL_EPSILON,
                   "a matrix that UMFPACK calls nearly singular was taken");
            solved += !pair_solve(&p, UMFPACK_A);
            pair_solve(&p, UMFPACK_At);
            if (hardship == INDEFINITE && turn % 3)
                expect_like_determinant(&p, 1e-6);
            pair_free(&p);
        }
        printf("hardship %d: solved %d of %d, with at most %.2g times the backward error\n",
               hardship, solved, TURNS, worst_ratio);
        EXPECT(solved > (hardship <= ZERO_DIAGONALS ? 9 : 0) &&
                   (solved < TURNS || hardship != NEARLY_SINGULAR),
               "%d", solved);
    }
}

/* ---- What it leaves to the original ---- */

static void spoil(struct pair *p, int how)
{
    struct system *a = &p->a;
    for (integer at = 0; at < a->entries; at++) {
        bool is_hit = how == 0 ? a->rows[at] == 5 : at >= a->starts[5] && at < a->starts[6];
        for (int part = 0; how < 2 && is_hit && part < PARTS; part++)
            a->values[PARTS * at + part] = 0;
    }
    if (how == 2 || how == 3)
        a->values[20] = how == 2 ? NAN : INFINITY;
    if (how == 4)
        a->rows[1] = a->rows[0];
    if (how == 5)
        a->starts[3] = a->entries + 5;
    if (how >= 6)
        pair_set(p,
                 how == 6   ? UMFPACK_DROPTOL
                 : how == 7 ? UMFPACK_ORDERING
                            : UMFPACK_STRATEGY,
                 how == 6   ? 1e-3
                 : how == 7 ? UMFPACK_ORDERING_NONE
                            : UMFPACK_STRATEGY_UNSYMMETRIC);
}

static void expect_same_refusals(struct pair *p)
{
    struct system *a = &p->a;
    int status[2][6];
    for (int ours = 0; ours < 2; ours++) {
        struct solver *s = &p->by[ours];
        void *made = NULL;
        int *next = status[ours];
        *next++ = BY(ours, numeric)(a->starts, a->rows, ARRAY(a->values, 0), s->numeric, &made,
                                    NULL, NULL);
        *next++ = BY(ours, numeric)(a->starts, a->rows, NO_ARRAY, s->symbolic, &made, NULL, NULL);
        a->starts[a->order]--;
        *next++ = BY(ours, numeric)(a->starts, a->rows, ARRAY(a->values, 0), s->symbolic, &made,
                                    NULL, NULL);
        a->starts[a->order]++;
        *next++ = BY(ours, scale)(ARRAY(a->b, 0), ARRAY(a->b, 0), s->symbolic);
        *next++ = BY(ours, solve)(UMFPACK_A, NULL, NULL, ARRAY(a->values, 0), ARRAY(a->b, 0),
                                  ARRAY(a->b, 0), s->numeric, NULL, NULL);
        free(solver_solve(s, a, 99));
        *next = s->status;
        EXPECT(!made, "an object after a refusal");
    }
    for (int i = 0; i < 6; i++)
        EXPECT(status[0][i] < 0 && status[0][i] == status[1][i], "call %d gave %d", i,
               status[1][i]);
}

static void left(void)
{
    for (int how = 0; how < 9; how++) {
        struct pair p = pair_new(5, EASY);
        spoil(&p, how);
        pair_factor(&p);
        EXPECT(!is_taken(p.by[1].numeric) && pair_solve(&p, UMFPACK_A), "case %d", how);
        solver_free(&p.by[1]);
        solver_factor(&p.by[1], &p.a);
        EXPECT(!is_taken(p.by[1].symbolic), "case %d was not remembered", how);
        pair_free(&p);
    }
    struct pair p = pair_new(5, EASY);
    pair_factor(&p);
    EXPECT(is_taken(p.by[1].numeric), "an easy matrix");
    expect_same_refusals(&p);
    solver_free(&p.by[1]);
    integer order[125];
    for (int i = 0; i < 125; i++)
        order[i] = 124 - i;
    for (int columns = 124; columns <= 125; columns++) {
        int status = UMF(qsymbolic)(125, columns, p.a.starts, p.a.rows, ARRAY(p.a.values, 0),
                                    columns == 125 ? order : NULL, &p.by[1].symbolic, NULL, NULL);
        EXPECT(!status && !is_taken(p.by[1].symbolic), "%d columns", columns);
        solver_free(&p.by[1]);
    }
    pair_factor(&p);
    p.a.b[7] = NAN;
    EXPECT(is_taken(p.by[1].numeric) && pair_solve(&p, UMFPACK_A), "a solve that misses");
    pair_free(&p);
}

#if UMFPACK_MAIN_VERSION >= 6
#define DIAGONAL_MAP(array) (array),
#else
#define DIAGONAL_MAP(array)
#endif

enum { ROOM = 1 << 14, RARE_CALLS = 8 };

/* One of the calls that need UMFPACK's own object. What it gives goes to `n` and `x`. */
static int call_rarely(struct solver *s, const struct system *a, int call, integer (*n)[ROOM],
                       double (*x)[ROOM])
{
    const bool ours = s->ours;
    void *copy = NULL;
    int status = UMFPACK_OK;
    if (call == 0)
        return BY(ours, get_lunz)(n[0], n[1], n[2], n[3], n[4], s->numeric);
    if (call == 1)
        return BY(ours, get_numeric)(n[0], n[1], ARRAY(x[0], 0), n[2], n[3], ARRAY(x[1], 0), n[4],
                                     n[5], ARRAY(x[2], 0), n[6], x[3], s->numeric);
    if (call == 2)
        return BY(ours, scale)(ARRAY(x[0], 0), ARRAY(a->b, 0), s->numeric);
    if (call == 3)
        return BY(ours, solve)(UMFPACK_U_Qt, NULL, NULL, NO_ARRAY, ARRAY(x[0], 0), ARRAY(a->b, 0),
                               s->numeric, NULL, NULL);
    if (call == 4)
        return BY(ours, get_symbolic)(n[0], n[0] + 1, n[0] + 2, n[0] + 3, n[0] + 4, n[0] + 5, n[1],
                                      n[2], n[3], n[4], NULL, NULL, n[5], NULL, NULL,
                                      DIAGONAL_MAP(n[6]) s->symbolic) |
               BY(ours, report_numeric)(s->numeric, (double[UMFPACK_CONTROL]){3});
    if (call == 5)
        status = BY(ours, save_symbolic)(s->symbolic, "symbolic") |
                 BY(ours, save_numeric)(s->numeric, "numeric");
#if UMFPACK_MAIN_VERSION >= 6
    int64_t bytes = 0;
    if (call == 6)
        status = BY(ours, copy_numeric)(&copy, s->numeric);
    if (call == 7 && !BY(ours, serialize_numeric_size)(&bytes, s->numeric)) {
        int8_t *blob = allocated((size_t)bytes, 1);
        status = BY(ours, serialize_numeric)(blob, bytes, s->numeric);
        status |= UMF(deserialize_numeric)(&copy, blob, bytes);
        free(blob);
    }
#else
    if (call > 5)
        return BY(ours, report_symbolic)(s->symbolic, (double[UMFPACK_CONTROL]){3}) |
               BY(ours, get_lunz)(n[0], n[1], n[2], n[3], n[4], s->numeric);
#endif
    status |= call == 5 ? UMF(load_numeric)(&copy, "numeric") : 0;
    status |= UMF(get_determinant)(ARRAY(x[0], 0), x[1], copy, NULL);
    UMF(free_numeric)(&copy);
    return status;
}

/* Without the factors in between, and those of earlier groups, it would soon be left alone. */
static void rare(void)
{
    static struct {
        integer n[7][ROOM];
        double x[4][ROOM];
    } got[2];
    for (int call = 0; call < RARE_CALLS; call++) {
        struct pair p = pair_new(5, EASY);
        if (call % 2)
            pair_set(&p, UMFPACK_PIVOT_TOLERANCE, 1);
        pair_factor(&p);
        EXPECT(is_taken(p.by[1].numeric), "call %d", call);
        memset(got, 0, sizeof got);
        for (int ours = 0; ours < 2; ours++)
            EXPECT(call_rarely(&p.by[ours], &p.a, call, got[ours].n, got[ours].x) == UMFPACK_OK,
                   "call %d", call);
        EXPECT(memcmp((char *)&got[0], (char *)&got[1], sizeof *got) == 0, "call %d", call);
        EXPECT(pair_solve(&p, UMFPACK_A), "later answers are the original's too");
        pair_factor(&p);
        pair_free(&p);
    }
}

static void asking(void)
{
    for (int turn = 0; turn < 4; turn++) {
        struct pair p = pair_new(4, EASY);
        integer n[5];
        pair_factor(&p);
        EXPECT(is_taken(p.by[1].symbolic) == (turn < 2), "turn %d", turn);
        EXPECT(!UMF(get_lunz)(n, n + 1, n + 2, n + 3, n + 4, p.by[1].numeric), "turn %d", turn);
        pair_free(&p);
    }
}

/* ---- Threads and memory ---- */

static void *solve_often(void *pair)
{
    const struct pair *p = pair;
    struct solver own = p->by[1];
    for (int turn = 0; turn < 12; turn++) {
        double *x = solver_solve(&own, &p->a, turn == 6 ? UMFPACK_L : UMFPACK_A);
        EXPECT(!own.status && (turn == 6 || backward_error(&p->a, UMFPACK_A, x) < 1e-14), "turn %d",
               turn);
        free(x);
    }
    return NULL;
}

static void threads(void)
{
    for (int turn = 0; turn < 3; turn++) {
        struct pair p = pair_new(9, EASY);
        pthread_t team[4];
        pthread_attr_t small_stack;
        pthread_attr_init(&small_stack);
        pthread_attr_setstacksize(&small_stack, 256 << 10);
        pair_factor(&p);
        EXPECT(is_taken(p.by[1].numeric), "turn %d", turn);
        for (int i = 0; i < 4; i++)
            EXPECT(!pthread_create(&team[i], &small_stack, solve_often, &p), "no thread");
        for (int i = 0; i < 4; i++)
            pthread_join(team[i], NULL);
        pair_free(&p);
    }
}

/* Whichever of the adapter's allocations fails, the program gets its solution. */
static void memory(void)
{
    long (*countdown)(long) = (long (*)(long))dlsym(RTLD_DEFAULT, "failing_malloc_countdown");
    EXPECT(countdown, "preload the failing malloc");
    long count = 1;
    for (long unused = 0; !unused; count++) {
        struct pair p = pair_new(5, EASY);
        countdown(count);
        pair_factor(&p);
        pair_solve(&p, UMFPACK_A);
        unused = countdown(0);
        pair_free(&p);
    }
    printf("%ld allocations failed\n", count);
}

static void plain(void)
{
    struct pair p = pair_new(21, EASY);
    solver_factor(&p.by[1], &p.a);
    double *x = solver_solve(&p.by[1], &p.a, UMFPACK_A);
    EXPECT(backward_error(&p.a, UMFPACK_A, x) < 1e-14, "a plain solve");
    free(x);
    pair_free(&p);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } groups[] = {{"answers", answers}, {"hard", hard},       {"left", left},     {"rare", rare},
                  {"asking", asking},   {"threads", threads}, {"memory", memory}, {"plain", plain}};
    for (int i = 1; i < argc; i++) {
        size_t group = 0;
        while (strcmp(groups[group].name, argv[i]) != 0)
            EXPECT(++group < sizeof groups / sizeof *groups, "%s", argv[i]);
        groups[group].run();
    }
    return 0;
}
