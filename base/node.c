/* What kind of node this is, from /proc and /sys alone. */
#include "base/node.h"

#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/util.h"

enum { NVIDIA = 0x10de, DISPLAY_CLASS = 0x03, MOST_GPUS = 64 };

const char *node_root(void)
{
    const char *root = environment("ACCSPLIT_NODE_ROOT");
    return root ? root : "";
}

bool node_read_line(char line[NODE_TEXT], const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    FILE *file = fopen(path, "re");
    bool found = file && fgets(line, NODE_TEXT, file);
    if (file)
        fclose(file);
    line[found ? strcspn(line, "\n") : 0] = '\0';
    return found;
}

bool node_read_field(const char *folder, const char *file_name, const char *name, char *value,
                     size_t size)
{
    char line[PATH_MAX];
    TEXT_SET(line, "%s/%s", folder, file_name);
    FILE *file = fopen(line, "re");
    size_t length = strlen(name);
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file)) {
        size_t gap = strncmp(line, name, length) == 0 ? strspn(line + length, ": \t") : 0;
        const char *start = line + length + gap;
        found = gap > 0;
        if (found)
            text_format(value, size, "%.*s", (int)strcspn(start, "\n"), start);
    }
    if (file)
        fclose(file);
    return found;
}

static void read_cpu(const char *root, char cpu[NODE_TEXT])
{
    char implementer[NODE_TEXT];
    char part[NODE_TEXT];
    if (node_read_field(root, "proc/cpuinfo", "model name", cpu, NODE_TEXT))
        return;
    if (node_read_field(root, "proc/cpuinfo", "CPU implementer", implementer, sizeof implementer) &&
        node_read_field(root, "proc/cpuinfo", "CPU part", part, sizeof part))
        text_format(cpu, NODE_TEXT, "Arm implementer %s part %s", implementer, part);
    else
        text_format(cpu, NODE_TEXT, "unknown CPU");
}

bool node_cpu_has(const char *root, const char *feature)
{
    char features[PATH_MAX];
    if (!node_read_field(root, "proc/cpuinfo", "flags", features, sizeof features) &&
        !node_read_field(root, "proc/cpuinfo", "Features", features, sizeof features))
        return false;
    for (char *rest = features; rest;)
        if (strcmp(strsep(&rest, " "), feature) == 0)
            return true;
    return false;
}

/* Counts a list such as "0-15,32-47". */
static long count_online_cpus(const char *root)
{
    char list[NODE_TEXT];
    node_read_line(list, "%s/sys/devices/system/cpu/online", root);
    long count = 0;
    for (char *at = list; *at >= '0' && *at <= '9'; at += *at == ',') {
        long first = strtol(at, &at, 10);
        long last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        count += last - first + 1;
    }
    return count;
}

static long read_pci_number(const char *folder, const char *device, const char *name)
{
    char line[NODE_TEXT];
    node_read_line(line, "%s/%s/%s", folder, device, name);
    return strtol(line, NULL, 16);
}

/* Lists the GPUs' device ids in ascending order, so that their slots do not matter. */
static int read_gpus(const char *root, long ids[MOST_GPUS])
{
    char path[PATH_MAX];
    TEXT_SET(path, "%s/sys/bus/pci/devices", root);
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    int count = 0;
    for (struct dirent *entry; count < MOST_GPUS && (entry = readdir(folder));) {
        if (read_pci_number(path, entry->d_name, "vendor") != NVIDIA ||
            read_pci_number(path, entry->d_name, "class") >> 16 != DISPLAY_CLASS)
            continue;
        long id = read_pci_number(path, entry->d_name, "device");
        int at = count++;
        for (; at > 0 && ids[at - 1] > id; at--)
            ids[at] = ids[at - 1];
        ids[at] = id;
    }
    closedir(folder);
    return count;
}

static void count_threads(const char *root, struct node *node)
{
    const char *asked = environment("OMP_NUM_THREADS");
    long threads = asked ? strtol(asked, NULL, 10) : 0;
    if (threads > 0 && threads <= INT_MAX) {
        node->threads = node->hardware_threads = (int)threads;
        return;
    }
    cpu_set_t cpus;
    cpus_given(&cpus);
    node->threads = cpus_count_cores(root, &cpus);
    node->hardware_threads = CPU_COUNT(&cpus);
}

void node_identify(const char *root, struct node *node)
{
    *node = (struct node){0};
    count_threads(root, node);
    bool recorded = *root && node_read_line(node->host, "%s/proc/sys/kernel/hostname", root);
    if (!recorded && gethostname(node->host, sizeof node->host - 1) != 0)
        TEXT_SET(node->host, "unknown");
    read_cpu(root, node->cpu);
    node_read_line(node->driver, "%s/sys/module/nvidia/version", root);

    long ids[MOST_GPUS] = {0};
    node->gpus = read_gpus(root, ids);
    TEXT_SET(node->key, "%s; %ld CPUs", node->cpu, count_online_cpus(root));
    for (int i = 0; i < node->gpus; i++)
        TEXT_ADD(node->key, "%s%04x:%04lx", i ? " " : "; ", NVIDIA, (unsigned long)ids[i]);
}
