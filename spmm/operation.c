#include <stdio.h>

#include "core/error.h"
#include "core/numeric.h"
#include "kernel/lanes/count.h"
#include "matrix/permute.h"
#include "spmm/kernel.h"
#include "spmv/operation.h"

extern const struct kernel spmm_csr, spmm_tiled, spmm_direct, cuda_spmm_csr, cuda_spmm_tiled,
    cuda_spmm_cusparse[];

static const struct kernel *const cpu_kernels[] = {
    &spmm_csr,       &spmm_tiled,       &spmm_direct,   &kernel_sliced, &kernel_twophase,
    &kernel_stencil, &kernel_symmetric, &kernel_relay,  &kernel_blocks, &kernel_diagonals,
    &kernel_strips,  &kernel_onephase,  &kernel_subsets};
static const struct kernel *const cuda_kernels[] = {&cuda_spmm_csr, &cuda_spmm_tiled,
                                                    &cuda_spmm_cusparse[0], &cuda_spmm_cusparse[1],
                                                    &cuda_spmm_cusparse[2]};

enum { COLUMN_MAJOR_PANEL = 16 };

bool spmm_is_columnwise(const struct kernel *kernel) {
    for (int i = SPMM_DIRECT_INDEX + 1; i < COUNT_OF(cpu_kernels); i++)
        if (cpu_kernels[i] == kernel) return true;
    return false;
}

int spmm_width(const struct kernel_setup *setup) {
    int panel = setup->parameters[SPMM_PANEL];
    if (!panel)
        panel = setup->problem.layout == LARTUNE_COLUMN_MAJOR ? COLUMN_MAJOR_PANEL : MAX_PANEL;
    return (int)min64(panel, divide_up(setup->problem.columns, LANES) * LANES);
}

bool spmm_accepts(const struct csr *a, const struct kernel_setup *setup) {
    (void)a;
    const int *p = setup->parameters;
    if (p[SPMM_PANEL] % LANES || p[SPMM_PANEL] > MAX_PANEL)
        return fail("panel must be a multiple of %d, up to %d", LANES, MAX_PANEL);
    return (p[SPMM_DENSITY] <= 100 && p[SPMM_PREFETCH] <= MOST_PREFETCH_LINES) ||
           fail("density is over 100, or prefetch over %d", MOST_PREFETCH_LINES);
}

static const char *const layouts[2] = {"row", "column"};

static void describe(const struct problem *problem, char *text) {
    snprintf(text, PROBLEM_TEXT_LENGTH, " (K = %d, by %ss)", problem->columns,
             layouts[problem->layout]);
}

static bool build_columnwise(struct product *product, const struct csr *a,
                             const struct kernel *kernel, const struct kernel_setup *setup,
                             const int32_t *old_index, lartune_vectors vectors) {
    if (setup->problem.layout != LARTUNE_COLUMN_MAJOR)
        return fail("kernel %s takes only column-major vectors", kernel->name);
    if (!product_build(product, a, kernel, setup, old_index, vectors)) return false;
    product->columnwise_size = (int64_t)value_size(a->type);
    return true;
}

/* With permuted vectors a square matrix is renumbered. Otherwise the kernel only visits its rows in
 * the new order, and neither X nor Y is moved. */
static bool build(struct product *product, const struct csr *a, const struct kernel *kernel,
                  const struct kernel_setup *setup, const int32_t *old_index,
                  lartune_vectors vectors) {
    SCOPED_POOL(scratch);
    struct csr renumbered = *a;
    struct kernel_setup own = *setup;
    *product = (struct product){0};
    if (spmm_is_columnwise(kernel))
        return build_columnwise(product, a, kernel, setup, old_index, vectors);
    if (old_index && setup->live) return fail("a live plan cannot be reordered");
    if (old_index && permutes_x(a, vectors)) {
        own.row_order = old_index;
        own.scatters_y = vectors == LARTUNE_VECTORS_ORIGINAL;
    } else if (old_index && !csr_permute(a, old_index, &scratch, &renumbered)) {
        return false;
    }
    return product_build(product, &renumbered, kernel, &own, NULL, vectors);
}

static bool build_gpu(struct gpu_product *product, struct gpu_matrix *a,
                      const struct kernel *kernel, const struct kernel_setup *setup,
                      const int32_t *old_index, lartune_vectors vectors) {
    struct kernel_setup own = *setup;
    own.scatters_y = old_index && !setup->live && vectors == LARTUNE_VECTORS_ORIGINAL;
    own.row_order = own.scatters_y ? old_index : NULL;
    return gpu_product_build(product, a, kernel, &own, own.scatters_y ? NULL : old_index, vectors);
}

const struct operation operation_spmm = {
    .name = "spmm",
    .call_name = "product",
    .parameters = {{"columns", offsetof(struct problem, columns), NULL, .first = 1},
                   {"layout", offsetof(struct problem, layout), layouts,
                    .first = LARTUNE_ROW_MAJOR}},
    .registries = {{cpu_kernels, COUNT_OF(cpu_kernels), &spmm_csr, "plain CSR"},
                   {cuda_kernels, COUNT_OF(cuda_kernels), &cuda_spmm_csr, "plain CSR"}},
    .can_be_reordered = true,
    .can_be_refreshed = true,
    .describe = describe,
    .check_operands = check_product_operands,
    .build = build,
    .build_gpu = build_gpu,
};
