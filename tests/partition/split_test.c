/* The splits, against a brute-force search that prices every block pair by itself. */
#include "model/pairs.h"
#include "partition/update/scan.h"
#include "partition/update/split.h"
#include "tests/support/support.h"

/* A team beside a weak GPU, and one thread beside a weaker one: for another program's kernels, and
 * for the executor's. */
static accsplit_model *models[2], *tiled[2];

static int fit_models(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        struct simulation costs = weak_gpu_beside_many_cores;
        costs.noise = 0.3; /* so that no curve is smooth or monotonic */
        costs.merges = i >= 2;
        costs.first_call_seconds = costs.merges ? 1e-5 : 0;
        costs.threads = i % 2 ? 1 : costs.threads;
        costs.acc_gflops = i % 2 ? 30 : costs.acc_gflops;
        (costs.merges ? tiled : models)[i % 2] = calibrated_model(&costs, 2, NULL);
    }
    return 0;
}

static int free_models(void **state)
{
    (void)state;
    accsplit_close(models[0]);
    accsplit_close(models[1]);
    accsplit_close(tiled[0]);
    accsplit_close(tiled[1]);
    return 0;
}

static double at(const float *table, double plane, double m, double n)
{
    return n > 0 ? table_value(table, GRID_3D, (struct point){{plane, m, n}}) : 0;
}

static double size(const accsplit_blocks *blocks, int i)
{
    return blocks_before(blocks, i + 1) - blocks_before(blocks, i);
}

static double pairs_by_hand(const accsplit_model *model, const accsplit_update *update, int first,
                            int end)
{
    double m = blocks_total(&update->l);
    double sum[THREADINGS] = {0};
    double widest = 0;
    double tallest = 0;
    for (int j = first; j < end; j++) {
        double before = sum[TEAM];
        for (int i = 0; i < update->l.count; i++) {
            tallest = larger(tallest, size(&update->l, i));
            for (int threading = 0; threading < THREADINGS; threading++)
                sum[threading] +=
                    at(model->pair[threading], update->k, size(&update->l, i), size(&update->u, j));
        }
        widest = larger(widest, sum[TEAM] - before);
    }
    int mean_cols = blocks_total(&update->u) / update->u.count;
    double mean_block = 0;
    for (int i = 0; i < update->l.count; i++)
        mean_block += at(model->pair[TEAM], update->k, size(&update->l, i), mean_cols);
    double pairs = update->l.count * (end - first);
    double mean = sum[TEAM] / pairs;
    double longest =
        larger(widest * at(model->pair[TEAM], update->k, tallest, mean_cols) / mean_block, mean);
    double late = (longest - mean) * (1 - 1.0 / model->threads) / 2;
    double team = model->start[TEAM] + larger(mean * ceil(pairs / model->threads) + late, longest);
    return at(model->size_factor, update->k, m, blocks_total(&update->u)) *
           smaller(model->start[ALONE] + sum[ALONE], model->threads > 1 ? team : INFINITY);
}

static double pair_scatter(const accsplit_model *model, double rows, double cols, int knot)
{
    const float *table = model->kernel[CPU_SCATTER].table;
    return smaller(table_value(table, GRID_2D, (struct point){{1, rows, cols}}),
                   table_value(table, GRID_2D, (struct point){{1, rows, 1 << knot}}));
}

/* In a round trip, each knot of a team's scatter allows for unequal pairs. */
static double scatter_by_hand(const accsplit_model *model, const accsplit_update *update,
                              accsplit_mode mode, double cols)
{
    double m = blocks_total(&update->l);
    double n = blocks_total(&update->u);
    double fineness = clamp(256 * (mode == ACCSPLIT_ROUNDTRIP
                                       ? update->l.count / m
                                       : sqrt(update->l.count * update->u.count / (m * n))),
                            1, 256);
    float knots[TABLE_SIZES];
    for (int i = 0; i < TABLE_SIZES; i++) {
        double equal = at(mode == ACCSPLIT_RESIDENT ? model->shadow_scatter : model->host_scatter,
                          fineness, m, 1 << i);
        double longest =
            pair_scatter(model, blocks_largest(&update->l), blocks_largest(&update->u), i);
        double excess = longest - pair_scatter(model, m / update->l.count, n / update->u.count, i);
        double late =
            equal > model->start[TEAM] ? larger(excess, 0) * (1 - 1.0 / model->threads) / 2 : 0;
        knots[i] =
            (float)(mode == ACCSPLIT_ROUNDTRIP && model->threads > 1 ? larger(equal + late, longest)
                                                                     : equal);
    }
    return cols > 0 ? table_value(knots, (struct grid){{1, 1, TABLE_SIZES}},
                                  (struct point){{1, 1, cols}})
                    : 0;
}

static double finish_by_hand(const accsplit_model *model, const accsplit_update *update,
                             const accsplit_options *options, int blocks)
{
    const struct mode_tables *tables = &model->mode[options->mode];
    int all = update->u.count;
    double m = blocks_total(&update->l);
    double n = blocks_total(&update->u);
    double cols = blocks_run(&update->u, options->end, blocks);
    double acc = at(tables->acc, update->k, m, cols);
    double scatter = scatter_by_hand(model, update, options->mode, cols);
    double host = 0;
    int first = options->end == ACCSPLIT_LEADING ? blocks : 0;
    if (options->mode == ACCSPLIT_ROUNDTRIP)
        host = at(model->team_gemm, update->k, m, n - cols) +
               scatter_by_hand(model, update, options->mode, n - cols);
    else if (blocks < all)
        host = pairs_by_hand(model, update, first, first + all - blocks);
    if (!blocks)
        return options->host_busy_seconds + host;
    acc += options->mode == ACCSPLIT_RESIDENT ? scatter : 0;
    double both = smaller(host, acc);
    host += tables->overlap.launch + both * (tables->overlap.host_stretch - 1);
    acc += both * (tables->overlap.acc_stretch - 1);
    return larger(options->host_busy_seconds + host, options->acc_queued_seconds + acc) +
           (options->mode == ACCSPLIT_ROUNDTRIP ? scatter : 0);
}

static accsplit_options random_options(uint64_t *random, const accsplit_update *update)
{
    double product_bytes = 8.0 * blocks_total(&update->l) * blocks_total(&update->u);
    accsplit_options options = {.mode = random_below(random, 2), .end = random_below(random, 2)};
    if (!random_below(random, 3))
        options.host_busy_seconds = 1e-6 * random_size(random, 1, 10000);
    if (!random_below(random, 3))
        options.acc_queued_seconds = 1e-6 * random_size(random, 1, 10000);
    if (!random_below(random, 4))
        options.buffer_bytes = 1 + (size_t)(product_bytes * random_unit(random));
    if (!random_below(random, 4))
        options.host_only_blocks = random_below(random, update->u.count + 2);
    return options;
}

static bool is_allowed(const accsplit_update *update, const accsplit_options *options, int blocks)
{
    double bytes = 8.0 * blocks_total(&update->l) * blocks_run(&update->u, options->end, blocks);
    return !blocks || (blocks + options->host_only_blocks <= update->u.count &&
                       (!options->buffer_bytes || bytes <= (double)options->buffer_bytes));
}

/* An update under the accelerator's fixed cost is priced from its mean block instead. */
static bool is_tiny(const accsplit_model *model, const accsplit_update *update, accsplit_mode mode)
{
    accsplit_split split;
    assert_ok(accsplit_split_tuned(model, update, &(accsplit_options){.mode = mode}, &split));
    return split.reason == ACCSPLIT_REASON_TOO_SMALL;
}

TEST(the_tuned_split_is_the_best_of_all_that_are_allowed)
{
    uint64_t random = 1;
    int seen[ACCSPLIT_REASON_AS_ASKED] = {0};
    for (int trial = 0; trial < 1500; trial++) {
        const accsplit_model *model = models[trial % 2];
        struct random_update drawn;
        random_update(&random, trial % 3 ? 400 : 12, &drawn);
        const accsplit_update *update = &drawn.update;
        accsplit_options options = random_options(&random, update);
        accsplit_split tuned;
        assert_ok(accsplit_split_tuned(model, update, &options, &tuned));
        assert_true(is_allowed(update, &options, tuned.acc_blocks));
        assert_int_equal(tuned.acc_cols, blocks_run(&update->u, options.end, tuned.acc_blocks));
        seen[tuned.reason]++;
        for (int blocks = 0; blocks <= update->u.count; blocks++) {
            accsplit_split split;
            assert_ok(accsplit_split_at(model, update, &options, blocks, &split));
            bool from_mean = !blocks && is_tiny(model, update, options.mode);
            if (from_mean)
                assert_between(split.cpu_seconds, 1e-9, model->mode[options.mode].overlap.floor);
            else
                assert_near(split.seconds, finish_by_hand(model, update, &options, blocks), 1e-4);
            if (is_allowed(update, &options, blocks))
                assert_between(tuned.seconds, 0, split.seconds * (1 + 1e-6));
            if (blocks == tuned.acc_blocks)
                assert_true(split.seconds == tuned.seconds &&
                            split.cpu_seconds == tuned.cpu_seconds &&
                            split.acc_seconds == tuned.acc_seconds);
        }
    }
    for (int reason = ACCSPLIT_REASON_TOO_SMALL; reason < COUNT(seen); reason++)
        require(seen[reason] >= 20, "too few cases of: %s", accsplit_reason_text(reason));
}

TEST(every_vector_width_gives_the_same_bits)
{
    uint64_t random = 2;
    bool wide = models[0]->wide_vectors;
    for (int trial = 0; trial < 2000; trial++) {
        struct random_update drawn;
        random_update(&random, 300, &drawn);
        accsplit_options options = random_options(&random, &drawn.update);
        accsplit_split splits[2];
        for (int i = 0; i < 2; i++) {
            models[0]->wide_vectors = wide && i;
            assert_ok(accsplit_split_tuned(models[0], &drawn.update, &options, &splits[i]));
        }
        assert_memory_equal(&splits[0], &splits[1], sizeof splits[0]);
    }
}

static const int32_t hundreds[] = {100, 200, 300, 400, 1000};
static const accsplit_update large = {{hundreds, 5, 0}, {hundreds, 5, 0}, 200};

static accsplit_split fixed(const accsplit_update *update, accsplit_options options, double share)
{
    accsplit_split split;
    assert_ok(accsplit_split_fixed(models[0], update, &options, share, &split));
    return split;
}

TEST(the_fixed_split_gives_the_host_more_than_its_share)
{
    const accsplit_options trailing = {.end = ACCSPLIT_TRAILING};
    assert_int_equal(fixed(&large, (accsplit_options){0}, 0).acc_blocks, 5);
    assert_int_equal(fixed(&large, (accsplit_options){0}, 0.01).acc_blocks, 4);
    assert_int_equal(fixed(&large, (accsplit_options){0}, 0.6).acc_blocks, 3);
    assert_int_equal(fixed(&large, (accsplit_options){0}, 1).acc_blocks, 0);
    assert_int_equal(fixed(&large, trailing, 0.25).acc_cols, 700);
    assert_int_equal(fixed(&large, (accsplit_options){.async_seconds = 1}, 0.5).reason,
                     ACCSPLIT_REASON_TOO_SMALL);
    assert_int_equal(fixed(&large, (accsplit_options){.async_seconds = 1}, 0).acc_blocks, 5);
    accsplit_split limited = fixed(&large, (accsplit_options){.buffer_bytes = 2000000}, 0);
    assert_int_equal(limited.acc_cols, 200);
    assert_int_equal(limited.reason, ACCSPLIT_REASON_BUFFER);
}

TEST(a_long_queue_on_either_side_sends_everything_to_the_other)
{
    accsplit_split split;
    assert_ok(accsplit_split_tuned(models[0], &large, &(accsplit_options){.host_busy_seconds = 1e6},
                                   &split));
    assert_int_equal(split.acc_blocks, 5);
    assert_ok(accsplit_split_tuned(models[0], &large,
                                   &(accsplit_options){.acc_queued_seconds = 1e6}, &split));
    assert_int_equal(split.acc_blocks, 0);
    assert_between(split.seconds, 1e-5, 1);
}

TEST(empty_updates_cost_nothing_and_empty_blocks_change_nothing)
{
    accsplit_split split;
    const accsplit_update empty[] = {{.k = 3}, {large.l, large.u, 0}, {large.l, {0}, 3}};
    for (int i = 0; i < COUNT(empty); i++) {
        assert_ok(accsplit_split_tuned(models[0], &empty[i], NULL, &split));
        assert_true(split.seconds == 0 && !split.acc_blocks &&
                    split.reason == ACCSPLIT_REASON_EMPTY);
    }
    const int32_t padded[] = {0, 100, 200, 200, 300, 400, 1000, 1000};
    accsplit_split plain;
    assert_ok(accsplit_split_at(models[1], &large, NULL, 0, &plain));
    assert_ok(accsplit_split_at(models[1], &(accsplit_update){{padded, 8, 0}, {padded, 8, 0}, 200},
                                NULL, 1, &split));
    assert_true(split.acc_blocks == 0 && split.seconds == plain.seconds);
}

TEST(sizes_up_to_int_max_do_not_overflow)
{
    const int32_t ends[] = {1, 70000, INT_MAX / 2, INT_MAX};
    const accsplit_update huge = {{ends, 4, 0}, {ends, 4, 0}, INT_MAX};
    for (int i = 0; i < 8; i++) {
        accsplit_options options = {.mode = i % 2, .end = i / 2 % 2, .buffer_bytes = SIZE_MAX};
        accsplit_split split;
        assert_ok(accsplit_split_tuned(models[i / 4], &huge, &options, &split));
        assert_between(split.seconds, 1e14, 1e20);
        assert_between(split.acc_blocks, 0, 4);
    }
}

TEST(bad_arguments_are_refused_and_leave_an_all_host_split)
{
    const int32_t falling[] = {500, 400, 1000};
    const accsplit_update updates[] = {{large.l, large.u, -1},
                                       {{falling, 3, 0}, large.u, 200},
                                       {large.l, {falling, 3, 0}, 200},
                                       {large.l, {hundreds, -1, 0}, 200},
                                       {{NULL, 2, 0}, large.u, 200}};
    const accsplit_options options[] = {{.mode = 2},
                                        {.host_busy_seconds = -1},
                                        {.acc_queued_seconds = NAN},
                                        {.host_busy_seconds = INFINITY},
                                        {.host_only_blocks = -1}};
    accsplit_split split;
    for (int i = 0; i < COUNT(updates); i++) {
        for (accsplit_mode mode = 0; mode <= ACCSPLIT_ROUNDTRIP; mode++) {
            split.acc_blocks = 1;
            assert_int_equal(accsplit_split_tuned(models[0], &updates[i],
                                                  &(accsplit_options){.mode = mode}, &split),
                             ACCSPLIT_INVALID);
            assert_int_equal(split.acc_blocks, 0);
        }
        assert_int_equal(accsplit_split_fixed(models[0], &updates[i], NULL, 0, &split),
                         ACCSPLIT_INVALID);
        assert_int_equal(accsplit_split_tuned(models[0], &large, &options[i], &split),
                         ACCSPLIT_INVALID);
    }
    assert_int_equal(accsplit_split_fixed(models[0], &large, NULL, 1.5, &split), ACCSPLIT_INVALID);
    assert_int_equal(accsplit_split_at(models[0], &large, NULL, 6, &split), ACCSPLIT_INVALID);
    assert_int_equal(accsplit_split_tuned(NULL, &large, NULL, &split), ACCSPLIT_INVALID);
}

static struct decision superlu(const accsplit_update *update, accsplit_mode mode)
{
    struct decision decision;
    assert_ok(policy_decide(&(struct policy){.kind = POLICY_SUPERLU}, models[0], update,
                            &(accsplit_options){.mode = mode}, &decision, &error));
    return decision;
}

TEST(superlus_rule_keeps_the_first_block_and_does_not_overflow)
{
    const int32_t wide[] = {256, 5000};
    const int32_t narrow[] = {100, 255};
    assert_int_equal(superlu(&large, ACCSPLIT_ROUNDTRIP).split.acc_cols, 900);
    assert_int_equal(superlu(&large, ACCSPLIT_ROUNDTRIP).end, ACCSPLIT_TRAILING);
    assert_int_equal(
        superlu(&(accsplit_update){{wide, 2, 0}, {wide, 2, 0}, 256}, ACCSPLIT_ROUNDTRIP)
            .split.acc_blocks,
        1);
    assert_int_equal(
        superlu(&(accsplit_update){large.l, large.u, 63}, ACCSPLIT_ROUNDTRIP).split.acc_blocks, 0);
    assert_int_equal(
        superlu(&(accsplit_update){{narrow, 2, 0}, {narrow, 2, 0}, 64}, ACCSPLIT_ROUNDTRIP)
            .split.acc_blocks,
        0);
    assert_int_equal(
        superlu(&(accsplit_update){{narrow, 2, 0}, {narrow, 2, 0}, 1}, ACCSPLIT_RESIDENT)
            .split.acc_blocks,
        2);
}

TEST(the_best_threshold_cannot_part_updates_of_one_size)
{
    struct either_side updates[] = {{10, 1, 9}, {50, 5, 1}, {50, 1, 9}, {90, 9, 2}, {70, 3, 4}};
    assert_near(best_threshold(updates, COUNT(updates)), 90, 0);
    assert_true(isinf(best_threshold(&(struct either_side){10, 1, 2}, 1)));
}

/* Where pairs are priced, the scan takes a short cut to the longest pair, so their blocks are
 * equal. */
TEST(the_vector_scan_gives_what_the_rules_give)
{
    uint64_t random = 21;
    for (int i = 0; i < 4000; i++) {
        const accsplit_model *model = (i % 2 ? tiled : models)[i / 2 % 2];
        struct random_update drawn;
        accsplit_update *update = &drawn.update;
        random_update(&random, 256, &drawn);
        accsplit_options options = random_options(&random, update);
        if (prices_pairs(model, options.mode)) {
            update->l = blocks_even(drawn.ends[0], update->l.count, update->l.count * (1 + i % 97));
            update->u = blocks_even(drawn.ends[1], update->u.count, update->u.count * (1 + i % 97));
        }
        struct split_request p = {model,
                                  update,
                                  &options,
                                  blocks_total(&update->l),
                                  blocks_total(&update->u),
                                  1.5F,
                                  0.75F,
                                  {INFINITY, INFINITY, 0}};
        int blocks = random_below(&random, update->u.count + 1);
        accsplit_split fast = {0};
        accsplit_split plain = {0};
        assert_true(scan_splits(&p, blocks, blocks, &fast) &&
                    walk_splits(&p, blocks, blocks, &plain));
        assert_near(fast.acc_seconds, plain.acc_seconds, 1e-4);
        assert_near(fast.cpu_seconds, plain.cpu_seconds, 1e-4);
        assert_near(fast.seconds, plain.seconds, 1e-4);
        assert_ok(accsplit_split_at(model, update, &options, 0, &plain));
        assert_ok(split_alone(model, update, &options, &fast));
        assert_near(fast.cpu_seconds, plain.cpu_seconds, 1e-4);
    }
}

TEST(a_triangular_update_follows_the_team_rule)
{
    const int32_t ends[] = {200, 400, 600, 800};
    accsplit_update update = {{ends, 4, 0}, {ends, 4, 0}, 64};
    accsplit_split split;
    struct team_rule rule = models[0]->team_rule;
    assert_ok(
        accsplit_split_at(models[0], &update, &(accsplit_options){.triangular = 1}, 0, &split));
    assert_int_equal(split.host_threads, models[0]->threads);
    models[0]->team_rule = (struct team_rule){1, 1e9F};
    assert_ok(
        accsplit_split_at(models[0], &update, &(accsplit_options){.triangular = 1}, 0, &split));
    models[0]->team_rule = rule;
    assert_int_equal(split.host_threads, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tuned_split_is_the_best_of_all_that_are_allowed),
        cmocka_unit_test(every_vector_width_gives_the_same_bits),
        cmocka_unit_test(the_fixed_split_gives_the_host_more_than_its_share),
        cmocka_unit_test(a_long_queue_on_either_side_sends_everything_to_the_other),
        cmocka_unit_test(empty_updates_cost_nothing_and_empty_blocks_change_nothing),
        cmocka_unit_test(sizes_up_to_int_max_do_not_overflow),
        cmocka_unit_test(bad_arguments_are_refused_and_leave_an_all_host_split),
        cmocka_unit_test(superlus_rule_keeps_the_first_block_and_does_not_overflow),
        cmocka_unit_test(the_best_threshold_cannot_part_updates_of_one_size),
        cmocka_unit_test(the_vector_scan_gives_what_the_rules_give),
        cmocka_unit_test(a_triangular_update_follows_the_team_rule),
    };
    return cmocka_run_group_tests(tests, fit_models, free_models);
}
