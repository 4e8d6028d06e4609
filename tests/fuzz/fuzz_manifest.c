/* Whatever a manifest says, a plan of the stored ring must be built, and be right. The input is
 * read as a recording too. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "manifest/manifest.h"
#include "manifest/recording.h"
#include "tests/fuzz/checks.h"

enum { ROWS = 12 };

/* In the working folder, which has the ring with its permutation and its rewrites. */
static const char path[] = "input.lartune.json";

static void check_product(const struct csr *a, lartune_values values, int columns, bool solves) {
    lartune_plan *plan = NULL;
    lartune_csr view = {.size = sizeof view,
                        .rows = ROWS,
                        .cols = ROWS,
                        .offset_type = LARTUNE_I64,
                        .offsets = a->offsets,
                        .indices = a->indices,
                        .values = a->values};
    lartune_options options = {.size = sizeof options,
                               .manifest = path,
                               .threads = 1,
                               .values = values,
                               .columns = solves ? 0 : columns,
                               .triangle = solves};
    double x[ROWS], y[ROWS];
    for (int j = 0; j < ROWS; j++) x[j] = 1 << j;
    insist(lartune_plan_create(&plan, &view, &options) == LARTUNE_OK, "a plan is built");
    memcpy(y, x, sizeof y);
    insist((solves ? lartune_sptrsv_f64(plan, 1, y, x) : lartune_spmv_f64(plan, 1, x, 0, y)) ==
               LARTUNE_OK,
           "it runs");
    for (int i = 0; i < ROWS; i++) {
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++)
            if (!solves || a->indices[k] <= i) y[i] -= csr_value(a, k) * x[a->indices[k]];
        insist(fabs(y[i]) < 1e-9, "its product is right");
    }
    lartune_plan_destroy(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct pool pool;
    static struct csr ring;
    const char *input = file_of(data, size);
    if (ring.rows == 0) {
        unlink(path);
        insist(symlink(input, path) == 0 && matrix_read("ring.mtx", &pool, &ring) &&
                   ring.rows == ROWS,
               "the working folder is ready");
    }
    check_product(&ring, size % 4 ? LARTUNE_VALUES_COPY : LARTUNE_VALUES_LIVE,
                  memmem(data, size, "spmm", 4) != NULL, memmem(data, size, "sptrsv", 6) != NULL);
    SCOPED_RECORDING(recording);
    recording_read(path, &recording);
    return 0;
}
