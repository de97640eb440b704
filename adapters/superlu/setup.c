/* Loads the drop-in's profile, and reads upstream's environment variables. */
#include <ctype.h>
#include <limits.h>

#include "adapters/superlu/state.h"
#include "base/error.h"
#include "base/util.h"
#include "db/choose.h"
#include "formats/say.h"
#include "formats/upstream.h"

struct superlu_state superlu_state = {.async_seconds = -1};

static bool may_warn(void)
{
    return superlu_state.rank == 0 && !superlu_state.warned;
}

static double number_from(const char *name, double most, double otherwise)
{
    const char *text = environment(name);
    double value;
    if (text && text_to_double(text, &value) && value >= 0 && value <= most)
        return value;
    if (text && may_warn() && !superlu_state.loaded)
        say("%s='%s' is ignored; give a number from 0 to %g", name, text, most);
    return otherwise;
}

int_t get_max_buffer_size(void)
{
    const double upstream_default = 256e6;
    const char *name =
        environment("SUPERLU_MAX_BUFFER_SIZE") ? "SUPERLU_MAX_BUFFER_SIZE" : "MAX_BUFFER_SIZE";
    return (int_t)smaller(number_from(name, 1e18, upstream_default),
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

static void read_settings(struct superlu_state *s)
{
    s->fixed_partition = number_from("FIXED_PARTITION", INT_MAX, 0) > 0;
    s->cpu_share = s->fixed_partition ? number_from("CPU_ACC_WORK_PARTITION", 1, 1) : 0;
    s->async_seconds = number_from("ACC_ASYNC_COST", 1e6, -1);
    s->cpu_gbytes_per_second = number_from("CPU_BANDWIDTH", 1e9, -1);
    /* To the library, zero means no limit and the measured cost. */
    s->options = (accsplit_options){
        .buffer_bytes =
            (size_t)larger((double)get_max_buffer_size() * (double)type_bytes(s->type), 1),
        .async_seconds = s->async_seconds < 0 ? 0 : larger(s->async_seconds, 1e-15)};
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
        say("every update stays on the host: %s", why_not);
    else if (*mismatch && may_warn())
        say("profile '%s' is the nearest, but %s",
            accsplit_describe(s->model, ACCSPLIT_FIELD_PROFILE), mismatch);
    s->warned |= s->rank == 0 && (*why_not || *mismatch);
}

void LookUpTableInit(int my_rank)
{
    struct superlu_state *s = &superlu_state;
    s->rank = my_rank;
    s->type = type_asked();
    read_settings(s);
    load_model(s);
    /* The model has the measured cost in it already; a larger one delays the accelerator. */
    if (s->offloads)
        s->options.acc_queued_seconds =
            larger(s->async_seconds - accsplit_async_seconds(s->model), 0);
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
