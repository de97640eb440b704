/* The functions that stand in front of UMFPACK's.
 *
 * A Symbolic or Numeric of ours is the address of a slot here. So one comparison tells it from
 * UMFPACK's own, which are passed on unread. */

#include "adapters/run/front.h"
#include "adapters/umfpack/screen.h"
#include "base/library_path.h"

enum object_kind { SYMBOLIC = 1, NUMERIC };

/* One of di, dl, zi and zl. */
struct umf_variant {
    char type;
    int index_bytes;
};

static struct slot {
    _Atomic(const struct umf_variant *) variant; /* NULL while it is free */
    enum object_kind kind;
    void *object;
} slots[4096];

/* Why this thread's last analysis was left to UMFPACK, which the factorizations then are too. */
static _Thread_local const char *why_left;

static const struct umfpack_calls *module(void)
{
    static struct module_table table = {.name = "accsplit_umfpack_calls"};
    return front_module(ADAPTER_UMFPACK, &table);
}

/* ---- Slots ---- */

static struct slot *take_slot(const struct umf_variant *variant, enum object_kind kind)
{
    for (struct slot *slot = slots; slot < slots + sizeof slots / sizeof *slots; slot++) {
        const struct umf_variant *none = NULL;
        if (atomic_compare_exchange_strong(&slot->variant, &none, variant)) {
            slot->kind = kind;
            slot->object = NULL;
            return slot;
        }
    }
    return NULL;
}

/* Gives the program an object; or without one, gives the slot back. */
static bool fill_slot(struct slot *slot, void *object, void **handle)
{
    if (object) {
        slot->object = object;
        *handle = slot;
    } else if (slot) {
        slot->variant = NULL;
    }
    return object;
}

static bool is_slot(const void *handle)
{
    return (uintptr_t)handle - (uintptr_t)slots < sizeof slots;
}

static void *object_of(const struct umf_variant *variant, enum object_kind kind, const void *handle)
{
    const struct slot *slot = handle;
    return is_slot(slot) && slot->variant == variant && slot->kind == kind ? slot->object : NULL;
}

/* Puts UMFPACK's own object in the place of one of ours. A wrong one becomes NULL, which the
 * original then refuses in its own words, as does one that it could not make. */
static int unwrap(const struct umf_variant *variant, enum object_kind kind, void **handle)
{
    if (!is_slot(*handle))
        return UMF_OK;
    void *object = object_of(variant, kind, *handle);
    *handle = NULL;
    return !object            ? UMF_OK
           : kind == SYMBOLIC ? FRONT_GUARDED(module()->original_symbolic(object, handle))
                              : FRONT_GUARDED(module()->original_numeric(object, handle));
}

static int final_status(int unwrapping, int original, double *info)
{
    if (unwrapping && info)
        info[INFO_STATUS] = unwrapping;
    return unwrapping ? unwrapping : original;
}

/* ---- The calls that may be ours ---- */

/* UMFPACK's symbolic calls its qsymbolic. Whoever called the former has been judged already, or has
 * found it with dlsym and must get UMFPACK's own object. */
static bool is_inner_call(const void *original, const void *caller)
{
    return library_path_at(original) == library_path_at(caller);
}

static bool take_symbolic(const struct umf_variant *variant, const void *original,
                          const void *caller, accsplit_matrix a, int64_t columns,
                          const void *ordering, void **symbolic, const double *control,
                          double *info)
{
    const struct run_settings *settings = run_settings(ADAPTER_UMFPACK);
    if (!settings || !symbolic)
        return false;
    struct pattern_counts counts;
    const char *why = a.order != columns ? "the matrix was not square"
                      : ordering
                          ? "the program chose its own ordering or strategy"
                          : screen_matrix(variant->type, &a, control, settings->force > 0, &counts);
    if (!why && is_inner_call(original, caller))
        return false;
    struct slot *slot = !why && module() ? take_slot(variant, SYMBOLIC) : NULL;
    struct umf_symbolic *ours = slot ? FRONT_GUARDED(module()->analyse(original, variant->type, &a,
                                                                       counts, control, info, &why))
                                     : NULL;
    why_left = why;
    return fill_slot(slot, ours, symbolic);
}

/* If the original is to be called, it leaves the Symbolic to call it with. */
static bool take_numeric(const struct umf_variant *variant, accsplit_matrix a, void **symbolic,
                         void **numeric, const double *control, double *info, int *status)
{
    struct umf_symbolic *analysed = object_of(variant, SYMBOLIC, *symbolic);
    if (!analysed) {
        *symbolic = is_slot(*symbolic) ? NULL : *symbolic;
        if (run_settings(ADAPTER_UMFPACK))
            umf_count_left(why_left);
        return false;
    }
    struct slot *slot = numeric ? take_slot(variant, NUMERIC) : NULL;
    struct umf_numeric *ours = NULL;
    *status =
        FRONT_GUARDED(module()->factor(analysed, &a, slot ? &ours : NULL, numeric, control, info));
    fill_slot(slot, ours, numeric);
    return true;
}

static bool take_solve(const struct umf_variant *variant, struct umf_system system, void *numeric,
                       const double *control, double *info)
{
    struct umf_numeric *ours = object_of(variant, NUMERIC, numeric);
    return ours && FRONT_GUARDED(module()->solve(ours, &system, control, info));
}

static bool take_determinant(const struct umf_variant *variant, double *real, double *imaginary,
                             double *exponent, void *numeric, double *info)
{
    struct umf_numeric *ours = object_of(variant, NUMERIC, numeric);
    if (!ours || !real || !FRONT_GUARDED(module()->determinant(ours, real, imaginary, exponent)))
        return false;
    if (info)
        info[INFO_STATUS] = UMF_OK;
    return true;
}

static bool take_free(enum object_kind kind, void **handle)
{
    if (!handle || !is_slot(*handle))
        return false;
    struct slot *slot = *handle;
    *handle = NULL;
    if (slot->variant && slot->kind == kind) {
        FRONT_GUARDED(kind == SYMBOLIC ? module()->free_symbolic(slot->object)
                                       : module()->free_numeric(slot->object));
        slot->variant = NULL;
    }
    return true;
}

/* At such a level a report looks at nothing. Octave asks for one of each object. */
static bool is_silent_report(const void *handle, const double *control)
{
    return is_slot(handle) && umf_setting(control, CONTROL_PRINT_LEVEL) < 3;
}

#define VARIANT di
#define INDEX int32_t
#include "adapters/umfpack/variant_entries.h"
#define VARIANT dl
#define INDEX int64_t
#include "adapters/umfpack/variant_entries.h"
#define IS_COMPLEX
#define VARIANT zi
#define INDEX int32_t
#include "adapters/umfpack/variant_entries.h"
#define VARIANT zl
#define INDEX int64_t
#include "adapters/umfpack/variant_entries.h"
