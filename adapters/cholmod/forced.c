/* Shares out supernodes by their flops, whatever the prices. */
#include "adapters/cholmod/forced.h"

#include <stdlib.h>

#include "adapters/cholmod/abi.h"

static double flops_of(const accsplit_structure *structure, int64_t s)
{
    bool wide = structure->index_bytes == sizeof(int64_t);
    double width = (double)(index_at(structure->first_columns, s + 1, wide) -
                            index_at(structure->first_columns, s, wide));
    double height = (double)(index_at(structure->row_starts, s + 1, wide) -
                             index_at(structure->row_starts, s, wide));
    return width * (height * (height - width) + width * width / 3);
}

unsigned char *forced_sides(const accsplit_structure *structure, double share)
{
    unsigned char *sides = malloc(structure->supernodes);
    double host_flops = 0;
    for (int64_t s = 0; s < structure->supernodes; s++)
        host_flops += (1 - share) * flops_of(structure, s);
    for (int64_t s = 0; sides && s < structure->supernodes; s++) {
        host_flops -= flops_of(structure, s);
        sides[s] = host_flops < 0;
    }
    return sides;
}
