/* Checks of the GPU: why it cannot be used, or what would slow it. */
#include <stdlib.h>

#include "calibrate/node/fingerprint.h"
#include "calibrate/node/sharing.h"
#include "evaluate/checkup/capture.h"
#include "evaluate/checkup/checkup.h"

enum {
    LEAST_DRIVER = 525, /* the first branch that runs CUDA 12 */
    BUSY_PERCENT = 20,  /* above what opening the GPU has just caused */
    OWN_MIB = 1536,     /* more than a rank's context and cuBLAS handles take */
    PATIENCE_SECONDS = 10
};

/* NVML's reasons for low clocks. The others, such as being idle, cost a calibration nothing. */
static const struct {
    unsigned long long bits;
    const char *name;
} throttles[] = {{0x04, "its power cap"},
                 {0x08, "a hardware slowdown"},
                 {0x60, "its temperature"},
                 {0x80, "the power supply's brake"}};

static void explain_absence(struct checkup *checkup, const struct placement *place)
{
    const struct node *node = &place->node;
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (!node->gpus)
        checkup_add(checkup, "gpu", HEALTH_NOTE, "", "%s", place->no_device);
    else if (list && !visible_gpus())
        checkup_add(checkup, "gpu", HEALTH_PROBLEM,
                    "unset it, or ask the scheduler for a GPU (srun --gpus-per-node)",
                    "CUDA_VISIBLE_DEVICES='%s' hides this node's GPUs", list);
    else if (!*node->driver && !visible_gpus())
        checkup_add(checkup, "driver", HEALTH_PROBLEM,
                    "install NVIDIA's driver, or pass it into the container (docker --gpus, "
                    "apptainer --nv)",
                    "this node has an NVIDIA GPU, but no driver is loaded");
    else if (*node->driver && strtol(node->driver, NULL, 10) < LEAST_DRIVER)
        checkup_add(checkup, "driver", HEALTH_PROBLEM,
                    "update it: CUDA 12 needs 525 or later, and CUDA 13 needs 580",
                    "driver %s is too old", node->driver);
    else if (!visible_gpus())
        checkup_add(checkup, "gpu", HEALTH_PROBLEM,
                    "ask the scheduler for a GPU (srun --gpus-per-node), or pass one into the "
                    "container (docker --gpus, apptainer --nv)",
                    "the driver is loaded, but the GPUs' files in /dev are hidden or forbidden");
    else
        checkup_add(checkup, "gpu", HEALTH_PROBLEM,
                    "mend that, or give --device none for the host alone", "%s", place->no_device);
}

static void check_load(struct checkup *checkup, const char *percent, const char *mib, int ranks)
{
    char *end;
    long busy = strtol(percent, &end, 10);
    long used = strtol(mib, NULL, 10);
    if (busy >= BUSY_PERCENT || used > (long)OWN_MIB * ranks)
        checkup_add(checkup, "gpu_load", HEALTH_PROBLEM,
                    "wait for the other work to end (nvidia-smi lists it), or take the node alone "
                    "(srun --exclusive)",
                    "the GPU is busy: %ld%% in use, with %ld MiB taken", busy, used);
    else if (end == percent) /* as on a MIG slice */
        checkup_add(checkup, "gpu_load", HEALTH_NOTE, "", "the driver does not report its load");
    else
        checkup_add(checkup, "gpu_load", HEALTH_OK, "", "idle");
}

static void check_clocks(struct checkup *checkup, const char *reasons)
{
    char *end;
    char names[256] = "";
    unsigned long long bits = strtoull(reasons, &end, 16);
    for (int i = 0; i < COUNT(throttles); i++)
        if (bits & throttles[i].bits)
            TEXT_ADD(names, "%s%s", *names ? " and " : "", throttles[i].name);
    if (*names)
        checkup_add(checkup, "gpu_clocks", HEALTH_PROBLEM,
                    "let it cool, and have its cooling and power limit checked (nvidia-smi -q -d "
                    "PERFORMANCE)",
                    "the GPU is throttled by %s", names);
    else if (end == reasons)
        checkup_add(checkup, "gpu_clocks", HEALTH_NOTE, "", "the driver does not report them");
    else
        checkup_add(checkup, "gpu_clocks", HEALTH_OK, "", "not throttled");
}

/* nvidia-smi comes with every driver, whereas NVML's header is not in every toolkit. */
static void ask_driver(struct checkup *checkup, const struct device *device, int ranks)
{
    const char *const argv[] = {
        "nvidia-smi",
        "-i",
        device->bus_id,
        "--query-gpu=utilization.gpu,memory.used,clocks_throttle_reasons.active",
        "--format=csv,noheader,nounits",
        NULL};
    char *output;
    accsplit_error error = {.message = "nvidia-smi's answer is not understood"};
    capture_output(argv, "", PATIENCE_SECONDS, &output, &error);
    char *rest = output;
    const char *percent = strsep(&rest, ",");
    const char *mib = strsep(&rest, ",");
    if (rest) {
        check_load(checkup, percent, mib, ranks);
        check_clocks(checkup, rest);
    } else {
        checkup_add(checkup, "gpu_load", HEALTH_NOTE, "put nvidia-smi on the PATH",
                    "its load and clocks are unknown: %s", error.message);
    }
    free(output);
}

static void check_numa(struct checkup *checkup, const struct placement *place)
{
    char list[NODE_TEXT];
    char cure[MODEL_TEXT];
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    if (near && gpu_read_line(list, place->device, "local_cpulist") && *list &&
        hwloc_bitmap_list_sscanf(near, list) == 0) {
        hwloc_bitmap_and(near, near, place->cores.allowed);
        int all = cores_count(&place->cores);
        int far = all - hwloc_bitmap_weight(near);
        TEXT_SET(cure, "bind to CPUs %s (taskset -c, srun --gpu-bind=closest)", list);
        /* A process that has a whole two-socket node cannot do better than half. */
        if (far)
            checkup_add(checkup, "numa", far == all ? HEALTH_PROBLEM : HEALTH_NOTE, cure,
                        "%d of this process's %d CPUs are far from the GPU's NUMA node", far, all);
        else
            checkup_add(checkup, "numa", HEALTH_OK, "", "the threads are on the GPU's NUMA node");
    }
    hwloc_bitmap_free(near);
}

void checkup_gpu(struct checkup *checkup, const struct placement *place, int ranks_per_device)
{
    const struct device *device = place->device;
    if (!device) {
        explain_absence(checkup, place);
    } else if (device->traits.is_gpu) {
        checkup_add(checkup, "gpu", HEALTH_OK, "", "%s, %s, driver %s",
                    device_name_text(device->name).text, device->model,
                    *place->node.driver ? place->node.driver : device->driver);
        ask_driver(checkup, device, ranks_per_device);
        check_numa(checkup, place);
    }
}
