#include "kernel/product.h"

#include "core/error.h"
#include "matrix/permute.h"

static bool build_kernel(struct product *p, const struct csr *a, const struct kernel_setup *setup,
                         const int32_t *old_index) {
    SCOPED_POOL(scratch);
    struct csr ordered = setup->ordered ? *setup->ordered : *a;
    if (old_index && setup->live) return fail("a live plan cannot be reordered");
    if (old_index && !setup->ordered && !csr_permute(a, old_index, &scratch, &ordered))
        return false;
    if (!kernel_accepts(p->kernel, &ordered, setup)) return false;
    struct kernel_setup own = *setup;
    own.kernel = p->kernel;
    p->state = p->kernel->build(&ordered, &own, &p->pool);
    return p->state != NULL;
}

static bool build_shuffles(struct product *p, const struct csr *a, const struct kernel_setup *setup,
                           const int32_t *old_index, lartune_vectors vectors) {
    SCOPED_POOL(scratch);
    size_t size = value_size(a->type);
    if (!permutes_x(a, vectors)) return true;
    p->x = pool_take(&p->pool, a->cols, size);
    if (!p->x ||
        !shuffle_build(column_order(a, old_index), a->cols, a->type, setup, &p->pool, &p->to_plan))
        return false;
    if (vectors == LARTUNE_VECTORS_ORIGINAL) {
        const int32_t *new_index = permutation_invert(old_index, a->rows, &scratch);
        p->y = pool_take(&p->pool, a->rows, size);
        if (!new_index || !p->y ||
            !shuffle_build(new_index, a->rows, a->type, setup, &p->pool, &p->from_plan))
            return false;
    }
    return shuffles_share_scratch(&p->to_plan, &p->from_plan, a->type, &p->pool);
}

bool product_build(struct product *product, const struct csr *a, const struct kernel *kernel,
                   const struct kernel_setup *setup, const int32_t *old_index,
                   lartune_vectors vectors) {
    *product = (struct product){.kernel = kernel};
    if (build_kernel(product, a, setup, old_index) &&
        (!old_index || build_shuffles(product, a, setup, old_index, vectors)))
        return true;
    product_release(product);
    return false;
}

static void apply_once(const struct product *product, const struct operands *operands) {
    struct operands own = *operands;
    if (product->x) {
        shuffle_apply(&product->to_plan,
                      &(struct operands){.alpha = 1, .beta = 0, .x = operands->x, .y = product->x});
        own.x = product->x;
    }
    if (product->y) own = (struct operands){.alpha = 1, .beta = 0, .x = own.x, .y = product->y};
    product->kernel->apply(product->state, &own);
    if (product->y)
        shuffle_apply(&product->from_plan, &(struct operands){.alpha = operands->alpha,
                                                              .beta = operands->beta,
                                                              .x = product->y,
                                                              .y = operands->y});
}

void product_apply(const struct product *product, const struct operands *operands) {
    const int64_t size = product->columnwise_size;
    if (!size) apply_once(product, operands);
    for (int64_t c = 0; size && c < operands->columns; c++) {
        struct operands column = *operands;
        if (column.x) column.x = (const char *)column.x + c * column.x_stride * size;
        if (column.y) column.y = (char *)column.y + c * column.y_stride * size;
        apply_once(product, &column);
    }
}

void product_release(struct product *product) {
    pool_release(&product->pool);
    *product = (struct product){0};
}
