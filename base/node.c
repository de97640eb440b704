/* What kind of node this is, from /proc and /sys alone. */
#include "base/node.h"

#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* The value of the first line of the form "name: value" in a file under /proc. */
static bool read_field(const char *root, const char *file_name, const char *name, char *value,
                       size_t size)
{
    char line[PATH_MAX];
    TEXT_SET(line, "%s/proc/%s", root, file_name);
    FILE *file = fopen(line, "re");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file)) {
        const char *colon = strchr(line, ':');
        found = colon && strncmp(line, name, strlen(name)) == 0;
        if (found) {
            const char *start = colon + 1 + strspn(colon + 1, " \t");
            text_format(value, size, "%.*s", (int)strcspn(start, "\n"), start);
        }
    }
    if (file)
        fclose(file);
    return found;
}

static void read_cpu(const char *root, char cpu[NODE_TEXT])
{
    char implementer[NODE_TEXT];
    char part[NODE_TEXT];
    if (read_field(root, "cpuinfo", "model name", cpu, NODE_TEXT))
        return;
    if (read_field(root, "cpuinfo", "CPU implementer", implementer, sizeof implementer) &&
        read_field(root, "cpuinfo", "CPU part", part, sizeof part))
        text_format(cpu, NODE_TEXT, "Arm implementer %s part %s", implementer, part);
    else
        text_format(cpu, NODE_TEXT, "unknown CPU");
}

bool node_cpu_has(const char *root, const char *feature)
{
    char features[PATH_MAX];
    if (!read_field(root, "cpuinfo", "flags", features, sizeof features) &&
        !read_field(root, "cpuinfo", "Features", features, sizeof features))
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

void node_identify(const char *root, struct node *node)
{
    *node = (struct node){.threads = node_default_threads()};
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

int node_default_threads(void)
{
    const char *asked = environment("OMP_NUM_THREADS");
    long threads = asked ? strtol(asked, NULL, 10) : 0;
    if (threads > 0 && threads <= INT_MAX)
        return (int)threads;
    cpu_set_t mask;
    return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : 1;
}

/* A control group's limit, from its folder; 0 or less where it has none. */
typedef double limit_reader(const char *folder);

static double memory_limit(const char *folder)
{
    char line[NODE_TEXT];
    if (!node_read_line(line, "%s/memory.max", folder))
        node_read_line(line, "%s/memory.limit_in_bytes", folder);
    return (double)strtoll(line, NULL, 10);
}

static double cpu_limit(const char *folder)
{
    char quota[NODE_TEXT];
    char line[NODE_TEXT];
    const char *period = line;
    if (node_read_line(quota, "%s/cpu.max", folder)) {
        period = quota + strcspn(quota, " ");
    } else {
        node_read_line(quota, "%s/cpu.cfs_quota_us", folder);
        node_read_line(line, "%s/cpu.cfs_period_us", folder);
    }
    return (double)strtoll(quota, NULL, 10) / larger((double)strtoll(period, NULL, 10), 1);
}

/* The tightest limit from a control group up to the top of its hierarchy. */
static double group_limit(const char *root, const char *hierarchy, char *group, limit_reader *read)
{
    double tightest = INFINITY;
    for (;;) {
        char folder[PATH_MAX];
        TEXT_SET(folder, "%s/sys/fs/cgroup/%s%s", root, hierarchy, group);
        double limit = read(folder);
        if (limit > 0)
            tightest = smaller(tightest, limit);
        char *slash = strrchr(group, '/');
        if (!slash)
            return tightest;
        *slash = '\0';
    }
}

/* Each line is ID:CONTROLLERS:GROUP, and version 2 of control groups lists no controllers. */
static double own_limit(const char *root, const char *controller, limit_reader *read)
{
    char line[PATH_MAX];
    double tightest = INFINITY;
    TEXT_SET(line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    while (groups && fgets(line, sizeof line, groups)) {
        char *group = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&group, ":");
        for (char *names = strsep(&group, ":"); names && group;) {
            const char *name = strsep(&names, ",");
            if (!*name || strcmp(name, controller) == 0)
                tightest = smaller(tightest, group_limit(root, name, group, read));
        }
    }
    if (groups)
        fclose(groups);
    return tightest;
}

double node_available_bytes(const char *root)
{
    char line[NODE_TEXT];
    double bytes = read_field(root, "meminfo", "MemAvailable", line, sizeof line)
                       ? 1024.0 * (double)strtoll(line, NULL, 10)
                       : (double)sysconf(_SC_AVPHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return smaller(bytes, own_limit(root, "memory", memory_limit));
}

double node_cpu_quota(const char *root)
{
    return own_limit(root, "cpu", cpu_limit);
}
