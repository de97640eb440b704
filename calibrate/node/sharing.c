/* How a node's ranks share its cores and GPUs. */
#include "calibrate/node/sharing.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/quota.h"

accsplit_status share_cores(struct rank_group *group, struct cores *cores, accsplit_error *error)
{
    const struct launch *launch = &group->launch;
    uint64_t masks[MOST_LOCAL_RANKS] = {0};
    char *list = NULL;
    if (hwloc_bitmap_list_asprintf(&list, cores->allowed) < 0)
        return FAIL_NO_MEMORY(error);
    masks[launch->rank] = checksum(list, strlen(list));
    free(list);
    TRY(rank_group_gather(group, masks, sizeof *masks, error));
    int part = 0;
    int parts = 1;
    for (int rank = 0; rank < launch->ranks; rank++) {
        bool shares = rank != launch->rank && masks[rank] == masks[launch->rank];
        parts += shares;
        part += shares && rank < launch->rank;
    }
    cores_keep_share(cores, part, parts);
    return ACCSPLIT_OK;
}

struct device_name rank_device(const struct launch *launch, struct device_name asked)
{
    if (asked.kind == DEVICE_AUTO)
        asked.number = launch->rank % max_int(visible_gpus(), 1);
    return asked;
}

struct rank_setup rank_setup_of(const struct placement *place)
{
    struct rank_setup setup = {.device.kind = DEVICE_NONE, .threads = place->threads};
    if (place->device) {
        setup.device = place->device->name;
        TEXT_SET(setup.gpu_uuid, "%s", place->device->uuid);
    }
    return setup;
}

/* A GPU is known by its UUID, since each rank may have its own numbering. */
static bool same_device(const struct rank_setup *a, const struct rank_setup *b)
{
    return a->device.kind == b->device.kind &&
           (device_traits_of(a->device).is_gpu ? strcmp(a->gpu_uuid, b->gpu_uuid) == 0
                                               : a->device.number == b->device.number);
}

struct device_sharing device_sharing_of(const struct rank_setup *setups, int ranks, int rank)
{
    const struct rank_setup *own = &setups[rank];
    struct device_sharing sharing = {.stores = true, .one_kind = true};
    for (int other = 0; other < ranks; other++) {
        bool shares = same_device(own, &setups[other]);
        bool alike = shares && own->threads == setups[other].threads;
        sharing.ranks_per_device += shares;
        sharing.stores &= !alike || other >= rank;
        sharing.one_kind &= alike;
    }
    if (!device_traits_of(own->device).is_gpu) /* each rank has a pool of its own */
        sharing.ranks_per_device = own->device.kind != DEVICE_NONE;
    return sharing;
}

accsplit_status share_setups(struct rank_group *group, const struct placement *place,
                             struct device_sharing *sharing, accsplit_error *error)
{
    const struct launch *launch = &group->launch;
    struct rank_setup *setups = calloc((size_t)launch->ranks, sizeof *setups);
    if (!setups)
        return FAIL_NO_MEMORY(error);
    setups[launch->rank] = rank_setup_of(place);
    accsplit_status status = rank_group_gather(group, setups, sizeof *setups, error);
    *sharing = device_sharing_of(setups, launch->ranks, launch->rank);
    free(setups);
    return status;
}
