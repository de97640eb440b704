/* The flop-rate meter. */
#include "accsplit.h"
#include "base/clock.h"

accsplit_status accsplit_meter_start(accsplit_meter *meter)
{
    if (!meter)
        return ACCSPLIT_INVALID;
    if (meter->running)
        return ACCSPLIT_MISUSE;
    meter->running = 1;
    meter->started = clock_seconds();
    return ACCSPLIT_OK;
}

accsplit_status accsplit_meter_stop(accsplit_meter *meter)
{
    if (!meter)
        return ACCSPLIT_INVALID;
    if (!meter->running)
        return ACCSPLIT_MISUSE;
    meter->seconds += clock_seconds() - meter->started;
    meter->running = 0;
    return ACCSPLIT_OK;
}

accsplit_status accsplit_meter_add_flops(accsplit_meter *meter, uint64_t flops)
{
    if (!meter || flops > UINT64_MAX - meter->flops)
        return ACCSPLIT_INVALID;
    meter->flops += flops;
    return ACCSPLIT_OK;
}

uint64_t accsplit_meter_flops(const accsplit_meter *meter)
{
    return meter ? meter->flops : 0;
}

double accsplit_meter_seconds(const accsplit_meter *meter)
{
    return meter ? meter->seconds : 0;
}

double accsplit_meter_gflops(const accsplit_meter *meter)
{
    return meter && meter->seconds > 0 ? 1e-9 * (double)meter->flops / meter->seconds : 0;
}

accsplit_status accsplit_meter_report(const accsplit_meter *meter, FILE *stream)
{
    if (!meter || !stream)
        return ACCSPLIT_INVALID;
    int written =
        fprintf(stream, "%.4g Gflop in %.4g s: %.4g Gflop/s\n", 1e-9 * (double)meter->flops,
                meter->seconds, accsplit_meter_gflops(meter));
    return written < 0 || fflush(stream) ? ACCSPLIT_IO : ACCSPLIT_OK;
}

void accsplit_meter_reset(accsplit_meter *meter)
{
    if (meter)
        *meter = (accsplit_meter){0};
}
