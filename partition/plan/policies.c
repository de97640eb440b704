/* Starts the search that each public policy asks for. */
#include "base/error.h"
#include "partition/plan/search.h"
#include "partition/rivals/rivals.h"

/* Returns why the best plan is all host, should it be. */
static const char *search_best(struct recipe_search *search)
{
    const struct plan_prices *prices = &search->priced->prices;
    double host_only = search->best_seconds;
    if (host_only < 2 * prices->wait_seconds + price_diagonal(prices, ON_DEVICE, 1))
        return "the whole factorization is quicker than a round trip to the accelerator";
    search_shared(search);
    if (search->fastest_on_device < host_only)
        return "the accelerator would save less than its start-up takes";
    return search->fastest_on_device == INFINITY && search->priced->device_bytes != SIZE_MAX
               ? "nothing that fits the accelerator's memory would finish sooner there"
               : "no share for the accelerator finishes sooner than the host alone";
}

static void search_policy(struct recipe_search *search, const accsplit_plan_options *options,
                          accsplit_plan_summary *summary)
{
    const struct priced_tree *priced = search->priced;
    accsplit_plan_policy policy = options->policy;
    bool has_device = priced->prices.has_device;
    summary->why_host = "this policy gives the accelerator nothing that fits there";
    if (policy == ACCSPLIT_PLAN_CHOLMOD) {
        search_like_cholmod(search);
    } else if (policy == ACCSPLIT_PLAN_BEST || policy == ACCSPLIT_PLAN_CPU || !has_device) {
        search_from(search, first_recipe(priced, PLACE_HOST, PLACE_HOST));
        summary->host_only_seconds = search->best_seconds;
        summary->why_host = policy == ACCSPLIT_PLAN_BEST && has_device
                                ? search_best(search)
                                : "the host alone was asked for";
    } else if (policy == ACCSPLIT_PLAN_ACC) {
        search_from(search, first_recipe(priced, PLACE_DEVICE, PLACE_DEVICE));
    } else if (policy == ACCSPLIT_PLAN_SSIDS) {
        search_like_ssids(search);
    } else {
        search_given(search, options->sides);
    }
    if (!has_device)
        summary->why_host = "the profile has no accelerator";
    if (search->best->ring_bytes)
        summary->why_host = "";
    summary->seconds = search->predicted_seconds;
}

accsplit_status search_schedules(accsplit_plan *plan, const struct priced_tree *priced,
                                 const accsplit_plan_options *options, accsplit_error *error)
{
    struct recipe_search search = {.priced = priced,
                                   .factorizations = options->factorizations,
                                   .best = &plan->schedule,
                                   .best_seconds = INFINITY,
                                   .fastest_on_device = INFINITY};
    search.out_of_memory = !draft_open(&search.draft, priced);
    if (!search.out_of_memory)
        search_policy(&search, options, &plan->summary);
    draft_close(&search.draft);
    return search.out_of_memory ? FAIL_NO_MEMORY(error) : ACCSPLIT_OK;
}
