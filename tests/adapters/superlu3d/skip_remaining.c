/* Preloaded by the benchmark, it drops each update's remaining part. The factors are then wrong,
 * and the time is what an accelerator that cost nothing would leave. */
#include "accsplit.h"

ACCSPLIT_API void skip(void) __asm__("dblock_gemm_scatterBottomRight");
void skip(void)
{
}
