/* Checks of the BLAS, the threads and the profile. */
#include "evaluate/checkup/checkup.h"

#include <stdarg.h>
#include <strings.h>

#include "base/local_device.h"
#include "base/quota.h"
#include "calibrate/node/fingerprint.h"
#include "db/choose.h"

void checkup_add(struct checkup *checkup, const char *check, enum health health, const char *cure,
                 const char *format, ...)
{
    if (checkup->count == MOST_FINDINGS)
        return;
    struct finding *finding = &checkup->findings[checkup->count++];
    *finding = (struct finding){.check = check, .health = health};
    TEXT_SET(finding->cure, "%s", cure);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->text, sizeof finding->text, format, arguments);
    va_end(arguments);
}

/* The kernels that OpenBLAS and BLIS fall back on, a feature that these do not use, and OpenBLAS's
 * kernels for a CPU that has it. The widest feature comes first. */
#define BEFORE_AVX2 " generic katmai prescott core2 penryn nehalem sandybridge "
static const struct {
    const char *kernels, *feature, *better;
} fallbacks[] = {{BEFORE_AVX2, "avx512f", "SkylakeX"},
                 {BEFORE_AVX2, "avx2", "Haswell"},
                 {" generic armv8 ", "sve", "NeoverseV1"},
                 {" generic armv8 ", "asimddp", "NeoverseN1"}};

static bool has_generic_kernels(struct checkup *checkup, const struct system_blas *blas)
{
    char word[sizeof blas->kernels + 2];
    char cure[MODEL_TEXT];
    TEXT_SET(word, " %s ", blas->kernels);
    for (int i = 0; i < COUNT(fallbacks); i++) {
        if (!strcasestr(fallbacks[i].kernels, word) ||
            !node_cpu_has(node_root(), fallbacks[i].feature))
            continue;
        TEXT_SET(cure,
                 "install a newer BLAS; or, for OpenBLAS, set OPENBLAS_CORETYPE=%s here and for "
                 "the solver",
                 fallbacks[i].better);
        checkup_add(checkup, "blas", HEALTH_PROBLEM, cure,
                    "%s runs generic kernels, which do not use this CPU's %s", blas->name,
                    fallbacks[i].feature);
        return true;
    }
    return false;
}

static void check_blas(struct checkup *checkup, const struct system_blas *blas)
{
    if (!blas->is_known)
        checkup_add(checkup, "blas", HEALTH_PROBLEM,
                    "unless it is another vendor's, install libopenblas-openmp-dev, or build with "
                    "the solver's BLAS through BLA_VENDOR",
                    "%s is not OpenBLAS, BLIS or MKL, and may be the far slower reference BLAS",
                    blas->name);
    else if (!has_generic_kernels(checkup, blas))
        checkup_add(checkup, "blas", HEALTH_OK, "", "%s", blas->name);
    if (blas->uses_pthreads)
        checkup_add(checkup, "blas_threading", HEALTH_PROBLEM,
                    "use OpenBLAS's OpenMP build (libopenblas-openmp-dev) here and in the solver",
                    "the BLAS has pthreads of its own, which compete with OpenMP's for the cores");
}

static void check_threads(struct checkup *checkup, const struct placement *place, int ranks)
{
    int cores = cores_count(&place->cores);
    int busy =
        ranks * (place->threads + (place->device ? placement_workers(place->device->name) : 0));
    double quota = quota_cpus(node_root());
    if (place->threads > cores)
        checkup_add(checkup, "threads", HEALTH_PROBLEM,
                    "lower --threads or OMP_NUM_THREADS, or ask for more cores (srun "
                    "--cpus-per-task, mpirun --map-by slot:PE=N)",
                    "%d threads share the %d CPU%s that this process may use", place->threads,
                    cores, cores == 1 ? "" : "s");
    else if (place->cores.is_crowded)
        checkup_add(checkup, "threads", HEALTH_PROBLEM, "start no more ranks than CPUs",
                    "the threads of several ranks are bound to the same CPUs");
    else
        checkup_add(checkup, "threads", HEALTH_OK, "", "%d on %d CPU%s", place->threads, cores,
                    cores == 1 ? "" : "s");
    if (busy > quota)
        checkup_add(checkup, "quota", HEALTH_PROBLEM,
                    "lower --threads or OMP_NUM_THREADS, or raise the container's CPU limit",
                    "the control group allows %g CPUs' worth of time, so %d busy thread%s will be "
                    "stalled",
                    quota, busy, busy == 1 ? "" : "s");
}

void checkup_host(struct checkup *checkup, const struct placement *place, int ranks)
{
    check_blas(checkup, &place->blas);
    check_threads(checkup, place, ranks);
}

/* The GPU and its link show only once it is open, so only here can they be held against a profile.
 */
static void add_device_changes(const struct placement *place, const struct profile *then,
                               char change[MODEL_TEXT])
{
    struct profile now = {0};
    fingerprint_take(&now, &place->node, place->device);
    const char *const fields[][3] = {{"gpu", then->gpu, now.gpu}, {"link", then->link, now.link}};
    const bool differs[] = {gpu_models_differ(now.gpu, then->gpu),
                            strcmp(then->link, now.link) != 0};
    for (int i = 0; i < COUNT(fields); i++)
        if (*fields[i][1] && *fields[i][2] && differs[i])
            text_append(change, MODEL_TEXT, "%s%s was '%s' and is now '%s'",
                        *change ? ", and " : "", fields[i][0], fields[i][1], fields[i][2]);
}

static void check_chosen(struct checkup *checkup, const struct placement *place,
                         const struct chosen *chosen)
{
    const struct profile *profile = &chosen->profile;
    char change[MODEL_TEXT];
    fingerprint_is_stale(profile, &place->node, change);
    add_device_changes(place, profile, change);
    int before = checkup->count;
    if (*change)
        checkup_add(checkup, "profile", HEALTH_PROBLEM, "run 'accsplit calibrate' again",
                    "'%s' is stale: %s", profile->name, change);
    if (*chosen->mismatch)
        checkup_add(checkup, "profile", HEALTH_PROBLEM,
                    "calibrate with the job's threads and device; --threads takes a list",
                    "'%s' is the nearest, but %s", profile->name, chosen->mismatch);
    if (profile->unspent_seconds > 0)
        checkup_add(checkup, "profile", HEALTH_NOTE, "run 'accsplit calibrate --resume'",
                    "the calibration of '%s' was interrupted with %.1f s left", profile->name,
                    profile->unspent_seconds);
    if (profile_is_provisional(profile))
        checkup_add(checkup, "profile", HEALTH_NOTE, "run 'accsplit calibrate' on the idle node",
                    "'%s' is provisional: 'accsplit run' measured it in a few seconds",
                    profile->name);
    if (strcmp(profile->device, IMPORTED) == 0)
        checkup_add(checkup, "profile", HEALTH_NOTE, "'accsplit validate' tests it on this node",
                    "'%s' was imported, so it may describe another machine", profile->name);
    if (checkup->count == before)
        checkup_add(checkup, "profile", HEALTH_OK, "", "'%s' in %s fits this node", profile->name,
                    chosen->db.path);
}

void checkup_profile(struct checkup *checkup, const struct placement *place,
                     const accsplit_selection *selection)
{
    struct chosen chosen;
    accsplit_error error = {0};
    if (!profile_choose(selection, &place->node, &chosen, &error)) {
        accsplit_close(chosen_model(&chosen, selection->type));
        if (!db_close(&chosen.db, &error))
            check_chosen(checkup, place, &chosen);
    }
    if (error.status) /* its message has the cure */
        checkup_add(checkup, "profile",
                    error.status == ACCSPLIT_NO_PROFILE ? HEALTH_NOTE : HEALTH_PROBLEM, "", "%s",
                    error.message);
}
