/* A whole file: decompression, archives, and the choice of a reader. */
#include "tests/fuzz/checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    struct csr a;
    struct graph_reading graph = {0};
    check_outcome(matrix_read_within(file_of(data, size), FUZZ_MEMORY, &graph, &pool, &a), &a);
    return 0;
}
