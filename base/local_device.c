/* Which device this process takes, and whether it is like the one that a profile measured. */
#include "base/local_device.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/launch.h"
#include "base/node.h"
#include "base/util.h"

#define VISIBLE "CUDA_VISIBLE_DEVICES"
#define SHARERS "ACCSPLIT_RANKS_PER_DEVICE"

static bool is_instance(const char *entry)
{
    return entry && strncmp(entry, "MIG-", 4) == 0;
}

static const char *next_entry(const char *entry)
{
    entry += strcspn(entry, ",");
    return entry + strspn(entry, ", ");
}

/* CUDA reads the list up to the first entry that is neither an index nor a UUID. */
static int count_listed(const char *list)
{
    int count = 0;
    for (; (*list >= '0' && *list <= '9') || !strncmp(list, "GPU-", 4) || is_instance(list);
         list = next_entry(list))
        count++;
    return count;
}

/* A container leaves out the device files of the other GPUs, and Slurm forbids them. */
static int count_device_files(bool usable_only)
{
    char pattern[PATH_MAX];
    glob_t files = {0};
    int count = 0;
    TEXT_SET(pattern, "%s/dev/nvidia[0-9]*", node_root());
    if (glob(pattern, 0, NULL, &files) == 0)
        for (size_t i = 0; i < files.gl_pathc; i++)
            count += !usable_only || access(files.gl_pathv[i], R_OK | W_OK) == 0;
    globfree(&files);
    return count;
}

int visible_gpus(void)
{
    const char *list = getenv(VISIBLE);
    if (is_instance(list))
        return 1;
    return list ? count_listed(list) : count_device_files(true);
}

/* Variables that contradict each other must not stop a solver: it is then taken to be alone. */
static struct launch own_place(void)
{
    struct launch launch;
    return launch_find(&launch, NULL) ? (struct launch){.ranks = 1} : launch;
}

static int ranks_dealt_to(int number, int gpus, int ranks)
{
    return max_int((ranks - number + gpus - 1) / gpus, 1);
}

static void count_sharers(struct local_device *device, struct launch place, bool is_named)
{
    const char *told = environment(SHARERS);
    const char *list = getenv(VISIBLE);
    long count = told ? strtol(told, NULL, 10) : 0;
    int gpus = max_int(visible_gpus(), 1);
    if (count > 0 && count <= MOST_LOCAL_RANKS) {
        device->ranks = (int)count;
    } else if (place.ranks == 1 || environment("SLURM_GPUS_PER_TASK")) {
        device->ranks = 1;
    } else if (is_named || gpus == 1) {
        device->ranks = place.ranks;
        device->is_bound_only =
            is_instance(list) ? count_listed(list) == 1 : gpus > 1 || count_device_files(false) > 1;
    } else {
        device->ranks = ranks_dealt_to(device->name.number, gpus, place.ranks);
    }
}

accsplit_status local_device_find(const char *asked, const char *profile_device,
                                  struct local_device *device, accsplit_error *error)
{
    *device = (struct local_device){.ranks = 1};
    struct device_name *name = &device->name;
    TRY(device_name_parse(asked ? asked : "auto", name, error));
    bool is_named = device_traits_of(*name).is_gpu && asked && strchr(asked, ':');
    if (name->kind == DEVICE_AUTO && profile_device)
        device_name_parse(profile_device, name, NULL);
    if (name->kind != DEVICE_AUTO && !device_traits_of(*name).is_gpu)
        return ACCSPLIT_OK;
    struct launch place = own_place();
    if (!is_named)
        *name = device_name_of_gpu(place.rank % max_int(visible_gpus(), 1));
    count_sharers(device, place, is_named);
    return ACCSPLIT_OK;
}

void local_device_claim_instance(void)
{
    const char *entry = getenv(VISIBLE);
    int instances = is_instance(entry) ? count_listed(entry) : 0;
    if (instances < 2)
        return;
    struct launch place = own_place();
    int own = place.rank % instances;
    for (int i = 0; i < own; i++)
        entry = next_entry(entry);
    char text[NODE_TEXT];
    TEXT_SET(text, "%.*s", (int)strcspn(entry, ", "), entry);
    setenv(VISIBLE, text, 1);
    TEXT_SET(text, "%d", ranks_dealt_to(own, instances, place.ranks));
    setenv(SHARERS, text, 0);
}

/* Cuts the memory out of a GPU's description, and returns it in GiB; 0 if it is not there. */
static long take_memory(char *model)
{
    char *start = strstr(model, " SMs, ");
    char *end = NULL;
    long gibibytes = start ? strtol(start + strlen(" SMs, "), &end, 10) : 0;
    if (gibibytes <= 0 || strncmp(end, " GiB", 4) != 0)
        return 0;
    memmove(start + strlen(" SMs"), end + 4, strlen(end + 4) + 1);
    return gibibytes;
}

int gpu_model_lanes(const char *model)
{
    const char *start = strrchr(model, '(');
    char *end = NULL;
    long count = start ? strtol(start + 1, &end, 10) : 0;
    return count > 0 && count <= UINT16_MAX && strncmp(end, " SMs", 4) == 0 ? (int)count : 0;
}

/* Drivers keep different amounts for themselves, so the memory need only be near. */
bool gpu_models_differ(const char *opened, const char *measured)
{
    char a[2 * NODE_TEXT];
    char b[2 * NODE_TEXT];
    TEXT_SET(a, "%s", opened);
    TEXT_SET(b, "%s", measured);
    long has = take_memory(a);
    long had = take_memory(b);
    return strcmp(a, b) != 0 || (has && had && labs(has - had) > 1 + had / 10);
}

bool local_device_differs(const struct local_device *device, const char *model,
                          struct gpu_use profile, char *how, size_t size)
{
    *how = '\0';
    if (!device_traits_of(device->name).is_gpu)
        return false;
    if (profile.model && *profile.model && gpu_models_differ(model, profile.model))
        text_format(how, size, "it was measured on %s, and this process has %s", profile.model,
                    model);
    else if (profile.ranks > device->ranks ||
             (profile.ranks && profile.ranks < device->ranks && !device->is_bound_only))
        text_format(how, size, "it was measured with %d %s on the GPU, and this job has %d",
                    profile.ranks, profile.ranks == 1 ? "rank" : "ranks", device->ranks);
    if (*how)
        text_append(how, size, "; start 'accsplit calibrate' as this job was started");
    return *how;
}
