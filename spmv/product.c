#include "spmv/product.h"

#include "core/error.h"
#include "matrix/permute.h"

static bool build_kernel(struct product *p, const struct csr *a, const struct kernel_setup *setup,
                         const int32_t *old_index) {
    SCOPED_POOL(scratch);
    struct csr ordered = *a;
    if (old_index && setup->live) return fail("a live plan cannot be reordered");
    if (old_index && !csr_permute(a, old_index, &scratch, &ordered)) return false;
    if (!kernel_accepts(p->kernel, &ordered, setup)) return false;
    p->state = p->kernel->build(&ordered, setup, &p->pool);
    return p->state != NULL;
}

static bool build_shuffles(struct product *p, const struct csr *a, const struct kernel_setup *setup,
                           const int32_t *old_index) {
    SCOPED_POOL(scratch);
    const int32_t *new_index = permutation_invert(old_index, a->rows, &scratch);
    p->x = pool_take(&p->pool, a->rows, value_size(a->type));
    p->y = pool_take(&p->pool, a->rows, value_size(a->type));
    return new_index && p->x && p->y &&
           shuffle_build(old_index, a->rows, a->type, setup, &p->pool, &p->to_plan) &&
           shuffle_build(new_index, a->rows, a->type, setup, &p->pool, &p->from_plan);
}

bool product_build(struct product *product, const struct csr *a, const struct kernel *kernel,
                   const struct kernel_setup *setup, const int32_t *old_index,
                   lartune_vectors vectors) {
    *product = (struct product){.kernel = kernel};
    bool shuffles = old_index && vectors == LARTUNE_VECTORS_ORIGINAL;
    if (build_kernel(product, a, setup, old_index) &&
        (!shuffles || build_shuffles(product, a, setup, old_index)))
        return true;
    product_release(product);
    return false;
}

void product_apply(const struct product *product, const struct operands *operands) {
    if (!product->x) {
        product->kernel->apply(product->state, operands);
        return;
    }
    product->to_plan.apply(product->to_plan.state,
                           &(struct operands){1, 0, operands->x, product->x});
    product->kernel->apply(product->state, &(struct operands){1, 0, product->x, product->y});
    product->from_plan.apply(
        product->from_plan.state,
        &(struct operands){operands->alpha, operands->beta, product->y, operands->y});
}

void product_release(struct product *product) {
    pool_release(&product->pool);
    *product = (struct product){0};
}
