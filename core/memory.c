#include "core/memory.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/error.h"
#include "core/numeric.h"

/* The names in one version of control groups. */
struct hierarchy {
    const char *mount, *limit, *usage, *active_cache, *inactive_cache;
};

static const struct hierarchy version_1 = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                           "memory.usage_in_bytes", "total_active_file ",
                                           "total_inactive_file "};
static const struct hierarchy version_2 = {"/sys/fs/cgroup", "memory.max", "memory.current",
                                           "active_file ", "inactive_file "};

typedef double group_measure(const struct hierarchy *hierarchy, const char *folder);

/* The number after `key` on the first line that starts with it, or else `absent`. */
static double read_number(const char *folder, const char *name, const char *key, double absent) {
    char path[3 * PATH_MAX], line[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return absent;
    double number = absent;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        char *start = line + strlen(key), *end = NULL;
        long long whole = strtoll(start, &end, 10);
        if (end > start && whole >= 0) number = (double)whole;
        break;
    }
    fclose(file);
    return number;
}

static double physical_memory(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static double resource_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? (double)limit.rlim_cur
               : INFINITY;
}

/* A group without a limit holds "max". */
static double group_limit(const struct hierarchy *hierarchy, const char *folder) {
    double limit = read_number(folder, hierarchy->limit, "", 0);
    return limit > 0 ? limit : INFINITY;
}

/* A group's usage includes its page cache, which the kernel gives up on demand. */
static double group_room(const struct hierarchy *hierarchy, const char *folder) {
    double limit = group_limit(hierarchy, folder);
    if (limit >= physical_memory()) return INFINITY;
    return fmin(limit, limit - read_number(folder, hierarchy->usage, "", 0) +
                           read_number(folder, "memory.stat", hierarchy->active_cache, 0) +
                           read_number(folder, "memory.stat", hierarchy->inactive_cache, 0));
}

/* The least over this process's control groups and their ancestors. */
static double least_of_groups(group_measure *measure) {
    double least = INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups) return least;
    for (char line[PATH_MAX], folder[2 * PATH_MAX]; fgets(line, sizeof line, groups);) {
        const char *group = strchr(line, '/');
        const struct hierarchy *hierarchy = strstr(line, ":memory:")       ? &version_1
                                            : strncmp(line, "0::", 3) == 0 ? &version_2
                                                                           : NULL;
        if (!group || !hierarchy) continue;
        for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
            if (group[length] != '/' && group[length] != '\n') continue;
            snprintf(folder, sizeof folder, "%s%.*s", hierarchy->mount, length, group);
            least = fmin(least, measure(hierarchy, folder));
        }
    }
    fclose(groups);
    return least;
}

double memory_limit(void) {
    return fmin(fmin(physical_memory(), least_of_groups(group_limit)),
                fmin(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)));
}

/* Slurm lists every node's count, as in "4(x2),3", and the largest is taken. */
static double ranks_on_host(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                            "SLURM_STEP_TASKS_PER_NODE"};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        double most = 0;
        for (const char *text = secure_getenv(variables[i]); text; text = strchr(text, ',')) {
            text += *text == ',';
            most = fmax(most, (double)strtol(text, NULL, 10));
        }
        if (most > 0) return most;
    }
    return 1;
}

static double resource_room(int resource, const char *usage) {
    double limit = resource_limit(resource);
    return isinf(limit) ? limit : limit - 1024 * read_number("/proc/self", "status", usage, 0);
}

double memory_available(void) {
    double host = 1024 * read_number("/proc", "meminfo", "MemAvailable:", physical_memory() / 2048);
    double shared = fmin(host, least_of_groups(group_room)) / ranks_on_host();
    double own = fmin(resource_room(RLIMIT_AS, "VmSize:"), resource_room(RLIMIT_DATA, "VmData:"));
    return fmax(0, fmin(shared, own));
}

bool take_mebibytes(const char *variable, int64_t *bytes) {
    enum { MOST_MEBIBYTES = 1 << 30 };
    const char *text = secure_getenv(variable);
    char *end = NULL;
    if (!text || !*text) return true;
    long long count = strtoll(text, &end, 10);
    if (*end || count < 0 || count > MOST_MEBIBYTES)
        return fail("%s is \"%s\", which is not a whole number of MiB up to %d", variable, text,
                    MOST_MEBIBYTES);
    *bytes = count << 20;
    return true;
}
