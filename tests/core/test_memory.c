#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/memory.h"

#include "tests/support/support.h"

static const char *const LAUNCHERS[][2] = {{"OMPI_COMM_WORLD_LOCAL_SIZE", "4096"},
                                           {"MPI_LOCALNRANKS", "4096"},
                                           {"SLURM_STEP_TASKS_PER_NODE", "2(x9999),4096,1"}};

/* Other processes take and free memory meanwhile, so the tolerance is wide. */
static void the_hosts_ranks_share_what_is_free(void **state) {
    (void)state;
    double whole = memory_available();
    assert_true(whole > 0 && whole <= memory_limit());
    for (int i = 0; i < COUNT_OF(LAUNCHERS); i++) {
        setenv(LAUNCHERS[i][0], LAUNCHERS[i][1], 1);
        assert_true(memory_available() < whole / 2048 && memory_available() > whole / 8192);
        setenv(LAUNCHERS[i][0], "none", 1);
        assert_true(memory_available() > whole / 2);
    }
}

static void a_resource_limit_leaves_what_is_not_yet_mapped(void **state) {
    enum { ROOM = 64 << 20, TAKEN = 16 << 20 };
    (void)state;
    char line[256];
    struct rlimit earlier;
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    rlim_t mapped = strtoull(line, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    REQUIRE(getrlimit(RLIMIT_AS, &earlier) == 0);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){mapped + ROOM, earlier.rlim_max}) == 0);
    double before = memory_available();
    void *taken = mmap(NULL, TAKEN, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double after = memory_available();
    REQUIRE(setrlimit(RLIMIT_AS, &earlier) == 0 && munmap(taken, TAKEN) == 0);
    assert_in_range(before, ROOM - TAKEN / 4, ROOM);
    assert_in_range(before - after, TAKEN, TAKEN + TAKEN / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_ranks_share_what_is_free),
        cmocka_unit_test(a_resource_limit_leaves_what_is_not_yet_mapped),
    };
    for (int i = 0; i < COUNT_OF(LAUNCHERS); i++) unsetenv(LAUNCHERS[i][0]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
