/* The limits of control groups, read from made-up trees of the kernel's files. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/quota.h"
#include "support.h"

enum { CORES = 64, INSTALLED = 100000, FREE = 50 * 1024 };

#define V1 "sys/fs/cgroup/memory/"
#define V2 "sys/fs/cgroup/"
#define SLURM "12:cpuset:/other\n5:cpuacct,cpu:/slurm/job\n4:memory:/slurm/job\n1:name=systemd:/\n0::/\n"

typedef struct {
    const char *name, *groups;
    struct {
        const char *path, *text;
    } files[4];
    int64_t cores, available, total;
} machine;

/* clang-format off */
static const machine machines[] = {
    {"no groups", "", {{0}}, CORES, FREE, INSTALLED},
    {"no limits", "0::/job\n",
     {{V2 "job/memory.max", "max\n"}, {V2 "job/cpu.max", "max 100000\n"}}, CORES, FREE, INSTALLED},
    {"version 2", "0::/job/step\n",
     {{V2 "job/memory.max", "1000\n"}, {V2 "job/step/cpu.max", "250000 100000\n"}}, 3, 1000, 1000},
    {"version 2 with shared memory", "0::/\n",
     {{V2 "memory.max", "1000\n"}, {V2 "memory.stat", "active_anon 7\nanon 100\nfile 800\nshmem 600\n"}},
     CORES, 300, 1000},
    {"a parent that is larger but fuller", "0::/job/step\n",
     {{V2 "job/step/memory.max", "500\n"}, {V2 "job/memory.max", "1000\n"},
      {V2 "job/memory.stat", "anon 900\n"}}, CORES, 100, 500},
    {"more used than allowed", "0::/\n",
     {{V2 "memory.max", "1000\n"}, {V2 "memory.stat", "anon 900\nshmem 900\n"}}, CORES, 0, 1000},
    {"a job of version 1", SLURM,
     {{V1 "memory.limit_in_bytes", "9223372036854771712\n"}, {V1 "slurm/job/memory.limit_in_bytes", "1000\n"},
      {V1 "slurm/job/memory.stat", "rss 1\nshmem 2\ntotal_rss 100\ntotal_rss_huge 4\ntotal_shmem 600\n"}},
     CORES, 300, 1000},
    {"an ancestor of version 1", SLURM,
     {{V1 "slurm/memory.limit_in_bytes", "1000\n"}, {V2 "cpu/slurm/job/cpu.cfs_quota_us", "-1\n"},
      {V2 "cpu/slurm/cpu.cfs_quota_us", "400000\n"}, {V2 "cpu/slurm/cpu.cfs_period_us", "100000\n"}},
     4, 1000, 1000},
    {"a container of version 1", "4:memory:/docker/1f\n3:cpu:/docker/1f\n",
     {{V1 "memory.limit_in_bytes", "1000\n"}, {V2 "cpu/cpu.cfs_quota_us", "50000\n"},
      {V2 "cpu/cpu.cfs_period_us", "100000\n"}}, 1, 1000, 1000},
    {"the limit of another job", SLURM,
     {{V1 "other/memory.limit_in_bytes", "1000\n"}}, CORES, FREE, INSTALLED},
};
/* clang-format on */

static void write_under(const char *root, const char *path, const char *text) {
    char name[200];
    (void)snprintf(name, sizeof name, "%s/%s", root, path);
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(temp_file(name).text, 0700);
        *slash = '/';
    }
    write_temp_file(name, text, strlen(text));
}

static void test_limits(void **state) {
    (void)state;
    for (const machine *m = machines; m < machines + QDP_COUNTOF(machines); m++) {
        write_under(m->name, "proc/meminfo", "MemTotal: 98 kB\nMemAvailable:     50 kB\n");
        write_under(m->name, "proc/self/cgroup", m->groups);
        for (size_t i = 0; i < QDP_COUNTOF(m->files) && m->files[i].path; i++)
            write_under(m->name, m->files[i].path, m->files[i].text);
        temp_path root = temp_file(m->name);
        int64_t available, total, cores = qdp_quota_cores(root.text, CORES);
        qdp_quota_memory(root.text, INSTALLED, &available, &total);
        if (cores != m->cores || available != m->available || total != m->total)
            fail_msg("%s: %d cores, and %d of %d bytes", m->name, (int)cores, (int)available, (int)total);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_limits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
