#include "select/sweep/method.h"

#include <math.h>

#include "select/sweep/locality.h"
#include "sweep/sweeper.h"

/* Nanoseconds, rounded from timings on one core of an AVX2 EPYC. */
static const struct rates {
    const struct side_format *format;
    double entry, row, piece, link; /* a row's is for each side; see struct laid_side */
    double load_step;
} all_rates[] = {{&plain_format, 1.1, 4, 6, 3, 10},
                 {&runs_format, 0.15, 1.7, 20, 0, 8},
                 {&nodes_format, 0.25, 1.2, 15, 6, 10},
                 {&tiles_format, 1.1, 2.5, 22, 0, 17},
                 {&slices_format, 0.5, 0.5, 8, 8, 25}};
static const double STREAMED_BYTE = 0.06, NEAR_MISS = 2, FAR_MISS = 12;
static const double SHUFFLED_ROW = 3;

static const struct rates *rates_of(const struct kernel *kernel) {
    const struct rates *rates = all_rates;
    while (rates->format != kernel->format) rates++;
    return rates;
}

/* A line that leaves L2 but not L3 costs little, since the core overlaps many such reads. */
static bool time_misses(const struct csr *a, const struct candidate *c, double *time) {
    int64_t near = 0, far = 0, x_bytes = a->rows * (int64_t)value_size(a->type);
    const int32_t *order = c->reordered->old_index;
    if ((x_bytes > c->machine->l2_bytes && !count_misses(a, order, c->machine->l2_bytes, &near)) ||
        (x_bytes > c->machine->l3_bytes / 2 &&
         !count_misses(a, order, c->machine->l3_bytes / 2, &far)))
        return false;
    *time = NEAR_MISS * (double)near + FAR_MISS * (double)far;
    return true;
}

bool estimate_sweep(const struct tuning *tuning, struct candidate *c) {
    const struct csr *a = tuning->a;
    const struct rates *rates = rates_of(c->kernel);
    bool is_reordered = c->reordered->old_index != NULL;
    struct product product;
    double work = 0, misses = 0;
    if (!time_misses(a, c, &misses) || !sweeper_product_build(&product, a, c->kernel, &c->setup,
                                                              c->reordered->old_index, c->vectors))
        return false;
    for (enum side side = 0; side < SIDES; side++) {
        const struct laid_side *laid = &((const struct sweeper *)product.state)->sides[side];
        if (laid->loop)
            work += rates->entry * (double)laid->entries + rates->row * a->rows +
                    rates->piece * (double)laid->pieces + rates->link * (double)laid->links;
    }
    c->bytes = (double)product.pool.bytes;
    product_release(&product);
    double moved = c->bytes + 2 * vector_bytes(a);
    double streaming = moved > (double)c->machine->l3_bytes ? STREAMED_BYTE * moved : 0;
    c->predicted = 1e-9 * (hypot(work, streaming) + misses + is_reordered * SHUFFLED_ROW * a->rows);
    c->predicted_load = 1e-9 * (double)csr_steps(a) * rates->load_step;
    return true;
}

bool sweep_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                          struct predictor *predictor) {
    (void)folder, (void)machine, (void)pool;
    *predictor = (struct predictor){.id = "sweep-layout", .predict = estimate_sweep};
    return true;
}
