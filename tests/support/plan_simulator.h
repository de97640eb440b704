/* An event simulator that runs a plan on a simulated node.
 *
 * It reads the plan through the public header alone, follows the order that the header promises,
 * and ignores every time and thread that the planner predicted. */
#ifndef TESTS_SUPPORT_PLAN_SIMULATOR_H
#define TESTS_SUPPORT_PLAN_SIMULATOR_H

#include "accsplit_exec.h"
#include "tests/support/plan_machines.h"

/* The test fails if the plan can never finish. */
accsplit_factored simulate_factorization(const struct plan_machine *machine,
                                         const accsplit_plan *plan);
double simulate_plan(const struct plan_machine *machine, const accsplit_plan *plan);

struct simulated_plan {
    double seconds;
    accsplit_plan_summary predicted;
};

/* Plans, and simulates that. The options get the machine's limit on memory if they have none. */
struct simulated_plan plan_and_simulate(const struct plan_machine *machine,
                                        const accsplit_model *model,
                                        const accsplit_structure *structure,
                                        accsplit_plan_options options);

/* The least time over every choice of sides, for a structure of up to 16 supernodes. */
double simulate_best_sides(const struct plan_machine *machine, const accsplit_model *model,
                           const accsplit_structure *structure);

#endif
