#include "core/machine.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Linux does not report TLBs. Current x86 and Arm servers have 1,280 to 3,072 entries. */
enum { TLB_ENTRIES = 2048, TEXT_LENGTH = 32 };

static bool read_attribute(int cache, const char *name, char *text) {
    char path[96];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", cache, name);
    FILE *file = fopen(path, "re");
    bool is_read = file && fgets(text, TEXT_LENGTH, file);
    if (file) fclose(file);
    return is_read;
}

static int64_t read_number(int cache, const char *name) {
    char text[TEXT_LENGTH];
    return read_attribute(cache, name, text) ? strtoll(text, NULL, 10) : 0;
}

/* The C library is asked only if Linux is silent, since it may add up a package's L3s. */
static void find_caches(struct machine *m) {
    int64_t *const sizes[] = {&m->l1_bytes, &m->l2_bytes, &m->l3_bytes};
    char type[TEXT_LENGTH];
    for (int cache = 0; read_attribute(cache, "type", type); cache++) {
        int64_t level = strcmp(type, "Instruction\n") == 0 ? 0 : read_number(cache, "level");
        if (level >= 1 && level <= 3) *sizes[level - 1] = 1024 * read_number(cache, "size");
        if (level == 1) m->line_bytes = read_number(cache, "coherency_line_size");
    }
#ifdef _SC_LEVEL1_DCACHE_SIZE
    if (m->l1_bytes <= 0) {
        m->l1_bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE);
        m->l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
        m->l3_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    }
#endif
    if (m->line_bytes <= 0) m->line_bytes = 64;
    if (m->l1_bytes <= 0) m->l1_bytes = 32 << 10;
    if (m->l2_bytes <= 0) m->l2_bytes = 512 << 10;
    if (m->l3_bytes <= 0) m->l3_bytes = m->l2_bytes;
}

/* Opening /proc/cpuinfo can wait for every core's clock. */
static void find_name(struct machine *m) {
#ifdef __x86_64__
    enum { BRAND_LEAVES = 3 };
    unsigned brand[BRAND_LEAVES + 1][4] = {{0}};
    for (int i = 0; i < BRAND_LEAVES; i++)
        __cpuid(0x80000002 + i, brand[i][0], brand[i][1], brand[i][2], brand[i][3]);
    const char *text = (const char *)brand + strspn((const char *)brand, " ");
    int length = (int)strlen(text);
    while (length > 0 && text[length - 1] == ' ') length--;
    if (length > 0) snprintf(m->name, sizeof m->name, "%.*s", length, text);
#else
    (void)m;
#endif
}

bool machine_describe(struct machine *machine) {
    *machine = (struct machine){.name = "unknown",
                                .isa = isa_chosen(),
                                .threads = omp_get_max_threads(),
                                .tlb_bytes = TLB_ENTRIES * sysconf(_SC_PAGESIZE)};
    find_caches(machine);
    find_name(machine);
    return true;
}

bool machine_is_same(const struct machine *a, const struct machine *b) {
    return a->target == b->target && strcmp(a->name, b->name) == 0 && a->isa == b->isa &&
           a->l1_bytes == b->l1_bytes && a->l2_bytes == b->l2_bytes && a->l3_bytes == b->l3_bytes &&
           (a->target == LARTUNE_TARGET_CPU || a->threads == b->threads);
}
