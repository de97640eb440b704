/* What kind of node this is, from /proc and /sys alone. */
#include "base/node.h"

#include <dirent.h>
#include <limits.h>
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
static bool read_field(const char *root, const char *file_name, const char *name,
                       char value[NODE_TEXT])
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
            text_format(value, NODE_TEXT, "%.*s", (int)strcspn(start, "\n"), start);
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
    if (read_field(root, "cpuinfo", "model name", cpu))
        return;
    if (read_field(root, "cpuinfo", "CPU implementer", implementer) &&
        read_field(root, "cpuinfo", "CPU part", part))
        text_format(cpu, NODE_TEXT, "Arm implementer %s part %s", implementer, part);
    else
        text_format(cpu, NODE_TEXT, "unknown CPU");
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
    *node = (struct node){0};
    if (gethostname(node->host, sizeof node->host - 1) != 0)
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

/* The tightest limit in `file_name` from a control group up to the top of its hierarchy. */
static double group_limit(const char *root, const char *hierarchy, char *group,
                          const char *file_name, double bytes)
{
    for (;;) {
        char line[NODE_TEXT];
        node_read_line(line, "%s/sys/fs/cgroup%s%s/%s", root, hierarchy, group, file_name);
        long long limit = strtoll(line, NULL, 10);
        if (limit > 0)
            bytes = smaller(bytes, (double)limit);
        char *slash = strrchr(group, '/');
        if (!slash)
            return bytes;
        *slash = '\0';
    }
}

double node_available_bytes(const char *root)
{
    char line[PATH_MAX];
    double bytes = read_field(root, "meminfo", "MemAvailable", line)
                       ? 1024.0 * (double)strtoll(line, NULL, 10)
                       : (double)sysconf(_SC_AVPHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    TEXT_SET(line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        char *version_1 = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0)
            bytes = group_limit(root, "", line + 3, "memory.max", bytes);
        else if (version_1)
            bytes = group_limit(root, "/memory", version_1 + 8, "memory.limit_in_bytes", bytes);
    }
    if (groups)
        fclose(groups);
    return bytes;
}
