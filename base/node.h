/* What kind of node this is, from /proc and /sys alone. */
#ifndef BASE_NODE_H
#define BASE_NODE_H

#include <stdbool.h>
#include <stddef.h>

enum { NODE_TEXT = 256, NODE_KEY = 3 * NODE_TEXT };

struct node {
    char host[NODE_TEXT];
    char cpu[NODE_TEXT];
    char driver[NODE_TEXT]; /* the NVIDIA kernel driver's version; empty if none is loaded */
    int gpus;               /* NVIDIA GPUs on the PCI bus, usable or not */
    /* Both are $OMP_NUM_THREADS; else the physical cores, and the CPUs, that this process has. */
    int threads, hardware_threads;
    /* The hardware key: CPU model, online CPUs and the GPUs' PCI ids. It does not depend on the
     * host name, cpuset, container or device numbering. */
    char key[NODE_KEY];
};

/* The folder that holds proc/ and sys/: "", unless $ACCSPLIT_NODE_ROOT names a recorded copy. */
const char *node_root(void);

void node_identify(const char *root, struct node *node);

/* Whether /proc/cpuinfo lists a feature, such as "avx2". */
bool node_cpu_has(const char *root, const char *feature);

/* Reads the value from a file's first line of the form "name: value" or "name value". */
bool node_read_field(const char *folder, const char *file_name, const char *name, char *value,
                     size_t size);

/* Reads the first line of the file at the formatted path; false, and empty, if there is none. */
bool node_read_line(char line[NODE_TEXT], const char *path_format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
