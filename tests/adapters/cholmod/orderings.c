/* Holds the adapter's analysis to the original's, which it calls directly.
 *
 *   orderings taken|kept|aside     with "kept", no ordering may differ from the original's
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "tests/adapters/cholmod/problem.h"

#define NAME_OF(function) QUOTED(function)
#define QUOTED(function) #function

static cholmod_factor *(*original)(int, cholmod_sparse *, index_t *, index_t *, size_t,
                                   cholmod_common *);
static cholmod_common common;
static int errors; /* that the handler was told of */

static void count_error(int status, const char *file, int line, const char *message)
{
    (void)file, (void)line, (void)message;
    errors += status != CHOLMOD_OK;
}

/* ---- Matrices ---- */

/* Its columns are a graph's edges, and then its vertices, so that B B' is a definite Laplacian. */
struct incidence {
    cholmod_triplet *entries;
    uint64_t random;
};

static void add_column(struct incidence *b, int first, int second)
{
    cholmod_triplet *t = b->entries;
    for (int end = 0; end < 1 + (first != second); end++) {
        ((index_t *)t->i)[t->nnz] = end ? second : first;
        ((index_t *)t->j)[t->nnz] = (index_t)t->ncol;
        ((double *)t->x)[t->nnz++] = end ? -1 : 1;
    }
    t->ncol++;
}

/* A box with some diagonals. */
static void add_box(struct incidence *b, int x, int y, int z, double diagonals)
{
    int first = (int)b->entries->nrow;
    for (int v = 0; v < x * y * z; v++) {
        const bool has[] = {v % x < x - 1, v / x % y < y - 1, v / x / y < z - 1,
                            v % x < x - 1 && v / x % y < y - 1 &&
                                random_unit(&b->random) < diagonals};
        const int steps[] = {1, x, x * y, 1 + x};
        for (int i = 0; i < COUNT(steps); i++)
            if (has[i])
                add_column(b, first + v, first + v + steps[i]);
    }
    b->entries->nrow += (size_t)x * y * z;
}

/* The graph of a quadratic program whose unknowns are joined to their multiples. Its levels give
 * fair cuts at the top, and poor ones below. */
static void add_multiples(struct incidence *b, int n)
{
    for (int i = 1; i <= n; i++) {
        const int near[] = {i - 1, (2 * i - 1) % n, (3 * i - 1) % n};
        const int far[] = {i - 1, (4 * i - 1) % n, (5 * i - 1) % n};
        for (int k = 0; k < 3; k++) {
            if (near[k] != near[(k + 1) % 3])
                add_column(b, near[k], near[(k + 1) % 3]);
            if (i <= n / 4 * 3)
                add_column(b, n + i - 1, far[k]);
        }
    }
    b->entries->nrow = (size_t)n / 4 * 7;
}

enum shape { MESH, PARTS, DENSE_ROWS, TANGLE, SHAPES, MULTIPLES, PLANE, ROD, TREE, TRIANGLES };

static cholmod_sparse *incidence_of(enum shape shape, uint64_t seed, int side)
{
    enum { MOST_ENTRIES = 600000 };
    struct incidence b = {CHOLMOD(allocate_triplet)(0, 0, MOST_ENTRIES, 0, CHOLMOD_REAL, &common),
                          seed};
    require(b.entries);
    if (shape == PLANE || shape == ROD)
        add_box(&b, shape == ROD ? 10 : side, shape == ROD ? 10 : side, shape == ROD ? side : 1, 0);
    else if (shape == MULTIPLES)
        add_multiples(&b, side);
    else if (shape != TANGLE && shape < TREE)
        add_box(&b, side, side + random_below(&b.random, 3), side, random_unit(&b.random));
    for (int part = 0; shape == PARTS && part < 30; part++)
        add_box(&b, random_size(&b.random, 1, 12), random_size(&b.random, 1, 12), 1 + part % 4, 0);
    int n = shape == TANGLE ? 6000 : shape >= TREE ? side : (int)b.entries->nrow;
    int links = shape == TANGLE ? 3 : shape == TREE; /* from each vertex to earlier ones */
    for (int i = 0; i < links * (n - 1); i++)
        add_column(&b, 1 + i / links, random_below(&b.random, 1 + i / links));
    /* Each vertex is joined to both ends of an earlier edge, so none need fill. */
    for (int v = 1; shape == TRIANGLES && v < n; v++) {
        const index_t *ends = b.entries->i;
        ends += v > 1 ? 2 * random_below(&b.random, (int)b.entries->ncol) : 0;
        for (int end = 0; end < 1 + (v > 1); end++)
            add_column(&b, v, v > 1 ? (int)ends[end] : 0);
    }
    for (int v = 2; shape == DENSE_ROWS && v < n; v++)
        add_column(&b, v % 2, v);
    for (int v = 0; v < n; v++)
        add_column(&b, v, v);
    b.entries->nrow = (size_t)n;
    cholmod_sparse *matrix = CHOLMOD(triplet_to_sparse)(b.entries, 0, &common);
    CHOLMOD(free_triplet)(&b.entries, &common);
    require(matrix);
    return matrix;
}

/* B itself for an stype of 0, and else a triangle of B B'. */
static cholmod_sparse *matrix_of(enum shape shape, uint64_t seed, int side, int stype)
{
    cholmod_sparse *b = incidence_of(shape, seed, side);
    if (!stype)
        return b;
    cholmod_sparse *whole = CHOLMOD(aat)(b, NULL, 0, 1, &common);
    cholmod_sparse *a = CHOLMOD(copy)(whole, stype, 1, &common);
    require(a && CHOLMOD(sort)(a, &common));
    CHOLMOD(free_sparse)(&b, &common);
    CHOLMOD(free_sparse)(&whole, &common);
    return a;
}

static void unpack(cholmod_sparse *a)
{
    a->nz = CHOLMOD(malloc)(a->ncol, sizeof(index_t), &common);
    require(a->nz);
    for (size_t j = 0; j < a->ncol; j++)
        ((index_t *)a->nz)[j] = ((index_t *)a->p)[j + 1] - ((index_t *)a->p)[j];
    a->packed = false;
}

/* ---- Checks ---- */

static bool same_indices(const void *a, const void *b, size_t count)
{
    return !memcmp(a, b, count * sizeof(index_t));
}

static bool same_analysis(const cholmod_factor *a, const cholmod_factor *b)
{
    return a->ordering == b->ordering && a->is_super == b->is_super && a->nsuper == b->nsuper &&
           a->xsize == b->xsize && a->maxcsize == b->maxcsize && a->maxesize == b->maxesize &&
           a->minor == b->minor && a->dtype == b->dtype && same_indices(a->Perm, b->Perm, a->n) &&
           same_indices(a->ColCount, b->ColCount, a->n) &&
           (!a->is_super || same_indices(a->s, b->s, a->ssize));
}

static void check_statistics(const cholmod_factor *l)
{
    double entries = 0, flops = 0;
    for (size_t j = 0; j < l->n; j++) {
        double count = (double)((index_t *)l->ColCount)[j];
        entries += count, flops += count * count;
    }
    require(common.status == CHOLMOD_OK && common.lnz == entries && common.fl == flops);
    require(common.method[common.selected].ordering == l->ordering);
    /* AMD leaves its own upper bounds there. */
    require(l->ordering == CHOLMOD_AMD || common.method[common.selected].lnz == entries);
    require(l->ordering == CHOLMOD_AMD || common.method[common.selected].fl == flops);
}

/* Analyses through the adapter, which must leave the settings as they were. */
static cholmod_factor *analysed(cholmod_sparse *a, index_t *set, size_t count)
{
    cholmod_common before = common;
    common.fl = common.lnz = common.anz = -2;
    cholmod_factor *l =
        set ? CHOLMOD(analyze_p)(a, NULL, set, count, &common) : CHOLMOD(analyze)(a, &common);
    require(l && CHOLMOD(check_factor)(l, &common) && CHOLMOD(check_common)(&common));
    require(!memcmp(&before, &common, offsetof(cholmod_common, nmethods)));
    require(common.nmethods == before.nmethods && common.postorder == before.postorder);
    for (int i = 0; i < CHOLMOD_MAXMETHODS; i++)
        require(common.method[i].ordering == before.method[i].ordering);
    check_statistics(l);
    return l;
}

/* Every row of B B' sums to one, whichever edges it has. */
static void check_solution(cholmod_sparse *a, index_t *set, size_t count, cholmod_factor *l)
{
    require(CHOLMOD(factorize_p)(a, (double[2]){0}, set, count, l, &common) && l->minor == l->n);
    cholmod_dense *b = CHOLMOD(ones)(l->n, 1, a->xtype, &common);
    cholmod_dense *x = CHOLMOD(solve)(CHOLMOD_A, l, b, &common);
    require(x);
    for (size_t i = 0; i < l->n; i++)
        require(fabs(((double *)x->x)[x->xtype == CHOLMOD_COMPLEX ? 2 * i : i] - 1) < 1e-9);
    CHOLMOD(free_dense)(&x, &common);
    CHOLMOD(free_dense)(&b, &common);
}

static void check_against_original(cholmod_sparse *a, index_t *set, size_t count, bool is_taken)
{
    cholmod_factor *theirs = original(CHOLMOD_ANALYZE_FOR_CHOLESKY, a, NULL, set, count, &common);
    double their_entries = common.lnz, matrix_entries = common.anz;
    cholmod_factor *ours = analysed(a, set, count);
    require(theirs && ours->is_super == theirs->is_super);
    require(common.anz == matrix_entries);
    require(is_taken ? ours->ordering == CHOLMOD_GIVEN : same_analysis(ours, theirs));
    require(common.lnz <= 1.15 * their_entries);
    cholmod_factor *again = analysed(a, set, count);
    require(same_analysis(ours, again) && common.anz == matrix_entries);
    if (is_taken)
        check_solution(a, set, count, again);
    CHOLMOD(free_factor)(&theirs, &common);
    CHOLMOD(free_factor)(&ours, &common);
    CHOLMOD(free_factor)(&again, &common);
}

/* ---- Cases ---- */

static void random_patterns(int count, bool is_taken)
{
    for (int seed = 0; seed < count; seed++) {
        transcript_case("seed %d", seed);
        cholmod_sparse *a = matrix_of(seed % SHAPES, (uint64_t)seed, 19, seed % 3 - 1);
        index_t *set = seed % 6 == 1 ? calloc(a->ncol, sizeof *set) : NULL;
        size_t size = 0;
        for (size_t j = 0; set && j < a->ncol; j++)
            if (j % 50 || j >= a->ncol - a->nrow)
                set[size++] = (index_t)j;
        require(seed % 5 != 2 || CHOLMOD(sparse_xtype)(CHOLMOD_COMPLEX, a, &common));
        if (seed % 5 == 3)
            unpack(a);
        common.postorder = seed % 7 != 6;
        check_against_original(a, set, size, is_taken);
        /* The same matrix with all its columns is another pattern. */
        if (set)
            check_against_original(a, NULL, 0, is_taken);
        free(set);
        CHOLMOD(free_sparse)(&a, &common);
    }
    common.postorder = true;
}

static void a_graph_that_is_no_mesh(void)
{
    transcript_case("multiples");
    cholmod_sparse *a = matrix_of(MULTIPLES, 0, 10000, -1);
    check_against_original(a, NULL, 0, true);
    CHOLMOD(free_sparse)(&a, &common);
}

/* What was kept serves only the same pattern with the same settings. */
static void near_repeats(void)
{
    transcript_case("near repeats");
    cholmod_sparse *a = matrix_of(MESH, 1, 19, -1);
    cholmod_factor *first = analysed(a, NULL, 0);
    common.nrelax[0] *= 4;
    cholmod_factor *relaxed = analysed(a, NULL, 0);
    require(relaxed->nsuper < first->nsuper && same_indices(first->Perm, relaxed->Perm, first->n));
    common.nrelax[0] /= 4;
    ((index_t *)a->i)[((index_t *)a->p)[1] - 1] = (index_t)a->nrow - 1;
    cholmod_factor *moved = analysed(a, NULL, 0);
    require(moved->ordering == CHOLMOD_GIVEN && !same_analysis(first, moved));
    CHOLMOD(free_factor)(&first, &common);
    CHOLMOD(free_factor)(&relaxed, &common);
    CHOLMOD(free_factor)(&moved, &common);
    CHOLMOD(free_sparse)(&a, &common);
}

static bool same_statistics(const cholmod_common *a, const cholmod_common *b)
{
    bool same = a->selected == b->selected && a->current == b->current && a->fl == b->fl &&
                a->lnz == b->lnz && a->anz == b->anz && a->nmethods == b->nmethods;
    for (int i = 0; i < CHOLMOD_MAXMETHODS; i++)
        same &= a->method[i].fl == b->method[i].fl && a->method[i].lnz == b->method[i].lnz &&
                a->method[i].ordering == b->method[i].ordering;
    return same;
}

static void check_left_alone(const char *name, int for_whom, cholmod_sparse *a, index_t *order)
{
    transcript_case("%s", name);
    errors = 0;
    cholmod_factor *theirs = original(for_whom, a, order, NULL, 0, &common);
    const cholmod_common after = common;
    int their_errors = errors;
    for (int round = 0; round < 2; round++) {
        errors = 0;
        common.selected = common.current = 7;
        cholmod_factor *ours = CHOLMOD(analyze_p2)(for_whom, a, order, NULL, 0, &common);
        require(theirs ? ours && same_analysis(ours, theirs) : !ours);
        require(common.status == after.status && errors == their_errors);
        require(!ours || same_statistics(&common, &after));
        CHOLMOD(free_factor)(&ours, &common);
    }
    CHOLMOD(free_factor)(&theirs, &common);
}

static void calls_for_the_original(void)
{
    enum { CHOLESKY = CHOLMOD_ANALYZE_FOR_CHOLESKY };
    cholmod_sparse *a = matrix_of(MESH, 1, 19, 1);
    index_t *order = calloc(a->nrow, sizeof *order);
    require(order);
    for (size_t i = 0; i < a->nrow; i++)
        order[i] = (index_t)i;
    check_left_alone("a given order", CHOLESKY, a, order);
    check_left_alone("for QR", CHOLMOD_ANALYZE_FOR_SPQR, a, NULL);
    common.nmethods = 2;
    check_left_alone("its own methods", CHOLESKY, a, NULL);
    common.nmethods = 0;
    common.supernodal = CHOLMOD_SIMPLICIAL;
    check_left_alone("simplicial", CHOLESKY, a, NULL);
    common.supernodal = CHOLMOD_AUTO;
    check_left_alone("no matrix", CHOLESKY, NULL, NULL);
    a->nrow++;
    check_left_alone("not square", CHOLESKY, a, NULL);
    CHOLMOD(free_sparse)(&a, &common);
    free(order);
}

/* A simplicial factor would accept an indefinite matrix. The tree is wide, and shows how low its
 * factor is only once it is ordered. */
static void factors_near_the_switch(void)
{
    static const struct {
        enum shape shape;
        int side;
    } cases[] = {{PLANE, 70},   {PLANE, 100},       {ROD, 100},
                 {TREE, 20000}, {TRIANGLES, 20000}, {MESH, 9}};
    for (int i = 0; i < COUNT(cases); i++) {
        cholmod_sparse *a = matrix_of(cases[i].shape, 1, cases[i].side, 1);
        check_left_alone("near the switch", CHOLMOD_ANALYZE_FOR_CHOLESKY, a, NULL);
        a->sorted = false; /* so its band cannot be seen at a glance */
        check_left_alone("near the switch, unsorted", CHOLMOD_ANALYZE_FOR_CHOLESKY, a, NULL);
        CHOLMOD(free_sparse)(&a, &common);
    }
}

static bool has_loaded_our_orderings(void)
{
    char line[1024];
    bool found = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps);
    while (fgets(line, sizeof line, maps))
        found |= strstr(line, "accsplit_partitioners") != NULL;
    fclose(maps);
    return found;
}

/* It must come first. */
static void low_factors_are_ordered_only_once(void)
{
    for (int stype = -1; stype <= 1; stype++) {
        cholmod_sparse *a = matrix_of(TREE, 2, 30000, stype);
        check_left_alone("a network", CHOLMOD_ANALYZE_FOR_CHOLESKY, a, NULL);
        CHOLMOD(free_sparse)(&a, &common);
    }
    cholmod_dense *ones = CHOLMOD(ones)(300, 300, CHOLMOD_REAL, &common);
    cholmod_sparse *full = CHOLMOD(dense_to_sparse)(ones, true, &common);
    require(full);
    full->stype = 1;
    check_left_alone("small and full", CHOLMOD_ANALYZE_FOR_CHOLESKY, full, NULL);
    CHOLMOD(free_sparse)(&full, &common);
    CHOLMOD(free_dense)(&ones, &common);
    require(!has_loaded_our_orderings());
}

int main(int argc, char **argv)
{
    Dl_info library;
    require(argc == 2 && dladdr(dlsym(RTLD_DEFAULT, "cholmod_start"), &library));
    original =
        dlsym(dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD), NAME_OF(CHOLMOD(analyze_p2)));
    require(original && CHOLMOD(start)(&common));
    common.error_handler = count_error;
    common.print = 2;
    if (strcmp(argv[1], "taken") == 0) {
        random_patterns(12, true);
        a_graph_that_is_no_mesh();
        near_repeats();
        require(!errors && has_loaded_our_orderings());
    } else if (strcmp(argv[1], "kept") == 0) {
        random_patterns(2, false);
    } else {
        low_factors_are_ordered_only_once();
        calls_for_the_original();
        factors_near_the_switch();
    }
    require(CHOLMOD(finish)(&common) && common.malloc_count == 0);
    return 0;
}
