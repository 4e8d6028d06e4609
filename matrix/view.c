/* Checks a caller's CSR arrays and brings them to the internal form. */
#include <inttypes.h>

#include "core/error.h"
#include "core/inline.h"
#include "core/numeric.h"
#include "matrix/csr.h"

bool view_check_description(const lartune_csr *view) {
    if (view->rows < 0 || view->cols < 0 || view->rows > INT32_MAX || view->cols > INT32_MAX)
        return fail("the matrix is %" PRId64 " x %" PRId64 "; each side must be 0 to 2^31 - 1",
                    view->rows, view->cols);
    if (view->base != 0 && view->base != 1) return fail("base is %d, not 0 or 1", view->base);
    if ((unsigned)view->offset_type > LARTUNE_I64 || (unsigned)view->index_type > LARTUNE_I64)
        return fail("offset_type and index_type must be LARTUNE_I32 or LARTUNE_I64");
    if ((unsigned)view->value_type > LARTUNE_F32)
        return fail("value_type must be LARTUNE_F64 or LARTUNE_F32");
    return view->offsets || fail("offsets is NULL");
}

static bool convert_offsets(const lartune_csr *view, int64_t *offsets) {
    int64_t previous = index_get(view->offsets, view->offset_type, 0);
    if (previous != view->base)
        return fail("offsets[0] is %" PRId64 ", but base is %d", previous, view->base);
    offsets[0] = 0;
    for (int64_t i = 1; i <= view->rows; i++) {
        int64_t offset = index_get(view->offsets, view->offset_type, i);
        if (offset < previous)
            return fail("offsets[%" PRId64 "] is less than the offset before it", i);
        if (offset - previous > INT32_MAX)
            return fail("offsets[%" PRId64 "] ends a row of more than 2^31 - 1 entries", i);
        offsets[i] = offset - view->base;
        previous = offset;
    }
    return true;
}

/* With no exit and a constant type, so that it vectorises. */
ALWAYS_INLINE bool are_in_range(const lartune_csr *view, lartune_index_type type, int64_t first,
                                int64_t last, int32_t *converted) {
    const void *indices = view->indices;
    uint32_t base = view->base, cols = (uint32_t)view->cols, faults = 0;
    for (int64_t k = first; k < last; k++) {
        int64_t index = index_get(indices, type, k);
        uint32_t column = (uint32_t)index - base;
        faults |= (column >= cols) |
                  (type == LARTUNE_I64 ? (uint32_t)((uint64_t)index >> 32) : (uint32_t)index >> 31);
        if (converted) converted[k] = (int32_t)column;
    }
    return faults == 0;
}

/* Also writes the indices 0-based to converted, unless that is NULL. */
static bool check_indices(const lartune_csr *view, int64_t nnz, int32_t *converted) {
    enum { STRETCH = 4096 };
    int64_t first_bad = nnz;
#pragma omp parallel for reduction(min : first_bad) if (nnz > 100000)
    for (int64_t k = 0; k < nnz; k += STRETCH) {
        int64_t last = min64(k + STRETCH, nnz);
        if (view->index_type == LARTUNE_I32 ? !are_in_range(view, LARTUNE_I32, k, last, converted)
                                            : !are_in_range(view, LARTUNE_I64, k, last, converted))
            first_bad = min64(first_bad, k);
    }
    if (first_bad == nnz) return true;
    while (are_in_range(view, view->index_type, first_bad, first_bad + 1, NULL)) first_bad++;
    return fail("indices[%" PRId64 "] is %" PRId64 ", outside the %" PRId64 " columns (base %d)",
                first_bad, index_get(view->indices, view->index_type, first_bad), view->cols,
                view->base);
}

bool view_take_offsets(const lartune_csr *view, struct pool *pool, struct csr *a) {
    int64_t *offsets = pool_take(pool, view->rows + 1, sizeof *offsets);
    if (!offsets || !convert_offsets(view, offsets)) return false;
    int64_t nnz = offsets[view->rows];
    if (nnz > 0 && (!view->indices || !view->values)) return fail("indices or values is NULL");
    *a = (struct csr){.rows = (int32_t)view->rows,
                      .cols = (int32_t)view->cols,
                      .nnz = nnz,
                      .offsets = offsets,
                      .values = nnz > 0 ? view->values : (const void *)offsets, /* never NULL */
                      .type = view->value_type};
    return true;
}

bool view_take_indices(const lartune_csr *view, struct pool *pool, struct csr *a) {
    bool borrow = a->nnz > 0 && view->index_type == LARTUNE_I32 && view->base == 0;
    int32_t *converted = borrow ? NULL : pool_take(pool, a->nnz, sizeof *converted);
    a->indices = borrow ? view->indices : converted;
    return a->indices && check_indices(view, a->nnz, converted);
}

bool csr_from_view(const lartune_csr *view, struct pool *pool, struct csr *a) {
    return view_check_description(view) && view_take_offsets(view, pool, a) &&
           view_take_indices(view, pool, a);
}
