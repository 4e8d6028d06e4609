/* DIA: the diagonals that half the rows have, with no indices, and COO for the other entries. Each
 * GPU_WARP rows are stored by diagonals. */
#include "core/numeric.h"
#include "core/random.h"
#include "core/sort.h"
#include "spmv/cuda/packed.h"

enum { MOST_DIAGONALS = 512, SAMPLED_ROWS = 128 };

/* The place of a diagonal in the ascending list, or -1. */
static int find_diagonal(const struct packed_layout *shape, int32_t diagonal) {
    int low = 0, high = shape->size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (shape->diagonals[middle] < diagonal)
            low = middle + 1;
        else
            high = middle;
    }
    return low < shape->size && shape->diagonals[low] == diagonal ? low : -1;
}

static void pack(struct packing *p, int32_t first, int32_t last) {
    int64_t count = p->chain = p->shape->size, values = reserve_values(p, count * GPU_WARP);
    int64_t *last_row = p->scratch; /* of each diagonal: a duplicate entry goes to COO */
    for (int64_t d = 0; d < count; d++) last_row[d] = -1;
    for (int32_t i = first; i < last; i++) {
        for (int64_t k = p->a->offsets[i]; k < p->a->offsets[i + 1]; k++) {
            int64_t d = find_diagonal(p->shape, p->a->indices[k] - i);
            if (d < 0 || last_row[d] == i) continue;
            last_row[d] = i;
            place_entry(p, values + d * GPU_WARP + i - first, k);
        }
    }
}

/* `diagonals` has room for MOST_DIAGONALS. Without memory for the sample, it finds none. */
static struct packed_format format_of(const struct csr *a, int32_t *diagonals) {
    SCOPED_POOL(scratch);
    int64_t *seen = pool_take(&scratch, (size_t)SAMPLED_ROWS * CELL_ROW_LIMIT, sizeof *seen);
    int64_t samples = seen ? min64(a->rows, SAMPLED_ROWS) : 0, count = 0;
    uint64_t seed = 1;
    for (int64_t s = 0; s < samples; s++) {
        int32_t row = (int32_t)(s * a->rows / samples + random_below(&seed, a->rows / samples));
        for (int64_t at = 0; at < min64(csr_row_length(a, row), CELL_ROW_LIMIT); at++)
            seen[count++] = a->indices[a->offsets[row] + at] - row;
    }
    sort_int64(seen, count);
    int found = 0;
    for (int64_t i = 0, end = 0; i < count && found < MOST_DIAGONALS; i = end) {
        while (end < count && seen[end] == seen[i]) end++;
        if (2 * (end - i) >= samples) diagonals[found++] = (int32_t)seen[i];
    }
    return (struct packed_format){{.size = found, .diagonals = diagonals}, GPU_WARP, pack};
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    (void)setup;
    struct packed_format format = format_of(a, (int32_t[MOST_DIAGONALS]){0});
    return packed_estimate(a, &format);
}

static bool build(struct gpu_build *b) {
    if (!gpu_matrix_fetch(b->a)) return false;
    struct packed_format format = format_of(&b->a->host, (int32_t[MOST_DIAGONALS]){0});
    return packed_build(b, &format, gpu()->dia);
}

const struct kernel cuda_dia = {.name = "dia", .estimate = estimate, .build_gpu = build};
