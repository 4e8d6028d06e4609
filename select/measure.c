/* candidates_measure: build, check, time. */
#include <omp.h>
#include <string.h>

#include "core/error.h"
#include "select/candidate.h"
#include "select/progress.h"
#include "select/reference.h"
#include "select/timing.h"
#include "spmv/product.h"

struct bench {
    const struct csr *a;
    struct reference reference;
    void *permuted_x, *y;
    bool also_kernel_alone;
};

static void apply_product(const void *product, const struct operands *operands) {
    product_apply(product, operands);
}

static bool is_right(const struct bench *b, const struct candidate *c,
                     const struct product *product) {
    const struct csr *a = b->a;
    const int32_t *order =
        c->vectors == LARTUNE_VECTORS_PERMUTED ? c->arrangement->old_index : NULL;
    for (int32_t j = 0; order && j < a->cols; j++)
        value_set(b->permuted_x, a->type, j, value_get(b->reference.x, a->type, order[j]));
    memset(b->y, -1, a->rows * value_size(a->type)); /* NaN, in either type */
    product_apply(product, &(struct operands){1, 0, order ? b->permuted_x : b->reference.x, b->y});
    return reference_matches(&b->reference, a, b->y, order);
}

static bool build(const struct bench *b, struct candidate *c, struct product *product) {
    double start = omp_get_wtime();
    if (!product_build(product, b->a, kernels[c->kernel], &c->setup, c->arrangement->old_index,
                       c->vectors))
        return false;
    c->measured_load = omp_get_wtime() - start;
    c->bytes = (double)product->pool.bytes;
    c->wrong = !is_right(b, c, product);
    return true;
}

/* Takes as many candidates as fit in a third of the memory, and at least one. Returns how many. */
static int measure_group(const struct bench *b, struct candidate *const *candidates, int count) {
    SCOPED_POOL(scratch);
    struct product *products = pool_take_zeroed(&scratch, count, sizeof *products);
    struct subject *subjects = pool_take(&scratch, 2 * (size_t)count, sizeof *subjects);
    double room = memory_bytes() / 3;
    bool ok = !scratch.failed;
    int built = 0, timed = 0;
    for (; ok && built < count && room > 0; built++) {
        struct candidate *c = candidates[built];
        struct product *product = &products[built];
        progress_show((double)built / count, "building %s on %s", kernels[c->kernel]->name,
                      c->arrangement->ordering->name);
        ok = build(b, c, product);
        room -= c->bytes;
        if (!ok || c->wrong) continue;
        subjects[timed++] = (struct subject){apply_product, product, &c->measured};
        if (b->also_kernel_alone && product->x)
            subjects[timed++] =
                (struct subject){product->kernel->apply, product->state, &c->measured_kernel};
    }
    ok = ok && time_subjects(subjects, timed, &(struct operands){1, 0, b->reference.x, b->y});
    for (int i = 0; i < built; i++) product_release(&products[i]);
    return ok ? built : 0;
}

bool candidates_measure(struct candidate *const *candidates, int count, const struct csr *a,
                        bool also_kernel_alone) {
    SCOPED_POOL(scratch);
    struct bench b = {.a = a,
                      .permuted_x = pool_take(&scratch, a->cols, value_size(a->type)),
                      .y = pool_take(&scratch, a->rows, value_size(a->type)),
                      .also_kernel_alone = also_kernel_alone};
    if (!reference_compute(a, &scratch, &b.reference)) return false;
    for (int done = 0; done < count;) {
        int group = measure_group(&b, candidates + done, count - done);
        if (group == 0) return false;
        done += group;
    }
    return true;
}
