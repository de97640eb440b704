/* Reads the lists of devices and thread counts. */
#include "tools/cli/target_list.h"

#include "calibrate/node/sharing.h"

const struct flag flag_device_list = {
    "device", "DEVICE,...",
    "auto, none, cuda:N, all for every GPU, or pool:N for N host cores that act as an accelerator "
    "(default: auto)",
    0};
const struct flag flag_thread_list = {
    "threads", "N,...",
    "Host threads (default: $OMP_NUM_THREADS, else the cores that this process may use)", 0};

static void add_device(const struct request *request, struct target_list *it,
                       struct device_name name)
{
    for (int i = 0; i < it->device_count; i++)
        if (it->devices[i].kind == name.kind && it->devices[i].number == name.number)
            return;
    if (it->device_count == MOST_CHOICES)
        usage_error(request, "--device takes at most %d devices", MOST_CHOICES);
    it->devices[it->device_count++] = name;
}

static void read_device(const struct request *request, struct target_list *it, const char *word)
{
    struct device_name name;
    accsplit_error error;
    if (strcmp(word, "all") == 0) {
        it->every_gpu = true;
        int gpus = visible_gpus();
        for (int index = 0; index < gpus; index++)
            add_device(request, it, device_name_of_gpu(index));
        if (!gpus) /* so that one job script serves the nodes that have none too */
            add_device(request, it, (struct device_name){DEVICE_AUTO, 0});
    } else if (device_name_parse(word, &name, &error)) {
        usage_error(request, "%s", error.message);
    } else {
        add_device(request, it, name);
    }
}

static void read_threads(const struct request *request, struct target_list *it, const char *word)
{
    double count;
    if (!text_to_double(word, &count) || count < 1 || count > MOST_THREADS || count != floor(count))
        usage_error(request, "--threads takes whole numbers from 1 to %d between commas, not '%s'",
                    MOST_THREADS, word);
    for (int i = 0; i < it->thread_count; i++)
        if (it->threads[i] == (int)count)
            return;
    if (it->thread_count == MOST_CHOICES)
        usage_error(request, "--threads takes at most %d counts", MOST_CHOICES);
    it->threads[it->thread_count++] = (int)count;
}

static void read_list(const struct request *request, struct target_list *it, const char *list,
                      void (*read)(const struct request *, struct target_list *, const char *))
{
    for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL) {
        char word[64];
        TEXT_SET(word, "%.*s", (int)strcspn(list, ","), list);
        read(request, it, word);
    }
}

void target_list_read(const struct request *request, struct target_list *targets)
{
    const char *devices = flag_text(request, &flag_device_list);
    *targets = (struct target_list){0};
    read_list(request, targets, devices ? devices : "auto", read_device);
    read_list(request, targets, flag_text(request, &flag_thread_list), read_threads);
    targets->thread_count = max_int(targets->thread_count, 1);
}
