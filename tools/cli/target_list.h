/* The devices and thread counts that one calibration covers. */
#ifndef TOOLS_CLI_TARGET_LIST_H
#define TOOLS_CLI_TARGET_LIST_H

#include "calibrate/calibration_run.h"
#include "tools/cli/common.h"

/* The forms of --device and --threads that take lists. */
extern const struct flag flag_device_list, flag_thread_list;

/* Exits on wrong usage. */
void target_list_read(const struct request *request, struct target_list *targets);

#endif
