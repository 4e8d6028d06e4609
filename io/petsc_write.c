#include <endian.h>
#include <string.h>

#include "io/formats.h"
#include "io/petsc.h"

static void put_integer(FILE *file, int width, int64_t value) {
    uint64_t bytes = htobe64(value);
    fwrite_unlocked((const char *)&bytes + 8 - width, 1, width, file);
}

static int written_width(const struct csr *a) {
    return a->nnz > INT32_MAX ? 8 : 4;
}

int64_t petsc_file_bytes(const struct csr *a) {
    return written_width(a) * (HEADER_WORDS + csr_steps(a)) + 8 * a->nnz;
}

bool petsc_write(FILE *file, const void *content) {
    const struct csr *a = content;
    int width = written_width(a);
    const int64_t header[HEADER_WORDS] = {MATRIX_CLASS, a->rows, a->cols, a->nnz};
    for (int i = 0; i < HEADER_WORDS; i++) put_integer(file, width, header[i]);
    for (int32_t i = 0; i < a->rows; i++) put_integer(file, width, csr_row_length(a, i));
    for (int64_t k = 0; k < a->nnz; k++) put_integer(file, width, a->indices[k]);
    for (int64_t k = 0; k < a->nnz; k++) {
        int64_t bits = 0;
        memcpy(&bits, &(double){csr_value(a, k)}, sizeof bits);
        put_integer(file, 8, bits);
    }
    return true;
}
