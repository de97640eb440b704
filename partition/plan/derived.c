/* Names the prices that a plan takes from other kernels. */
#include "partition/plan/derived.h"

#include "base/error.h"
#include "model/call.h"

struct derived_text derived_prices_of(const accsplit_model *model)
{
    bool has_device = model_has(model, ACC_GEMM) && model_has(model, H2D);
    bool linked = has_device && !model->traits.shares_memory;
    bool is_unweighed = linked && model->correction[ON_DEVICE].plans == 1;
    const struct {
        bool applies;
        const char *name;
    } prices[] = {{!model_has(model, CPU_BLOCK_GEMM), "one thread's GEMM"},
                  {!model_has(model, CPU_SCATTER), "the host's scatter"},
                  {!model_has(model, CPU_BLOCK_ZERO), "zeroing"},
                  {!model_has(model, CPU_ORDERING), "the ordering"},
                  {!model_has(model, CPU_BLOCK_SOLVE), "solves"},
                  {linked && !model_has(model, CPU_BLOCK_COPY), "the host's copy"},
                  {has_device && !model_has(model, ACC_SCATTER), "the accelerator's scatter"},
                  {has_device && !model_has(model, D2H), "transfers to the host"},
                  {has_device && !model_has(model, ACC_LAUNCH), "enqueueing"},
                  {has_device && !model_has(model, ACC_SYNC), "waiting for the accelerator"},
                  {is_unweighed, "batches, assembly on the accelerator"},
                  {linked && model_has(model, ACC_HANDLE) && !model_has(model, ACC_SOLVER),
                   "cuSOLVER's start"}};
    struct derived_text list = {""};
    for (int i = 0; i < COUNT(prices); i++)
        if (prices[i].applies)
            TEXT_ADD(list.text, "%s%s",
                     *list.text ? ", " : "these prices are derived from other kernels: ",
                     prices[i].name);
    return list;
}
