/* PETSc's binary AIJ format, big-endian: class id, rows, columns, nnz, row lengths, column
 * indices, values. Other objects may follow. Nothing states the widths, so they are inferred. */
#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "io/formats.h"
#include "matrix/triplets.h"

enum { MATRIX_CLASS = 1211216, FIRST_CLASS = 1211210, LAST_CLASS = 1211230, HEADER_WORDS = 4 };

struct layout {
    int index_width, value_width;
    int64_t rows, cols, nnz;
    const char *lengths, *indices, *values;
};

static int64_t integer_at(const char *array, int width, int64_t i) {
    uint32_t narrow = 0;
    uint64_t wide = 0;
    if (width == 4) {
        memcpy(&narrow, array + 4 * i, 4);
        return (int32_t)be32toh(narrow);
    }
    memcpy(&wide, array + 8 * i, 8);
    return (int64_t)be64toh(wide);
}

static double real_at(const char *array, int width, int64_t i) {
    int64_t bits = integer_at(array, width, i);
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &(int32_t){(int32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return width == 4 ? narrow : wide;
}

/* 0 if this is no PETSc matrix. */
static int index_width(const struct bytes *content) {
    for (size_t width = 4; width <= 8 && width <= content->size; width += 4)
        if (integer_at(content->data, (int)width, 0) == MATRIX_CLASS) return (int)width;
    return 0;
}

bool petsc_recognises(const struct bytes *content) {
    return index_width(content) != 0;
}

/* Whether values of this width end where the file ends or another object starts. */
static bool values_fit(const struct layout *l, int64_t bytes_left, int width) {
    int64_t after = bytes_left - l->nnz * width;
    if (after < l->index_width) return after == 0;
    int64_t class = integer_at(l->values + l->nnz * width, l->index_width, 0);
    return class >= FIRST_CLASS && class <= LAST_CLASS;
}

static bool find_layout(const struct bytes *content, struct layout *l) {
    int width = l->index_width = index_width(content);
    int64_t words = width ? (int64_t)content->size / width - HEADER_WORDS : -1;
    if (words < 0) return fail("truncated in the PETSc header");
    l->rows = integer_at(content->data, width, 1);
    l->cols = integer_at(content->data, width, 2);
    l->nnz = integer_at(content->data, width, 3);
    if (l->nnz == -1) return fail("PETSc's dense format is not supported; save the matrix as AIJ");
    if (l->rows < 0 || l->cols < 0 || l->rows > INT32_MAX || l->cols > INT32_MAX || l->nnz < 0)
        return fail("the PETSc header gives an impossible size: %" PRId64 " x %" PRId64
                    " with %" PRId64 " entries",
                    l->rows, l->cols, l->nnz);
    if (l->rows > words) return fail("truncated in the row lengths");
    if (l->nnz > words - l->rows) return fail("truncated in the column indices");
    l->lengths = content->data + (size_t)HEADER_WORDS * width;
    l->indices = l->lengths + l->rows * width;
    l->values = l->indices + l->nnz * width;

    int64_t left = content->data + content->size - l->values;
    l->value_width = values_fit(l, left, 8) ? 8 : 4;
    if (values_fit(l, left, l->value_width)) return true;
    if (values_fit(l, left, 16)) return fail("complex matrices are not supported");
    if (left < 8 * l->nnz) return fail("truncated in the values");
    return fail("the %" PRId64 " bytes after the values are not a PETSc object", left - 8 * l->nnz);
}

bool petsc_read(const struct bytes *content, struct pool *pool, struct csr *a) {
    SCOPED_POOL(scratch);
    struct layout l = {0};
    if (!find_layout(content, &l)) return false;
    struct triplets t = {(int32_t)l.rows, (int32_t)l.cols, 0,
                         pool_take(&scratch, l.nnz, sizeof *t.entries)};
    if (!t.entries) return false;
    for (int64_t i = 0; i < l.rows; i++) {
        int64_t length = integer_at(l.lengths, l.index_width, i);
        if (length < 0 || length > l.nnz - t.count)
            return fail("row %" PRId64 ": its length, %" PRId64 ", does not fit the %" PRId64
                        " entries declared",
                        i, length, l.nnz);
        while (length-- > 0) {
            int64_t col = integer_at(l.indices, l.index_width, t.count);
            if (col < 0 || col >= l.cols)
                return fail("row %" PRId64 ": column %" PRId64 " is outside 0 to %" PRId64, i, col,
                            l.cols - 1);
            triplets_add(&t, i, col, real_at(l.values, l.value_width, t.count));
        }
    }
    if (t.count != l.nnz)
        return fail("the rows hold %" PRId64 " entries, not the %" PRId64 " declared", t.count,
                    l.nnz);
    return csr_from_triplets(&t, pool, a);
}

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
