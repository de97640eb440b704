/* What the commands that take a matrix share. */
#include "tools/cli/matrix_plan.h"

#include "partition/plan/derived.h"

#include "model/call.h"

const struct flag flag_device_memory = {
    "device-memory", "GB", "The accelerator's memory (default: what is free on this node's)", 0};
const struct flag flag_factorizations = {"factorizations", "N",
                                         "Expect N factorizations, which share the analysis and "
                                         "start-up (default: one, without start-up)",
                                         0};
const struct flag flag_form = {"form", "cholesky|lu",
                               "The factorization (default: lu for an unsymmetric matrix)", 0};

void input_choose_form(const struct request *request, struct input *input)
{
    input->matrix.is_lu = flag_text(request, &flag_form) ? flag_choice(request, &flag_form)
                                                         : !input->matrix.is_symmetric;
}

int request_factorizations(const struct request *request)
{
    return flag_int(request, &flag_factorizations, 1, INT_MAX, 0);
}

accsplit_status input_order(const struct request *request, const accsplit_model *model,
                            struct input *input, accsplit_error *error)
{
    struct priced_node node = {.model = model, .threads = 1};
    if (model) {
        int threads = request_selection(request).threads;
        node.threads = threads ? threads : max_int(model->threads, 1);
        node.has_device = request_device(request).kind != DEVICE_NONE;
    }
    accsplit_analysis_options options = {.unsymmetric = input->matrix.is_lu,
                                         .factorizations = request_factorizations(request)};
    return matrix_order(&input->matrix, node, &options, error);
}

double request_capacity(const struct request *request)
{
    return 1e9 * flag_number(request, &flag_device_memory, 0, 1e9, NAN);
}

double find_capacity(const struct request *request, const struct loaded *loaded)
{
    if (request_device(request).kind == DEVICE_NONE)
        return 0;
    double asked = request_capacity(request);
    const struct profile *profile = &loaded->chosen.profile;
    return isnan(asked)
               ? advice_capacity_bytes(device_stood_for(profile->device, profile->traits).text)
               : asked;
}

accsplit_plan_options request_plan_options(const struct request *request,
                                           const struct loaded *loaded, double capacity_bytes)
{
    accsplit_plan_options options = {.threads = request_selection(request).threads,
                                     .device_bytes = plan_device_bytes(capacity_bytes),
                                     .factorizations = request_factorizations(request)};
    if (options.threads && options.threads != loaded->model->threads)
        print_notice(
            "the plan is for %d threads, each priced as one of the %d that the profile timed",
            options.threads, loaded->model->threads);
    if (options.factorizations && loaded->model->has_device &&
        !model_has(loaded->model, ACC_CONTEXT))
        print_notice("start-up is not counted, since the profile lacks its cost");
    return options;
}

void warn_of_prices(const char *subject, bool is_timed_whole, const struct confidence *confidence)
{
    double share = confidence_extrapolated_share(confidence);
    if (!is_timed_whole)
        print_notice(
            "%s: whole updates were never timed, only their kernels, so real times may be several "
            "times longer; %s of the time is extrapolated",
            subject, share_in_words(share).text);
    else if (share >= 0.05)
        print_notice("%s: %s of the time is extrapolated beyond what was measured", subject,
                     share_in_words(share).text);
}

void warn_of_diagonal(const struct input *input)
{
    if (input->matrix.missing_diagonal)
        print_notice("%s has %lld zeros on its diagonal, for which a planned LU may find no pivots",
                     input->name, (long long)input->matrix.missing_diagonal);
}

void warn_of_derived(const accsplit_model *model)
{
    struct derived_text derived = derived_prices_of(model);
    if (*derived.text)
        print_notice("%s", derived.text);
}

void warn_of_plan(const struct input *input, const accsplit_model *model, const accsplit_plan *plan)
{
    const char *derived = accsplit_plan_summarize(plan)->derived;
    struct confidence confidence = confidence_of_plan(model, plan);
    if (!input->matrix.is_symmetric && !input->matrix.is_lu)
        print_notice("%s is not %s, so the plan is for the pattern of A + A^T", input->name,
                     input->matrix.is_complex ? "Hermitian" : "symmetric");
    if (input->matrix.is_lu)
        warn_of_diagonal(input);
    if (*derived)
        print_notice("%s", derived);
    warn_of_derived(model);
    if (plan_is_timed_whole(model) && model->correction[ON_HOST].plans == 1)
        print_notice("the profile has timed no whole plans, so predictions may be well too low; "
                     "calibrate again");
    warn_of_prices("the plan", plan_is_timed_whole(model), &confidence);
}

void matrix_in_words(const struct analysis *matrix, char *text, size_t size)
{
    text_format(text, size, "order %lld, %lld entries, %s%s%s", (long long)matrix->order,
                (long long)matrix->entries, matrix->is_symmetric ? "" : "not ",
                matrix->is_complex ? "Hermitian" : "symmetric",
                matrix->has_values ? "" : ", a pattern");
}

void host_in_words(const struct profile *profile, int threads, char *text, size_t size)
{
    text_format(text, size, "%d thread%s of ", threads, threads == 1 ? "" : "s");
    if (*profile->cpu)
        text_append(text, size, "%s", profile->cpu);
    else
        text_append(text, size, "the host in profile '%s'", profile->name);
}

void whole_solve_in_words(const struct whole_solve *whole, char *text, size_t size)
{
    text_format(text, size, "the analysis (%s)", seconds_in_words(whole->analysis_seconds).text);
    if (whole->factorizations > 1)
        text_append(text, size, " and %d factorizations, each with", whole->factorizations);
    else
        text_append(text, size, ", the factorization and");
    text_append(text, size, " a solve (%s)", seconds_in_words(whole->solve_seconds).text);
}
