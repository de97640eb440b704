/* What this process may take of its node: the free memory, and its control groups' limits. */
#include "base/quota.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/node.h"
#include "base/util.h"

/* A control group's limit, from its folder; 0 or less where it has none. */
typedef double limit_reader(const char *folder);

/* The job's other ranks count against it, but not its files in the page cache, which give way. */
static double memory_limit(const char *folder)
{
    char limit[NODE_TEXT];
    char used[NODE_TEXT] = "";
    bool is_version_2 = node_read_line(limit, "%s/memory.max", folder);
    if (!is_version_2)
        node_read_line(limit, "%s/memory.limit_in_bytes", folder);
    node_read_field(folder, "memory.stat", is_version_2 ? "anon" : "total_rss", used, sizeof used);
    double bytes = (double)strtoll(limit, NULL, 10);
    return bytes > 0 ? larger(bytes - (double)strtoll(used, NULL, 10), 1) : 0;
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

double quota_available_bytes(const char *root)
{
    char line[NODE_TEXT];
    double bytes = node_read_field(root, "proc/meminfo", "MemAvailable", line, sizeof line)
                       ? 1024.0 * (double)strtoll(line, NULL, 10)
                       : (double)sysconf(_SC_AVPHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return smaller(bytes, own_limit(root, "memory", memory_limit));
}

double quota_cpus(const char *root)
{
    return own_limit(root, "cpu", cpu_limit);
}

static double left_under(int resource, const char *field)
{
    struct rlimit limit;
    char used[NODE_TEXT] = "";
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    node_read_field("/proc/self", "status", field, used, sizeof used);
    return (double)limit.rlim_cur - 1024.0 * (double)strtoll(used, NULL, 10);
}

double quota_address_bytes(void)
{
    return smaller(left_under(RLIMIT_AS, "VmSize"), left_under(RLIMIT_DATA, "VmData"));
}
