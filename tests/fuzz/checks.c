#include "tests/fuzz/checks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/error.h"

void insist(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "not so: %s (last error: %s)\n", what, error_message());
    abort();
}

struct source source_of(const uint8_t *data, size_t size) {
    char *copy = calloc(size + 1, 1);
    if (!copy) abort();
    memcpy(copy, data, size);
    error_set(LARTUNE_OK, "%s", "");
    return (struct source){.held = {copy, size, size}, .memory = FUZZ_MEMORY};
}

void check_outcome(bool was_read, const struct csr *a) {
    if (!was_read) {
        insist(*error_message() && !has_suffix(error_message(), ": "), "a refusal has a cause");
        return;
    }
    insist(a->rows >= 0 && a->cols >= 0 && a->offsets[0] == 0 && a->offsets[a->rows] == a->nnz,
           "the offsets span the entries");
    for (int32_t i = 0; i < a->rows; i++) {
        insist(a->offsets[i] <= a->offsets[i + 1], "the offsets never fall");
        for (int64_t k = a->offsets[i], least = 0; k < a->offsets[i + 1]; k++) {
            insist(a->indices[k] >= least && a->indices[k] < a->cols, "columns ascend in range");
            least = a->indices[k] + 1;
        }
    }
}

int fuzz_reader(matrix_reader *reader, const uint8_t *data, size_t size) {
    SCOPED_POOL(pool);
    SCOPED_SOURCE(source) = source_of(data, size);
    struct csr a;
    check_outcome(reader(&source, &pool, &a), &a);
    return 0;
}

const char *file_of(const uint8_t *data, size_t size) {
    static int descriptor;
    static char path[32];
    if (!*path) descriptor = memfd_create("input", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    insist(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, data, size, 0) == (ssize_t)size,
           "the input is written");
    error_set(LARTUNE_OK, "%s", "");
    return path;
}
