/* The devices and thread counts that one calibration covers. */
#ifndef TOOLS_CLI_TARGET_LIST_H
#define TOOLS_CLI_TARGET_LIST_H

#include "tools/cli/common.h"

enum { MOST_CHOICES = 64 };

/* The forms of --device and --threads that take lists. */
extern const struct flag flag_device_list, flag_thread_list;

struct target_list {
    struct device_name devices[MOST_CHOICES];
    int threads[MOST_CHOICES]; /* 0 is the default number */
    int device_count, thread_count;
    bool every_gpu;
};

/* Exits on wrong usage. Each list has at least one item, and none twice. */
void target_list_read(const struct request *request, struct target_list *targets);

#endif
