#include "spmm/kernel.h"

#include "core/error.h"
#include "core/numeric.h"
#include "matrix/permute.h"
#include "spmv/lane_count.h"

extern const struct kernel spmm_csr, spmm_tiled, cuda_spmm_csr, cuda_spmm_tiled,
    cuda_spmm_cusparse[];

static const struct kernel *const cpu_kernels[] = {&spmm_csr, &spmm_tiled};
static const struct kernel *const cuda_kernels[] = {&cuda_spmm_csr, &cuda_spmm_tiled,
                                                    &cuda_spmm_cusparse[0], &cuda_spmm_cusparse[1],
                                                    &cuda_spmm_cusparse[2]};

const struct registry *registry_for(lartune_target target, int64_t columns) {
    static const struct registry registries[] = {
        [LARTUNE_TARGET_CPU] = {cpu_kernels, COUNT_OF(cpu_kernels), &spmm_csr},
        [LARTUNE_TARGET_CUDA] = {cuda_kernels, COUNT_OF(cuda_kernels), &cuda_spmm_csr},
    };
    return columns ? &registries[target] : registry_of(target);
}

enum { COLUMN_MAJOR_PANEL = 16, MOST_PREFETCH_LINES = 1024 };

int spmm_width(const struct kernel_setup *setup) {
    int panel = setup->parameters[SPMM_PANEL];
    if (!panel) panel = setup->layout == LARTUNE_COLUMN_MAJOR ? COLUMN_MAJOR_PANEL : MAX_PANEL;
    return (int)min64(panel, divide_up(setup->columns, LANES) * LANES);
}

bool spmm_accepts(const struct csr *a, const struct kernel_setup *setup) {
    (void)a;
    const int *p = setup->parameters;
    if (p[SPMM_PANEL] % LANES || p[SPMM_PANEL] > MAX_PANEL)
        return fail("panel must be a multiple of %d, up to %d", LANES, MAX_PANEL);
    return (p[SPMM_DENSITY] <= 100 && p[SPMM_PREFETCH] <= MOST_PREFETCH_LINES) ||
           fail("density is over 100, or prefetch over %d", MOST_PREFETCH_LINES);
}

/* With permuted vectors a square matrix is renumbered. Otherwise only its rows move. */
static bool arrange(const int32_t *old_index, lartune_vectors vectors, struct pool *pool,
                    struct csr *a, struct kernel_setup *setup) {
    if (!old_index) return true;
    if (setup->live) return fail("a live plan cannot be reordered");
    if (!permutes_x(a, vectors)) return csr_permute(a, old_index, pool, a);
    setup->row_order = old_index;
    setup->scatters_y = vectors == LARTUNE_VECTORS_ORIGINAL;
    return true;
}

bool any_product_build(struct product *product, const struct csr *a, const struct kernel *kernel,
                       const struct kernel_setup *setup, const int32_t *old_index,
                       lartune_vectors vectors) {
    if (!setup->columns) return product_build(product, a, kernel, setup, old_index, vectors);
    SCOPED_POOL(scratch);
    struct csr arranged = *a;
    struct kernel_setup own = *setup;
    *product = (struct product){0};
    return arrange(old_index, vectors, &scratch, &arranged, &own) &&
           product_build(product, &arranged, kernel, &own, NULL, vectors);
}
