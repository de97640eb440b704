/* What a profile depends on, as this node has it now. */
#include "calibrate/node/fingerprint.h"

#include <ctype.h>

#include "base/util.h"
#include "db/choose.h"
#include "device/system_blas.h"

bool gpu_read_line(char line[NODE_TEXT], const struct device *device, const char *name)
{
    char slot[sizeof device->bus_id];
    for (size_t i = 0; i < sizeof slot; i++)
        slot[i] = (char)tolower((unsigned char)device->bus_id[i]);
    return node_read_line(line, "%s/sys/bus/pci/devices/%s/%s", node_root(), slot, name);
}

void fingerprint_take(struct profile *profile, const struct node *node, const struct device *device)
{
    struct system_blas blas;
    system_blas_find(&blas);
    TEXT_SET(profile->node, "%s", node->host);
    TEXT_SET(profile->hardware_key, "%s", node->key);
    TEXT_SET(profile->cpu, "%s", node->cpu);
    TEXT_SET(profile->blas, "%s", blas.name);
    TEXT_SET(profile->device, "none");
    if (!device)
        return;
    TEXT_SET(profile->device, "%s", device_name_text(device->name).text);
    if (!device->traits.is_gpu)
        return;
    char speed[NODE_TEXT];
    char lanes[NODE_TEXT];
    TEXT_SET(profile->gpu, "%s", device->model);
    TEXT_SET(profile->gpu_uuid, "%s", device->uuid);
    TEXT_SET(profile->driver, "%s", *node->driver ? node->driver : device->driver);
    if (gpu_read_line(speed, device, "max_link_speed") &&
        gpu_read_line(lanes, device, "current_link_width"))
        TEXT_SET(profile->link, "%s x%s", speed, lanes);
}

bool fingerprint_is_stale(const struct profile *profile, const struct node *node,
                          char change[MODEL_TEXT])
{
    char blas[NODE_TEXT];
    *change = '\0';
    if (strcmp(profile->hardware_key, node->key) != 0)
        return false;
    if (system_blas_name(blas) &&
        (strncmp(profile->blas, blas, strlen(blas)) != 0 ||
         (profile->blas[strlen(blas)] && strcmp(profile->blas + strlen(blas), AT_BLAS_LIMIT) != 0)))
        text_append(change, MODEL_TEXT, "blas was '%s' and is now '%s'", profile->blas, blas);
    /* A container may hide the kernel driver's version, on either occasion. */
    if (isdigit((unsigned char)*profile->driver) && *node->driver &&
        strcmp(profile->driver, node->driver) != 0)
        text_append(change, MODEL_TEXT, "%sdriver was %s and is now %s", *change ? ", and " : "",
                    profile->driver, node->driver);
    return *change;
}
