/* ELL for the first entries of each row, and COO for the others. Each GPU_WARP rows are stored by
 * steps, and column -1 is padding. */
#include "core/numeric.h"
#include "spmv/cuda/packed.h"

enum { WIDEST = 256 };

static void pack(struct packing *p, int32_t first, int32_t last) {
    int64_t width = p->chain = p->shape->size, values = reserve_values(p, width * GPU_WARP);
    for (int64_t step = 0; step < width; step++) {
        for (int lane = 0; lane < GPU_WARP; lane++) {
            bool present = lane < last - first && step < csr_row_length(p->a, first + lane);
            int64_t k = present ? p->a->offsets[first + lane] + step : -1;
            put_index(p, present ? p->a->indices[k] : -1, 4);
            if (present) place_entry(p, values + step * GPU_WARP + lane, k);
        }
    }
}

/* Bell and Garland's rule: the widest that a third of the rows fill. */
static struct packed_format format_of(const struct csr *a) {
    int64_t rows_of_length[WIDEST + 1] = {0};
    for (int32_t i = 0; i < a->rows; i++) rows_of_length[min64(csr_row_length(a, i), WIDEST)]++;
    int width = WIDEST;
    for (int64_t full = rows_of_length[width]; width > 0 && (full == 0 || 3 * full < a->rows);)
        full += rows_of_length[--width];
    return (struct packed_format){{.size = width}, GPU_WARP, pack};
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    (void)setup;
    struct packed_format format = format_of(a);
    return packed_estimate(a, &format);
}

static bool build(struct gpu_build *b) {
    struct packed_format format = format_of(&b->a->host);
    return gpu_matrix_fetch(b->a) && packed_build(b, &format, gpu()->hybrid);
}

const struct kernel cuda_hybrid = {.name = "hybrid", .estimate = estimate, .build_gpu = build};
