/* What scipy.sparse.save_npz writes: a zip file of NumPy arrays. */
#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "io/formats.h"
#include "io/npy.h"
#include "matrix/triplets.h"

enum array { FORMAT, SHAPE, DATA, INDICES, POINTERS, ROW, COL };
static const char *const array_names[NPZ_ARRAYS] = {
    "format.npy", "shape.npy", "data.npy", "indices.npy", "indptr.npy", "row.npy", "col.npy"};

enum { HEADER_ROOM = 1 << 13 };

void npz_release(struct npz *npz) {
    for (int i = 0; i < NPZ_ARRAYS; i++) bytes_release(&npz->arrays[i]);
}

static bool read_array(enum array which, struct source *source) {
    struct npy array;
    if (!source_fill(source, HEADER_ROOM) || !npy_open(&source->held, &array)) return false;
    if (which != POINTERS && !triplets_check_room(0, 0, (double)array.count, false, source->memory))
        return fail("its %" PRId64 " entries cannot fit in memory", array.count);
    if (which == POINTERS && !triplets_check_room(array.count, 0, 0, false, source->memory))
        return fail("its %" PRId64 " rows or columns cannot fit in memory", array.count - 1);
    return source_fill(source, array.file_bytes + 1) &&
           (source->held.size == array.file_bytes ||
            fail("truncated or damaged: its length is not that of %" PRId64 " elements",
                 array.count));
}

bool npz_add(struct npz *npz, const char *name, struct source *source) {
    npz->has_members = true;
    for (int i = 0; i < NPZ_ARRAYS; i++) {
        if (strcmp(name, array_names[i]) != 0) continue;
        if (npz->arrays[i].data) return fail("there are two of these");
        if (!read_array(i, source)) return false;
        npz->arrays[i] = source->held;
        source->held = (struct bytes){0};
    }
    return true;
}

/* `count` is negative if any will do. */
static bool take(const struct npz *npz, enum array which, const char *kinds, int64_t count,
                 struct npy *array) {
    const char *name = array_names[which];
    if (!npz->arrays[which].data)
        return fail("%s is missing, so it is no sparse matrix from SciPy's save_npz", name);
    if (!npy_open(&npz->arrays[which], array)) return false;
    if (!strchr(kinds, array->kind) || array->dimensions > 1)
        return fail("%s has the wrong type or shape", name);
    return count < 0 || array->count == count ||
           fail("%s has %" PRId64 " elements, not %" PRId64, name, array->count, count);
}

static bool take_format(const struct npz *npz, char *format) {
    struct npy text;
    if (!take(npz, FORMAT, "SU", 1, &text)) return false;
    for (int i = 0, length = 0; i < text.width && length < 4; i++)
        if (text.data[i]) format[length++] = text.data[i];
    return strcmp(format, "csr") == 0 || strcmp(format, "csc") == 0 || strcmp(format, "coo") == 0 ||
           fail("SciPy's \"%s\" format is not supported; save the matrix's tocsr()", format);
}

static bool index_at(const struct npy *array, enum array which, int64_t k, int64_t low,
                     int64_t high, int64_t *index) {
    *index = npy_integer(array, k);
    return (*index >= low && *index <= high) ||
           fail("%s: element %" PRId64 " is %" PRId64 ", outside %" PRId64 " to %" PRId64,
                array_names[which], k, *index, low, high);
}

static bool add_coordinates(const struct npz *npz, const struct npy *data, struct triplets *t) {
    struct npy rows, cols;
    if (!take(npz, ROW, "iu", data->count, &rows) || !take(npz, COL, "iu", data->count, &cols))
        return false;
    for (int64_t k = 0, row = 0, col = 0; k < data->count; k++) {
        if (!index_at(&rows, ROW, k, 0, t->rows - 1, &row) ||
            !index_at(&cols, COL, k, 0, t->cols - 1, &col))
            return false;
        triplets_add(t, row, col, npy_real(data, k));
    }
    return true;
}

/* SciPy allows unused room after the last entry. */
static bool add_compressed(const struct npz *npz, const struct npy *data, bool by_rows,
                           struct triplets *t) {
    struct npy pointers, indices;
    int64_t lines = by_rows ? t->rows : t->cols, across = by_rows ? t->cols : t->rows, k = 0;
    if (!take(npz, POINTERS, "iu", lines + 1, &pointers) ||
        !take(npz, INDICES, "iu", data->count, &indices) ||
        !index_at(&pointers, POINTERS, 0, 0, 0, &k))
        return false;
    for (int64_t i = 0, end = 0, j = 0; i < lines; i++) {
        if (!index_at(&pointers, POINTERS, i + 1, k, data->count, &end)) return false;
        for (; k < end; k++) {
            if (!index_at(&indices, INDICES, k, 0, across - 1, &j)) return false;
            triplets_add(t, by_rows ? i : j, by_rows ? j : i, npy_real(data, k));
        }
    }
    return true;
}

bool npz_assemble(struct npz *npz, double memory, struct pool *pool, struct csr *a) {
    SCOPED_POOL(scratch);
    char format[5] = "";
    struct npy shape, data;
    int64_t rows = 0, cols = 0;
    if (!take_format(npz, format) || !take(npz, SHAPE, "iu", 2, &shape) ||
        !take(npz, DATA, "biuf", -1, &data) || !index_at(&shape, SHAPE, 0, 0, INT32_MAX, &rows) ||
        !index_at(&shape, SHAPE, 1, 0, INT32_MAX, &cols) ||
        !triplets_check_room(rows, cols, (double)data.count, false, memory))
        return false;
    struct triplets t = triplets_new(rows, cols, data.count, &scratch);
    if (!t.entries ||
        !(strcmp(format, "coo") == 0 ? add_coordinates(npz, &data, &t)
                                     : add_compressed(npz, &data, strcmp(format, "csr") == 0, &t)))
        return false;
    npz_release(npz);
    return csr_from_triplets(&t, pool, a);
}
