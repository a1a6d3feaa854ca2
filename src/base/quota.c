#include "base/quota.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/size.h"

enum { PATH_BYTES = 1024, TEXT_BYTES = 8192 };

/* A small file, after a line break so that each of its lines follows one. A missing file has no lines. */
static void read_lines(const char *folder, const char *file, char text[TEXT_BYTES]) {
    char path[PATH_BYTES];
    (void)snprintf(path, sizeof path, "%s/%s", folder, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = 0;
    if (fd >= 0) {
        length = read(fd, text + 1, TEXT_BYTES - 2);
        close(fd);
    }
    text[0] = '\n';
    text[1 + qdp_max(length, 0)] = '\0';
}

/* The number after the first `key` in a file; -1 if there is none. */
static int64_t read_number(const char *folder, const char *file, const char *key) {
    char text[TEXT_BYTES], *end;
    read_lines(folder, file, text);
    const char *at = strstr(text, key);
    if (!at) return -1;
    at += strlen(key);
    long long value = strtoll(at, &end, 10);
    return end == at ? -1 : value;
}

/* A limit may be set on a group or on any ancestor. In a container the folder of the group itself may be
 * missing, with its limits at the top. */
typedef struct {
    char folder[PATH_BYTES];
    size_t top_length;
} cgroup;

static bool lists(char *controllers, const char *wanted) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), wanted) == 0) return true;
    return false;
}

/* This process's group for a controller of version 1, or with "" its one group of version 2. The kernel
 * lists them in lines such as "4:cpu,cpuacct:/slurm/job" and "0::/job". */
static cgroup own_cgroup(const char *root, const char *controller) {
    char text[TEXT_BYTES];
    read_lines(root, "proc/self/cgroup", text);
    const char *path = "";
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        (void)strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && lists(controllers, controller)) path = line;
    }
    cgroup group;
    (void)snprintf(group.folder, sizeof group.folder, "%s/sys/fs/cgroup/%s", root, controller);
    group.top_length = strlen(group.folder);
    if (strcmp(path, "/") != 0)
        (void)snprintf(group.folder + group.top_length, sizeof group.folder - group.top_length, "%s", path);
    return group;
}

static bool move_to_parent(cgroup *group) {
    char *slash = strrchr(group->folder + group->top_length, '/');
    if (slash) *slash = '\0';
    return slash != NULL;
}

int64_t qdp_quota_cores(const char *root, int64_t cores) {
    static const struct {
        const char *controller, *quota_file, *period_file, *period_key;
    } versions[] = {
        {.controller = "cpu",
         .quota_file = "cpu.cfs_quota_us",
         .period_file = "cpu.cfs_period_us",
         .period_key = ""},
        {.controller = "", .quota_file = "cpu.max", .period_file = "cpu.max", .period_key = " "},
    };
    for (size_t i = 0; i < QDP_COUNTOF(versions); i++) {
        cgroup group = own_cgroup(root, versions[i].controller);
        do {
            int64_t quota = read_number(group.folder, versions[i].quota_file, "");
            if (quota <= 0) continue;
            int64_t period = read_number(group.folder, versions[i].period_file, versions[i].period_key);
            if (period > 0) cores = qdp_min(cores, qdp_ceil_div(quota, period));
        } while (move_to_parent(&group));
    }
    return cores;
}

void qdp_quota_memory(const char *root, int64_t installed, int64_t *available, int64_t *total) {
    static const struct {
        const char *controller, *limit_file, *private_key, *shared_key;
    } versions[] = {
        {.controller = "memory",
         .limit_file = "memory.limit_in_bytes",
         .private_key = "\ntotal_rss ",
         .shared_key = "\ntotal_shmem "},
        {.controller = "", .limit_file = "memory.max", .private_key = "\nanon ", .shared_key = "\nshmem "},
    };
    int64_t kib = read_number(root, "proc/meminfo", "MemAvailable:");
    *total = installed;
    *available = kib < 0 ? installed : kib * QDP_KIB;
    for (size_t i = 0; i < QDP_COUNTOF(versions); i++) {
        cgroup group = own_cgroup(root, versions[i].controller);
        do {
            int64_t limit = read_number(group.folder, versions[i].limit_file, "");
            if (limit <= 0 || limit >= installed) continue;
            /* The page cache counts against the limit too, but gives way. Shared memory does not. */
            int64_t used = qdp_max(read_number(group.folder, "memory.stat", versions[i].private_key), 0) +
                           qdp_max(read_number(group.folder, "memory.stat", versions[i].shared_key), 0);
            *total = qdp_min(*total, limit);
            *available = qdp_clamp(limit - used, 0, *available);
        } while (move_to_parent(&group));
    }
}
