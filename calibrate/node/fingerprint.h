/* What a profile depends on, as this node has it now. */
#ifndef CALIBRATE_NODE_FINGERPRINT_H
#define CALIBRATE_NODE_FINGERPRINT_H

#include "db/profile.h"
#include "device/device.h"

/* Fills the profile's fingerprint. `device` may be NULL. */
void fingerprint_take(struct profile *profile, const struct node *node,
                      const struct device *device);

/* Whether a profile of this hardware was measured with another driver or BLAS, and which. */
bool fingerprint_is_stale(const struct profile *profile, const struct node *node,
                          char change[MODEL_TEXT]);

/* A file of a GPU's folder in /sys. */
bool gpu_read_line(char line[NODE_TEXT], const struct device *device, const char *name);

#endif
