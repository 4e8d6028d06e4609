/* usage: read_time MATRIX
 *
 * Prints the seconds that it takes to read a matrix file, as far as sorted CSR. */
#include <omp.h>
#include <stdio.h>

#include "io/matrix_file.h"

int main(int argc, char **argv) {
    SCOPED_POOL(pool);
    struct csr a;
    if (argc != 2) return fputs("usage: read_time MATRIX\n", stderr), 2;
    double start = omp_get_wtime();
    if (!matrix_read(argv[1], &pool, &a)) return fprintf(stderr, "%s\n", lartune_last_error()), 2;
    printf("%g\n", omp_get_wtime() - start);
    return 0;
}
