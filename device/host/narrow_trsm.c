/* A narrow TRSM, for each set of vector instructions and each type. */
#include "device/host/narrow_trsm.h"

#include "model/sample.h"
#include "model/tiling.h"

enum { MOST_ROW_VECTORS = 4 };

#define LOOPS "device/host/narrow_trsm_loops.h"
#include "device/host/vector_instances.h"

void narrow_trsm_run(const struct narrow_trsm *call, enum vector_set set)
{
    static void (*const table[VECTOR_SETS][4])(const struct narrow_trsm *) = INSTANCES(trsm);
    table[set][type_index(call->type)](call);
}
