/* The planner, scored by an event simulator on simulated nodes. */
#include "partition/plan/plan.h"
#include "tests/support/plan_simulator.h"
#include "tests/support/structures.h"
#include "tests/support/support.h"

static accsplit_model *models[PLAN_MACHINES];
static struct structure grids[3];

static int set_up(void **state)
{
    (void)state;
    for (int i = 0; i < PLAN_MACHINES; i++)
        models[i] = plan_machine_model(&plan_machines[i], true);
    grids[0] = grid_structure(24, 24, 24, 24);
    grids[1] = grid_structure(48, 48, 48, 24);
    grids[2] = grid_structure(400, 400, 1, 16);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (int i = 0; i < PLAN_MACHINES; i++)
        accsplit_close(models[i]);
    for (int i = 0; i < COUNT(grids); i++)
        structure_free(&grids[i]);
    return 0;
}

static struct simulated_plan simulated(int machine, const struct structure *structure,
                                       accsplit_plan_policy policy)
{
    return plan_and_simulate(&plan_machines[machine], models[machine], &structure->arrays,
                             (accsplit_plan_options){.policy = policy});
}

TEST(no_other_policy_is_faster_and_the_prediction_holds)
{
    for (int i = 0; i < PLAN_MACHINES * COUNT(grids); i++) {
        int machine = i % PLAN_MACHINES;
        struct simulated_plan best =
            simulated(machine, &grids[i / PLAN_MACHINES], ACCSPLIT_PLAN_BEST);
        double rival = INFINITY;
        for (accsplit_plan_policy policy = ACCSPLIT_PLAN_CPU; policy <= ACCSPLIT_PLAN_SSIDS;
             policy++)
            rival = smaller(rival, simulated(machine, &grids[i / PLAN_MACHINES], policy).seconds);
        print_message("%s, grid %d: %.3f of the best rival, predicted %.3f\n",
                      plan_machines[machine].name, i / PLAN_MACHINES, best.seconds / rival,
                      best.predicted.seconds / best.seconds);
        assert_between(best.seconds, best.predicted.bound_seconds, 1.03 * rival);
        assert_near(best.predicted.seconds, best.seconds, 0.15);
    }
}

TEST(small_trees_are_near_the_best_choice_of_sides)
{
    uint64_t random = 8;
    for (int i = 0; i < 16; i++) {
        int machine = i % PLAN_MACHINES;
        struct structure tree = random_structure(&random, 3 + i % 5, 2000);
        assert_between(
            simulated(machine, &tree, ACCSPLIT_PLAN_BEST).seconds, 0,
            1.05 * simulate_best_sides(&plan_machines[machine], models[machine], &tree.arrays));
        structure_free(&tree);
    }
}

TEST(a_quarter_of_the_memory_is_kept_to_and_keeps_half_of_the_saving)
{
    double host = simulated(LIKE_H200, &grids[1], ACCSPLIT_PLAN_CPU).seconds;
    struct simulated_plan all = simulated(LIKE_H200, &grids[1], ACCSPLIT_PLAN_BEST);
    struct simulated_plan quarter = simulated(LITTLE_MEMORY, &grids[1], ACCSPLIT_PLAN_BEST);
    assert_between(all.seconds, 0, host / 2);
    assert_between(quarter.predicted.device[0].peak_bytes, 1, all.predicted.factor_bytes / 4);
    assert_between(host - quarter.seconds, (host - all.seconds) / 2, host);

    /* A few wide supernodes, whose best panels without the host's help are too wide with it. */
    struct structure dense = grid_structure(4, 4, 4, 2);
    structure_widen(&dense, 71);
    host = simulated(LIKE_H200, &dense, ACCSPLIT_PLAN_CPU).seconds;
    all = simulated(LIKE_H200, &dense, ACCSPLIT_PLAN_BEST);
    quarter = simulated(LITTLE_MEMORY, &dense, ACCSPLIT_PLAN_BEST);
    assert_between((host - quarter.seconds) / (host - all.seconds), 0.3, 1);
    structure_free(&dense);
}

static accsplit_plan_summary predicted(const accsplit_model *model,
                                       const struct structure *structure,
                                       accsplit_plan_options options)
{
    accsplit_plan *plan;
    assert_ok(accsplit_plan_make(model, &structure->arrays, &options, &plan, &error));
    accsplit_plan_summary summary = *accsplit_plan_summarize(plan);
    accsplit_plan_free(plan);
    return summary;
}

TEST(a_gpu_is_sent_little_and_every_call_to_it_takes_time)
{
    accsplit_plan_summary best =
        predicted(models[LIKE_H200], &grids[1], (accsplit_plan_options){0});
    const accsplit_plan_device *gpu = best.device;
    assert_between(best.seconds, best.bound_seconds, best.host_only_seconds / 4);
    assert_between(gpu->sent_bytes + gpu->received_bytes, 1, 1.25 * best.factor_bytes);
    assert_between(gpu->calls, 1, 2000);
    accsplit_model *slow = plan_machine_model(&plan_machines[LIKE_H200], true);
    const double enqueueing = slow->kernel[ACC_LAUNCH].table[0] = 1e-3F;
    slow->correction[ON_DEVICE].weight[TERM_BATCHED] = 1e-3F;
    accsplit_plan_options all_there = {.policy = ACCSPLIT_PLAN_ACC};
    accsplit_plan_summary held_up = predicted(slow, &grids[1], all_there);
    assert_between(held_up.seconds / (held_up.device->calls * enqueueing), 1, 1.5);
    for (enum kernel kernel = ACC_CONTEXT; kernel <= ACC_HANDLE; kernel++) {
        slow->kernel[kernel].samples = 1;
        slow->kernel[kernel].table[0] = 1;
    }
    slow->kernel[ACC_FIRST_CALL] = slow->kernel[ACC_HANDLE];
    held_up = predicted(slow, &grids[1], all_there);
    assert_near(held_up.device->start_up_seconds, 3 + held_up.device->calls, 1e-6);
    accsplit_close(slow);
}

TEST(the_bound_holds_for_every_policy_and_counts_the_link_and_the_chain)
{
    uint64_t random = 3;
    accsplit_model *pool = plan_machine_model(&plan_machines[WEAK_GPU], true);
    pool->traits = (struct device_traits){.takes_cpus = true, .shares_memory = true, .lanes = 2};
    for (int i = 0; i < 40; i++) {
        struct structure tree = random_structure(&random, i % 4 ? 13 + i : 1, 30 << i % 7);
        tree.arrays.unsymmetric = i % 3 == 0;
        for (accsplit_plan_policy policy = 0; policy <= ACCSPLIT_PLAN_SSIDS; policy++) {
            accsplit_plan_summary plan =
                predicted(i % 5 < PLAN_MACHINES ? models[i % 5] : pool, &tree,
                          (accsplit_plan_options){.policy = policy, .threads = i % 2 * (i % 3)});
            assert_between(plan.bound_seconds, 1e-9, plan.seconds);
        }
        structure_free(&tree);
    }
    accsplit_close(pool);
    accsplit_plan_options host = {.policy = ACCSPLIT_PLAN_CPU};
    assert_true(predicted(models[SLOW_LINK], &grids[1], host).bound_seconds >
                3 * predicted(models[LIKE_H200], &grids[1], host).bound_seconds);
    struct structure path = chain_structure(1000, 1000);
    struct structure leaves = chain_structure(1000, 2);
    assert_true(predicted(models[LIKE_H200], &path, host).bound_seconds >
                3 * predicted(models[LIKE_H200], &leaves, host).bound_seconds);
    structure_free(&path);
    structure_free(&leaves);
}

TEST(a_plan_that_stays_on_the_host_says_why)
{
    accsplit_model *model = plan_machine_model(&plan_machines[LIKE_H200], false);
    struct structure tiny = grid_structure(3, 3, 1, 4);
    accsplit_plan_summary plan =
        plan_and_simulate(plan_machines, model, &tiny.arrays, (accsplit_plan_options){0}).predicted;
    assert_true(!plan.devices && strstr(plan.why_host, "round trip") &&
                strstr(plan.derived, "GEMM"));
    model->kernel[ACC_CONTEXT].samples = 1;
    model->kernel[ACC_CONTEXT].table[0] = 10;
    for (int repeats = 1; repeats <= 10000; repeats *= 10000) {
        plan = plan_and_simulate(plan_machines, model, &grids[1].arrays,
                                 (accsplit_plan_options){.factorizations = repeats})
                   .predicted;
        assert_int_equal(plan.devices, repeats > 1);
        assert_int_equal(strstr(plan.why_host, "start-up") != NULL, repeats == 1);
    }
    structure_free(&tiny);
    accsplit_close(model);
}

TEST(a_slowed_accelerator_gets_less_and_at_last_nothing)
{
    double share[3];
    for (int i = 0; i < COUNT(share); i++) {
        accsplit_plan *plan;
        assert_ok(plan_make_scaled(models[LIKE_H200], &grids[1].arrays, NULL,
                                   (double[]){1, pow(30, i)}, &plan, &error));
        share[i] = plan->summary.device[0].flops / plan->summary.flops;
        assert_int_equal(plan->summary.device[0].busy_seconds > 0, share[i] > 0);
        assert_between(plan_bytes(plan), 4.0 * (double)grids[1].start[grids[1].count],
                       plan->summary.factor_bytes / 4);
        accsplit_plan_free(plan);
    }
    assert_true(share[0] > share[1] && share[1] >= share[2] && share[2] < 0.01);
}

TEST(the_same_input_gives_the_same_plan_in_either_width_of_index)
{
    const struct structure *wide = &grids[0];
    size_t count = (size_t)wide->count + 1;
    int32_t *narrow = calloc(2 * count + (size_t)wide->start[wide->count], sizeof *narrow);
    require(narrow, "out of memory");
    for (size_t i = 0; i < count; i++) {
        narrow[i] = (int32_t)wide->first[i];
        narrow[count + i] = (int32_t)wide->start[i];
    }
    for (int64_t i = 0; i < wide->start[wide->count]; i++)
        narrow[2 * count + (size_t)i] = (int32_t)wide->rows[i];
    accsplit_structure arrays = {wide->count,        0, narrow, narrow + count,
                                 narrow + 2 * count, 0, {0}};
    accsplit_plan *plans[2];
    assert_ok(accsplit_plan_make(models[0], &wide->arrays, NULL, &plans[0], &error));
    assert_ok(accsplit_plan_make(models[0], &arrays, NULL, &plans[1], &error));
    assert_int_equal(accsplit_plan_summarize(plans[0])->steps,
                     accsplit_plan_summarize(plans[1])->steps);
    for (int64_t i = 0; accsplit_plan_step(plans[0], i); i++)
        assert_true(accsplit_plan_step(plans[0], i)->end_seconds ==
                    accsplit_plan_step(plans[1], i)->end_seconds);
    assert_true(accsplit_plan_matches(plans[1], &arrays));
    narrow[2 * count + 30]++;
    assert_false(accsplit_plan_matches(plans[1], &arrays));
    accsplit_plan_free(plans[0]);
    accsplit_plan_free(plans[1]);
    free(narrow);
}

TEST(chains_forests_one_block_and_a_million_supernodes_are_planned)
{
    struct structure shapes[] = {chain_structure(1000000, 1000000), chain_structure(1000000, 3),
                                 chain_structure(1000, 1),          grid_structure(2, 2, 2, 8),
                                 grid_structure(20, 20, 20, 8000),  chain_structure(0, 1)};
    for (int i = 0; i < COUNT(shapes); i++) {
        struct simulated_plan plan = simulated(LIKE_H200, &shapes[i], ACCSPLIT_PLAN_BEST);
        assert_int_equal(plan.predicted.supernodes, shapes[i].count);
        assert_between(plan.predicted.steps, shapes[i].count > 0, 20000);
        structure_free(&shapes[i]);
    }
}

TEST(a_structure_that_is_no_tree_is_refused_by_its_supernode)
{
    static const struct {
        int32_t first[5], start[5], rows[9];
        const char *words;
    } wrong[] = {{{0, 1, 2, 3, 4}, {0, 3, 5, 7, 8}, {0, 1, 3, 1, 2, 2, 3, 3}, "supernode 0"},
                 {{0, 1, 2, 3, 4}, {0, 1, 4, 6, 7}, {0, 1, 3, 2, 2, 3, 3}, "supernode 1"},
                 {{0, 1, 2, 3, 4}, {0, 1, 2, 4, 5}, {0, 1, 2, 4, 3}, "supernode 2"},
                 {{0, 1, 2, 3, 4}, {0, 1, 2, 3, 4}, {0, 1, 2, 2}, "supernode 3"},
                 {{0, 1, 1, 3, 4}, {0, 1, 1, 3, 4}, {0, 1, 2, 3}, "supernode 1"}};
    for (int i = 0; i < COUNT(wrong); i++) {
        accsplit_plan *plan;
        accsplit_structure arrays = {4, 4, wrong[i].first, wrong[i].start, wrong[i].rows, 0, {0}};
        assert_fails(accsplit_plan_make(models[0], &arrays, NULL, &plan, &error), ACCSPLIT_INVALID,
                     wrong[i].words);
        assert_null(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_other_policy_is_faster_and_the_prediction_holds),
        cmocka_unit_test(small_trees_are_near_the_best_choice_of_sides),
        cmocka_unit_test(a_quarter_of_the_memory_is_kept_to_and_keeps_half_of_the_saving),
        cmocka_unit_test(a_gpu_is_sent_little_and_every_call_to_it_takes_time),
        cmocka_unit_test(the_bound_holds_for_every_policy_and_counts_the_link_and_the_chain),
        cmocka_unit_test(a_plan_that_stays_on_the_host_says_why),
        cmocka_unit_test(a_slowed_accelerator_gets_less_and_at_last_nothing),
        cmocka_unit_test(the_same_input_gives_the_same_plan_in_either_width_of_index),
        cmocka_unit_test(chains_forests_one_block_and_a_million_supernodes_are_planned),
        cmocka_unit_test(a_structure_that_is_no_tree_is_refused_by_its_supernode),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
