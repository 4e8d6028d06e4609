/* usage: load_time MATRIX MANIFEST
 *
 * Prints the seconds that lartune_plan_create takes, with its checks, fingerprint and files. */
#include <omp.h>
#include <stdio.h>

#include "io/matrix_file.h"

int main(int argc, char **argv) {
    SCOPED_POOL(pool);
    struct csr a;
    lartune_plan *plan = NULL;
    if (argc != 3) return fputs("usage: load_time MATRIX MANIFEST\n", stderr), 2;
    if (!matrix_read(argv[1], &pool, &a)) return fprintf(stderr, "%s\n", lartune_last_error()), 2;
    lartune_csr view = {.size = sizeof view,
                        .rows = a.rows,
                        .cols = a.cols,
                        .offset_type = LARTUNE_I64,
                        .offsets = a.offsets,
                        .indices = a.indices,
                        .values = a.values};
    lartune_options options = {.size = sizeof options, .manifest = argv[2], .require_tuned = 1};
    double start = omp_get_wtime();
    if (lartune_plan_create(&plan, &view, &options) != LARTUNE_OK)
        return fprintf(stderr, "%s\n", lartune_last_error()), 2;
    printf("%g\n", omp_get_wtime() - start);
    lartune_plan_destroy(plan);
    return 0;
}
