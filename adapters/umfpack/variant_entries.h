/* Every function of UMFPACK that takes a Symbolic or a Numeric, and those that may make ours.
 * entry.c includes this once for each VARIANT, with its INDEX type and perhaps IS_COMPLEX. */

#ifndef ENTRY
#define JOINED(variant, job) umfpack_##variant##_##job
#define EXPANDED(macro, ...) macro(__VA_ARGS__)
#define NAME(job) EXPANDED(JOINED, VARIANT, job)
#define THIS (&NAME(variant))
#define QUOTED(name) #name

#define DEFINE(result, function, ...)                                                              \
    ACCSPLIT_API result function(__VA_ARGS__);                                                     \
    FRONT_EXPORT(function)                                                                         \
    static struct hidden EXPANDED(HIDDEN, function) = {.name = QUOTED(function)};                  \
    result function(__VA_ARGS__)
#define HIDDEN(function) hidden_##function
#define ENTRY(result, job, ...) DEFINE(result, NAME(job), __VA_ARGS__)
#define HIDDEN_OF(function) HIDDEN(function)
#define ORIGINAL(job) ((__typeof__(NAME(job)) *)run_next(&HIDDEN_OF(NAME(job)), RUN_CALLER))

/* Returns the original's answer for UMFPACK's own object. */
#define PASS_ON(job, kind, handle, info, ...)                                                      \
    int status = unwrap(THIS, kind, &(handle));                                                    \
    return final_status(status, ORIGINAL(job)(__VA_ARGS__), info)

#define MATRIX(size)                                                                               \
    ((accsplit_matrix){.order = (size),                                                            \
                       .index_bytes = sizeof(INDEX),                                               \
                       .starts = starts,                                                           \
                       .rows = rows,                                                               \
                       .values = a,                                                                \
                       .imaginary = IMAGINARY(a)})
#define SYSTEM ((struct umf_system){system, MATRIX(0), {x, IMAGINARY(x)}, {b, IMAGINARY(b)}})
#endif

/* An array of numbers: as parameters, as arguments, and its imaginary part. */
#ifdef IS_COMPLEX
#define NUMBERS(qualifier, name) qualifier double *name, qualifier double *name##_imaginary
#define PARTS(name) name, name##_imaginary
#define IMAGINARY(name) name##_imaginary
static const struct umf_variant NAME(variant) = {'z', sizeof(INDEX)};
#else
#define NUMBERS(qualifier, name) qualifier double *name
#define PARTS(name) name
#define IMAGINARY(name) NULL
static const struct umf_variant NAME(variant) = {'d', sizeof(INDEX)};
#endif

ENTRY(int, symbolic, INDEX m, INDEX n, const INDEX *starts, const INDEX *rows, NUMBERS(const, a),
      void **symbolic, const double *control, double *info)
{
    if (take_symbolic(THIS, ORIGINAL(symbolic), RUN_CALLER, MATRIX(m), n, NULL, symbolic, control,
                      info))
        return UMF_OK;
    return ORIGINAL(symbolic)(m, n, starts, rows, PARTS(a), symbolic, control, info);
}

ENTRY(int, qsymbolic, INDEX m, INDEX n, const INDEX *starts, const INDEX *rows, NUMBERS(const, a),
      const INDEX *ordering, void **symbolic, const double *control, double *info)
{
    if (take_symbolic(THIS, ORIGINAL(qsymbolic), RUN_CALLER, MATRIX(m), n, ordering, symbolic,
                      control, info))
        return UMF_OK;
    return ORIGINAL(qsymbolic)(m, n, starts, rows, PARTS(a), ordering, symbolic, control, info);
}

ENTRY(int, numeric, const INDEX *starts, const INDEX *rows, NUMBERS(const, a), void *symbolic,
      void **numeric, const double *control, double *info)
{
    int status;
    if (take_numeric(THIS, MATRIX(0), &symbolic, numeric, control, info, &status))
        return status;
    return ORIGINAL(numeric)(starts, rows, PARTS(a), symbolic, numeric, control, info);
}

ENTRY(int, solve, int system, const INDEX *starts, const INDEX *rows, NUMBERS(const, a),
      NUMBERS(, x), NUMBERS(const, b), void *numeric, const double *control, double *info)
{
    if (take_solve(THIS, SYSTEM, numeric, control, info))
        return UMF_OK;
    PASS_ON(solve, NUMERIC, numeric, info, system, starts, rows, PARTS(a), PARTS(x), PARTS(b),
            numeric, control, info);
}

ENTRY(int, wsolve, int system, const INDEX *starts, const INDEX *rows, NUMBERS(const, a),
      NUMBERS(, x), NUMBERS(const, b), void *numeric, const double *control, double *info,
      INDEX *integers, double *reals)
{
    if (integers && reals && take_solve(THIS, SYSTEM, numeric, control, info))
        return UMF_OK;
    PASS_ON(wsolve, NUMERIC, numeric, info, system, starts, rows, PARTS(a), PARTS(x), PARTS(b),
            numeric, control, info, integers, reals);
}

ENTRY(int, get_determinant, NUMBERS(, mantissa), double *exponent, void *numeric, double *info)
{
    if (take_determinant(THIS, mantissa, IMAGINARY(mantissa), exponent, numeric, info))
        return UMF_OK;
    PASS_ON(get_determinant, NUMERIC, numeric, info, PARTS(mantissa), exponent, numeric, info);
}

ENTRY(void, free_symbolic, void **symbolic)
{
    if (!take_free(SYMBOLIC, symbolic))
        ORIGINAL(free_symbolic)(symbolic);
}

ENTRY(void, free_numeric, void **numeric)
{
    if (!take_free(NUMERIC, numeric))
        ORIGINAL(free_numeric)(numeric);
}

ENTRY(int, report_symbolic, void *symbolic, const double *control)
{
    if (is_silent_report(symbolic, control))
        return UMF_OK;
    PASS_ON(report_symbolic, SYMBOLIC, symbolic, NULL, symbolic, control);
}

ENTRY(int, report_numeric, void *numeric, const double *control)
{
    if (is_silent_report(numeric, control))
        return UMF_OK;
    PASS_ON(report_numeric, NUMERIC, numeric, NULL, numeric, control);
}

/* ---- Those that need UMFPACK's own objects ---- */

ENTRY(int, scale, NUMBERS(, x), NUMBERS(const, b), void *numeric)
{
    PASS_ON(scale, NUMERIC, numeric, NULL, PARTS(x), PARTS(b), numeric);
}

ENTRY(int, get_lunz, INDEX *in_l, INDEX *in_u, INDEX *m, INDEX *n, INDEX *diagonal, void *numeric)
{
    PASS_ON(get_lunz, NUMERIC, numeric, NULL, in_l, in_u, m, n, diagonal, numeric);
}

ENTRY(int, get_numeric, INDEX *l_starts, INDEX *l_columns, NUMBERS(, l), INDEX *u_starts,
      INDEX *u_rows, NUMBERS(, u), INDEX *p, INDEX *q, NUMBERS(, diagonal), INDEX *multiplies,
      double *scales, void *numeric)
{
    PASS_ON(get_numeric, NUMERIC, numeric, NULL, l_starts, l_columns, PARTS(l), u_starts, u_rows,
            PARTS(u), p, q, PARTS(diagonal), multiplies, scales, numeric);
}

/* Version 6 has one more array before the Symbolic than version 5, whose callers leave `last` as
 * whatever is on their stack. */
ENTRY(int, get_symbolic, INDEX *m, INDEX *n, INDEX *singletons, INDEX *entries, INDEX *fronts,
      INDEX *chains, INDEX *p, INDEX *q, INDEX *pivots, INDEX *parents, INDEX *first_rows,
      INDEX *leftmost, INDEX *chain_starts, INDEX *most_rows, INDEX *most_columns,
      void *last_but_one, void *last)
{
    void *ends[] = {last_but_one, last};
    PASS_ON(get_symbolic, SYMBOLIC, ends[!is_slot(last_but_one) && is_slot(last)], NULL, m, n,
            singletons, entries, fronts, chains, p, q, pivots, parents, first_rows, leftmost,
            chain_starts, most_rows, most_columns, ends[0], ends[1]);
}

ENTRY(int, save_symbolic, void *symbolic, char *path)
{
    PASS_ON(save_symbolic, SYMBOLIC, symbolic, NULL, symbolic, path);
}

ENTRY(int, save_numeric, void *numeric, char *path)
{
    PASS_ON(save_numeric, NUMERIC, numeric, NULL, numeric, path);
}

ENTRY(int, copy_symbolic, void **copy, void *symbolic)
{
    PASS_ON(copy_symbolic, SYMBOLIC, symbolic, NULL, copy, symbolic);
}

ENTRY(int, copy_numeric, void **copy, void *numeric)
{
    PASS_ON(copy_numeric, NUMERIC, numeric, NULL, copy, numeric);
}

ENTRY(int, serialize_symbolic_size, int64_t *bytes, void *symbolic)
{
    PASS_ON(serialize_symbolic_size, SYMBOLIC, symbolic, NULL, bytes, symbolic);
}

ENTRY(int, serialize_numeric_size, int64_t *bytes, void *numeric)
{
    PASS_ON(serialize_numeric_size, NUMERIC, numeric, NULL, bytes, numeric);
}

ENTRY(int, serialize_symbolic, int8_t *blob, int64_t bytes, void *symbolic)
{
    PASS_ON(serialize_symbolic, SYMBOLIC, symbolic, NULL, blob, bytes, symbolic);
}

ENTRY(int, serialize_numeric, int8_t *blob, int64_t bytes, void *numeric)
{
    PASS_ON(serialize_numeric, NUMERIC, numeric, NULL, blob, bytes, numeric);
}

#undef NUMBERS
#undef PARTS
#undef IMAGINARY
#undef VARIANT
#undef INDEX
