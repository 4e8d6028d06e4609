#include "shim/host_view.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL /* since the shim links libc alone */
#include <xxhash.h>

#define OUT_OF_MEMORY "out of memory"

void *temporary_memory(size_t bytes) {
    enum { HUGE_PAGE = 2 << 20 };
    void *memory = NULL;
    if (bytes < 2 * (size_t)HUGE_PAGE) return malloc(bytes + 1);
    if (posix_memalign(&memory, HUGE_PAGE, bytes)) return NULL;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

bool view_copy(const struct host_view *view, struct transfer t) {
    if (t.to_stride == t.bytes && t.from_stride == t.bytes) {
        t.bytes *= t.count;
        t.count = 1;
    }
    if (t.bytes == 0 || t.count == 0) return true;
    if (view->device) return view->device->copy(t, view->stream);
    for (size_t i = 0; i < t.count; i++)
        memcpy((char *)t.to + i * t.to_stride, (const char *)t.from + i * t.from_stride, t.bytes);
    return true;
}

static void sample_array(const void *array, int64_t count, size_t size, uint64_t *sample) {
    for (int64_t i = 0; i < SAMPLES; i++) {
        sample[i] = 0;
        if (count == 0) continue;
        const char *element = (const char *)array + (count - 1) * i / (SAMPLES - 1) * size;
        if (size == sizeof(uint64_t)) /* constant sizes make these single loads */
            memcpy(&sample[i], element, sizeof(uint64_t));
        else
            memcpy(&sample[i], element, sizeof(uint32_t));
    }
}

static int64_t offset_count(const struct host_view *view) {
    return view->csr.rows / view_block_size(view) + 1;
}

static int64_t index_count(const struct host_view *view) {
    return view->stored.storage ? view->stored.blocks : view->nnz;
}

void view_sample(const struct host_view *view, struct sample *sample) {
    const lartune_csr *v = &view->csr;
    int64_t values = index_count(view) * view_block_size(view) * view_block_size(view);
    sample_array(v->offsets, offset_count(view), index_size(v->offset_type), sample->structure[0]);
    sample_array(v->indices, index_count(view), index_size(v->index_type), sample->structure[1]);
    sample_array(v->values, values, value_size(v->value_type), sample->values);
}

static int64_t offset_at(const lartune_csr *v, int64_t row) {
    return index_get(v->offsets, v->offset_type, row) - v->base;
}

static int64_t column_at(const lartune_csr *v, int64_t k) {
    return index_get(v->indices, v->index_type, k) - v->base;
}

bool view_is_sorted(const struct host_view *view) {
    for (int64_t row = 0; row < offset_count(view) - 1; row++)
        for (int64_t k = offset_at(&view->csr, row) + 1, end = offset_at(&view->csr, row + 1);
             k < end; k++)
            if (column_at(&view->csr, k - 1) > column_at(&view->csr, k)) return false;
    return true;
}

uint64_t view_hash_structure(const struct host_view *view) {
    const lartune_csr *v = &view->csr;
    size_t offset_bytes = offset_count(view) * index_size(v->offset_type);
    uint64_t seed = XXH3_64bits(v->offsets, offset_bytes);
    if (view->stored.pivots) seed = XXH3_64bits_withSeed(view->stored.pivots, offset_bytes, seed);
    return XXH3_64bits_withSeed(v->indices, index_count(view) * index_size(v->index_type), seed);
}

/* A symmetric matrix being written out in full, in two passes. In the first there are no indices,
 * and `next` counts each row's entries. In the second it is each row's next free place. */
struct expansion {
    int64_t *next;
    int32_t *indices;
    char *values;
    size_t size;
};

static void put(const struct expansion *e, int64_t row, int64_t column, const void *value) {
    int64_t at = e->next[row]++;
    if (!e->indices) return;
    e->indices[at] = (int32_t)column;
    memcpy(e->values + at * e->size, value, e->size);
}

static bool put_entries(const struct host_view *view, const struct expansion *e) {
    const lartune_csr *v = &view->csr;
    const void *one = v->value_type == LARTUNE_F64 ? (const void *)&(double){1} : &(float){1};
    for (int64_t row = 0; row < v->rows; row++) {
        if (offset_at(v, row) < 0 || offset_at(v, row + 1) > view->nnz) return false;
        for (int64_t k = offset_at(v, row), end = offset_at(v, row + 1); k < end; k++) {
            int64_t column = column_at(v, k);
            const char *value = (const char *)v->values + k * e->size;
            if (column < 0 || column >= v->rows) return false;
            if (column == row
                    ? view->symmetric.unit_diagonal
                    : (column < row) != (view->symmetric.triangle == LARTUNE_TRIANGLE_LOWER))
                continue;
            put(e, row, column, value);
            if (column != row) put(e, column, row, value);
        }
        if (view->symmetric.unit_diagonal) put(e, row, row, one);
    }
    return true;
}

/* One allocation holds the offsets, the values and the indices. Untouched room costs nothing. */
static const char *expand(const struct host_view *view, lartune_csr *csr, void **memory) {
    int64_t n = view->csr.rows, room = view_whole_nnz(view);
    size_t size = value_size(view->csr.value_type);
    if (n != view->csr.cols || n > INT32_MAX)
        return "a symmetric matrix must be square, with under 2^31 rows";
    int64_t *offsets = *memory =
        temporary_memory((n + 2) * sizeof *offsets + room * (size + sizeof(int32_t)));
    if (!offsets) return OUT_OF_MEMORY;
    memset(offsets, 0, (n + 2) * sizeof *offsets);
    if (!put_entries(view, &(struct expansion){.next = offsets + 2, .size = size}))
        return "an index is out of range";
    for (int64_t i = 2; i <= n; i++) offsets[i] += offsets[i - 1];
    char *values = (char *)(offsets + n + 2);
    int32_t *indices = (int32_t *)(values + room * size);
    put_entries(view, &(struct expansion){offsets + 1, indices, values, size});
    *csr = (lartune_csr){sizeof *csr,          n,       n,       0,     LARTUNE_I64, LARTUNE_I32,
                         view->csr.value_type, offsets, indices, values};
    return NULL;
}

static const char *fetch(const struct host_view *view, lartune_csr *csr, void **memory) {
    const void **arrays[] = {&csr->offsets, &csr->indices, &csr->values};
    const size_t bytes[] = {(csr->rows + 1) * index_size(csr->offset_type),
                            view->nnz * index_size(csr->index_type),
                            view->nnz * value_size(csr->value_type)};
    char *next = *memory = malloc(bytes[0] + bytes[1] + bytes[2] + 3 * sizeof(double));
    if (!next) return OUT_OF_MEMORY;
    for (int i = 0; i < 3; i++) {
        if (!view_copy(view, (struct transfer){next, *arrays[i], bytes[i], .count = 1}))
            return "the GPU's arrays cannot be read";
        *arrays[i] = next;
        next += (bytes[i] / sizeof(double) + 1) * sizeof(double);
    }
    return NULL;
}

const char *view_whole_matrix(const struct host_view *view, bool on_host, lartune_csr *csr,
                              void **memory) {
    *csr = view->csr;
    *memory = NULL;
    if (view->stored.storage) return view_assemble(view, csr, memory);
    if (view->symmetric.triangle) return expand(view, csr, memory);
    return on_host && view->device ? fetch(view, csr, memory) : NULL;
}
