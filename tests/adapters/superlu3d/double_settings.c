/* Sets the CUDA double up from the environment, and reports on it when the program ends. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/device/cuda/double.h"

static long number(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static void report(void)
{
    printf("double calls %ld contexts %u peak %zu\n", cuda_double.calls, cuda_double.contexts,
           cuda_double.peak_bytes);
}

__attribute__((constructor)) static void set_up(void)
{
    cuda_double.gpus = (int)number("DOUBLE_GPUS", 1);
    cuda_double.memory_bytes = (size_t)number("DOUBLE_BYTES", 0);
    cuda_double.failing_call = number("DOUBLE_FAILING_CALL", 0);
    atexit(report);
}
