/* `subsets` on long sorted rows, as a pruned layer has. */
#include <math.h>

#include "core/random.h"
#include "kernel/product.h"
#include "spmv/subsets/subsets.h"
#include "tests/support/cases.h"
#include "tests/support/trials.h"

#include "tests/support/support.h"

struct layer {
    int32_t rows, cols;
    double density;
    int value_bits; /* which are significant */
};

static struct csr layer_matrix(struct layer l, lartune_value_type type, struct pool *pool) {
    uint64_t seed = l.cols;
    int64_t *offsets = take(pool, l.rows + 1L, sizeof *offsets), nnz = 0;
    int32_t *indices = take(pool, 1L * l.rows * l.cols, sizeof *indices);
    void *values = take(pool, 1L * l.rows * l.cols, value_size(type));
    for (int32_t row = 0; row < l.rows; offsets[++row] = nnz) {
        for (int32_t column = 0; column < l.cols; column++) {
            if (random_unit(&seed) >= l.density) continue;
            double whole = floor(ldexp(random_unit(&seed) - 0.5, l.value_bits));
            indices[nnz] = column;
            value_set(values, type, nnz++, ldexp(whole, -l.value_bits));
        }
    }
    return (struct csr){l.rows, l.cols, nnz, offsets, indices, values, type};
}

static const struct kernel *subsets(void) {
    return kernel_named(spmv_registry(LARTUNE_TARGET_CPU), "subsets");
}

/* Returns the coding of the values. */
static enum coding check_products(const struct csr *a, int threads) {
    SCOPED_POOL(pool);
    struct trial trials[] = {new_trial(a, -2.5, 0.75, false, &pool),
                             new_trial(a, 1, 0, false, &pool)};
    value_set(trials[1].x, a->type, 0, INFINITY); /* which a partial piece's padding reads */
    work_out(a, &trials[1], &pool);
    enum coding coding = CODING_DICTIONARY;
    for (enum isa isa = FIRST_ISA; isa <= LAST_ISA; isa++) {
        struct kernel_setup setup = {.threads = threads, .isa = isa};
        struct product product;
        REQUIRE(product_build(&product, a, subsets(), &setup, NULL, 0));
        for (const struct trial *t = trials; t < trials + COUNT_OF(trials); t++) {
            void *y = in_order(t->y, a->rows, NULL, a->type, &pool);
            product_apply(&product, &(struct operands){
                                        .alpha = t->alpha, .beta = t->beta, .x = t->x, .y = y});
            assert_rows_right(a, t, y, NULL, isa_names[isa]);
        }
        coding = ((const struct subsets_state *)product.state)->coding;
        product_release(&product);
    }
    return coding;
}

static void bands_of_several_batches_and_panels(void **state) {
    (void)state;
    static const struct {
        struct layer layer;
        enum coding coding; /* of doubles */
    } layers[] = {
        {{23, 5000, 0.5, 50}, CODING_DOUBLE}, {{21, 3000, 0.3, 20}, CODING_FLOAT},
        {{22, 3000, 0.2, 10}, CODING_HALF},   {{5, 70000, 0.1, 50}, CODING_DOUBLE},
        {{9, 2051, 1, 4}, CODING_FLOAT},
    };
    for (int i = 0; i < 2 * COUNT_OF(layers); i++) {
        SCOPED_POOL(pool);
        struct csr a = layer_matrix(layers[i / 2].layer, i % 2, &pool);
        assert_int_equal(check_products(&a, 1 + i % 3),
                         min64(layers[i / 2].coding, full_coding(a.type)));
    }
}

/* Four rows of density p have 1 - (1 - p)^4 of the columns. */
static void a_column_is_gathered_once_for_its_band(void **state) {
    (void)state;
    for (int tenths = 1; tenths <= 5; tenths += 2) {
        SCOPED_POOL(pool);
        double p = tenths / 10.0;
        struct csr a = layer_matrix((struct layer){64, 4000, p, 50}, LARTUNE_F64, &pool);
        struct kernel_estimate e = subsets()->estimate(&a, &(struct kernel_setup){.threads = 1});
        assert_near(e.indexed / (double)a.nnz, (1 - pow(1 - p, 4)) / (4 * p), 0.04);
        assert_near(e.contiguous / (double)a.nnz, 1, 0.02);
        assert_int_equal(e.unsuited, tenths == 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_of_several_batches_and_panels),
        cmocka_unit_test(a_column_is_gathered_once_for_its_band),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
