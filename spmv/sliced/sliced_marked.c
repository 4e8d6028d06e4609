/* A `sliced` matrix of some of another's entries, for the kernels that divide them. */
#include "core/numeric.h"
#include "kernel/cache.h"
#include "spmv/sliced/sliced.h"

struct selection {
    const struct csr *a;
    const int32_t *first_row;
    const uint8_t *marks;
    const int64_t *offsets;
    int32_t *indices;
    void *values;
    uint8_t mark;
};

/* Every entry is written, and those with other marks are then written over: no branch. */
static void select_entries(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused, (void)worker;
    const struct selection s = *(const struct selection *)state;
    const struct csr a = *s.a;
    int32_t first = s.first_row[part], end = s.first_row[part + 1];
    for (int64_t k = a.offsets[first], next = s.offsets[first], last = s.offsets[end]; next < last;
         next += s.marks[k++] == s.mark) {
        s.indices[next] = a.indices[k];
        value_set(s.values, a.type, next, csr_value(&a, k));
    }
}

bool sliced_build_marked(const struct csr *a, const uint8_t *marks, uint8_t mark, int64_t *lengths,
                         const struct kernel_setup *setup, struct split split,
                         const int32_t *first_row, struct pool *pool, struct sliced_state *s) {
    SCOPED_POOL(scratch);
    accumulate_counts(lengths, a->rows);
    int64_t nnz = lengths[a->rows];
    struct selection chosen = {a,
                               first_row,
                               marks,
                               lengths,
                               pool_take(&scratch, nnz, sizeof(int32_t)),
                               pool_take(&scratch, nnz, value_size(a->type)),
                               mark};
    if (scratch.failed) return false;
    run_parts(split, select_entries, &chosen, NULL);
    struct csr selected = {a->rows, a->cols, nnz, lengths, chosen.indices, chosen.values, a->type};
    if (!sliced_build(&selected, setup, split, first_row, pool, s)) return false;
    s->prefetches = wants_prefetching(a, setup);
    return true;
}
