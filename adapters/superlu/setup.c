/* Loads the drop-in's profile. */
#include <ctype.h>
#include <limits.h>

#include "adapters/superlu/state.h"
#include "base/error.h"
#include "base/util.h"
#include "db/choose.h"
#include "formats/message.h"
#include "formats/upstream.h"

struct superlu_state superlu_state = {.settings.async_seconds = -1};

static bool may_warn(void)
{
    return superlu_state.rank == 0 && !superlu_state.warned;
}

int_t get_max_buffer_size(void)
{
    return (int_t)smaller(superlu_buffer_words(may_warn() && !superlu_state.loaded),
                          sizeof(int_t) > sizeof(int) ? 1e18 : INT_MAX);
}

static char type_asked(void)
{
    const char *text = environment("ACCSPLIT_TYPE");
    if (superlu_state.type_set)
        return superlu_state.type_set;
    if (!text)
        return 'd';
    return (char)(text[1] ? '?' : tolower((unsigned char)*text));
}

/* What the tables leave out comes from the profile, if there is one. */
static accsplit_status add_profile(const accsplit_selection *selection, struct samples *samples,
                                   accsplit_error *error)
{
    struct node node;
    struct chosen chosen;
    struct samples base = {0};
    node_identify(node_root(), &node);
    if (profile_choose(selection, &node, &chosen, NULL))
        return ACCSPLIT_OK;
    profile_read_samples(&chosen.db, chosen.profile.id, &base);
    accsplit_status status = db_close(&chosen.db, error);
    /* Upstream's host table is for all threads as one, which the profile's threads would multiply.
     */
    size_t kept = 0;
    for (size_t i = 0; i < base.count; i++)
        if (!environment("CPU_DGEMM_PERF_TABLE") || kernel_is_on_device(base.items[i].kernel))
            base.items[kept++] = base.items[i];
    base.count = kept;
    if (!status)
        status = samples_inherit(samples, &base, error);
    samples_free(&base);
    return status;
}

static accsplit_status open_tables(const accsplit_selection *selection, accsplit_model **model,
                                   accsplit_error *error)
{
    struct samples samples = {0};
    *model = NULL;
    accsplit_status status = upstream_read(selection->type, &samples, error);
    if (!status)
        status = add_profile(selection, &samples, error);
    if (!status)
        status = model_fit(&samples, selection->type, false, model, error);
    samples_free(&samples);
    TRY(status);
    TEXT_SET((*model)->text[ACCSPLIT_FIELD_PROFILE], "upstream's tables");
    TEXT_SET((*model)->text[ACCSPLIT_FIELD_FILE], "the environment");
    if (!(*model)->has_device)
        TEXT_SET((*model)->text[ACCSPLIT_FIELD_NO_DEVICE], "ACC_DGEMM_PERF_TABLE is not set");
    return ACCSPLIT_OK;
}

static void load_model(struct superlu_state *s)
{
    accsplit_error error = {0};
    accsplit_close(s->model);
    accsplit_selection selection = {.type = s->type};
    if (!(upstream_is_set() ? open_tables : accsplit_open)(&selection, &s->model, &error))
        accsplit_can_split(s->model, ACCSPLIT_RESIDENT, &error);
    const char *why_not =
        error.status ? error.message : accsplit_describe(s->model, ACCSPLIT_FIELD_NO_DEVICE);
    const char *mismatch = accsplit_describe(s->model, ACCSPLIT_FIELD_MISMATCH);
    s->offloads = !*why_not;
    if (*why_not && may_warn())
        print_notice("every update stays on the host: %s", why_not);
    else if (*mismatch && may_warn())
        print_notice("profile '%s' is the nearest, but %s",
                     accsplit_describe(s->model, ACCSPLIT_FIELD_PROFILE), mismatch);
    s->warned |= s->rank == 0 && (*why_not || *mismatch);
}

void LookUpTableInit(int my_rank)
{
    struct superlu_state *s = &superlu_state;
    s->rank = my_rank;
    s->type = type_asked();
    s->settings = superlu_settings_read(s->type, may_warn() && !s->loaded);
    load_model(s);
    /* The model has the measured cost in it already; a larger one delays the accelerator. */
    if (s->offloads)
        s->settings.options.acc_queued_seconds =
            larger(s->settings.async_seconds - accsplit_async_seconds(s->model), 0);
    s->loaded = true;
}

int accsplit_superlu_set_type(char type)
{
    if (!type_is_valid(type))
        return 1;
    superlu_state.type_set = type;
    if (superlu_state.loaded && superlu_state.type != type)
        LookUpTableInit(superlu_state.rank);
    return 0;
}

__attribute__((destructor)) static void unload(void)
{
    accsplit_close(superlu_state.model);
    superlu_state.model = NULL;
    superlu_state.offloads = false;
}
