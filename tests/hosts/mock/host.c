/* A program on the mock of oneMKL, and on the mock's clock, which also ticks once at each reading.
 *
 * usage: mock_host [STEP NUMBER]...
 *
 * "mv" makes that many products, and prints the last one's status and sum, and the process's
 * threads. "x" fills x, "traps" turns floating-point traps on, "renew" makes a new handle on the
 * same arrays, and the rest set the mock. */
#include <dirent.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "mkl.h"

enum { N = 20000, LENGTH = 5, TICK = 1000000, BILLION = 1000000000 };

static int offsets[N + 1], indices[N * LENGTH];
static double values[N * LENGTH], x[N], y[N];

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    (void)clock_id;
    long long now = __atomic_add_fetch(&mock_behaviour()->nanoseconds, TICK, __ATOMIC_RELAXED);
    *tp = (struct timespec){now / BILLION, now % BILLION};
    return 0;
}

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));) count += task->d_name[0] != '.';
    if (tasks) closedir(tasks);
    return count;
}

static void multiply(const struct mock_matrix *a, int count) {
    int status = 0;
    double sum = 0;
    for (int call = 0; call < count; call++) {
        for (int i = 0; i < N; i++) y[i] = 2;
        status = mkl_sparse_d_mv(MOCK_PLAIN, 1, a, (struct mock_descriptor){.type = MOCK_GENERAL},
                                 x, 0.5 * (x[0] != 0), y);
    }
    for (int i = 0; i < N; i++) sum += y[i];
    printf("%d %.17g %d\n", status, sum, count_threads());
}

int main(int argc, char **argv) {
    struct mock_behaviour *mock = mock_behaviour();
    struct mock_matrix *a = NULL;
    for (int k = 0; k < N * LENGTH; k++) {
        offsets[k / LENGTH + 1] = k + 1;
        indices[k] = k % LENGTH * (N / LENGTH) + k / LENGTH % (N / LENGTH);
        values[k] = 1;
    }
    if (mkl_sparse_d_create_csr(&a, 0, N, N, offsets, offsets + 1, indices, values)) return 1;
    for (int i = 1; i + 1 < argc; i += 2) {
        double number = strtod(argv[i + 1], NULL);
        if (!strcmp(argv[i], "mv")) multiply(a, (int)number);
        if (!strcmp(argv[i], "renew") &&
            (mkl_sparse_destroy(a) ||
             mkl_sparse_d_create_csr(&a, 0, N, N, offsets, offsets + 1, indices, values)))
            return 1;
        if (!strcmp(argv[i], "threads")) mock->threads = (int)number;
        if (!strcmp(argv[i], "status")) mock->status = (int)number;
        if (!strcmp(argv[i], "error")) mock->error = number;
        if (!strcmp(argv[i], "ticks")) mock->cost = (long long)(number * TICK);
        if (!strcmp(argv[i], "traps")) feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
        for (int j = 0; !strcmp(argv[i], "x") && j < N; j++) x[j] = number;
    }
    return mkl_sparse_destroy(a);
}
