/* Shares out supernodes by their flops, whatever the prices. */
#include "exec/plan/forced.h"

#include <stdlib.h>

#include "base/indices.h"

static double length_of(const accsplit_structure *structure, const void *starts, int64_t s)
{
    int bytes = structure->index_bytes ? structure->index_bytes : 4;
    return (double)(index_at(starts, bytes, s + 1) - index_at(starts, bytes, s));
}

static double flops_of(const accsplit_structure *structure, int64_t s)
{
    double width = length_of(structure, structure->first_columns, s);
    double height = length_of(structure, structure->row_starts, s);
    return width * (height * (height - width) + width * width / 3);
}

unsigned char *forced_sides(const accsplit_structure *structure, double share)
{
    unsigned char *sides = malloc(structure->supernodes + 1);
    double host_flops = 0;
    for (int64_t s = 0; s < structure->supernodes; s++)
        host_flops += (1 - share) * flops_of(structure, s);
    for (int64_t s = 0; sides && s < structure->supernodes; s++) {
        host_flops -= flops_of(structure, s);
        sides[s] = host_flops < 0;
    }
    return sides;
}
