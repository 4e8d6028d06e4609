/* `strips` on meshes whose nodes have 1 to 8 unknowns. */
#include <fenv.h>
#include <math.h>
#include <string.h>

#include "core/random.h"
#include "kernel/product.h"
#include "spmv/strips/strips.h"
#include "tests/support/cases.h"
#include "tests/support/trials.h"

#include "tests/support/support.h"

enum traits {
    SYMMETRIC = 1,
    HOLES = 2,       /* a fifth of the pairs are missing, and some of the rest are zeros */
    NO_DIAGONAL = 4, /* so only mirrored tiles read a strip's own rows of x */
    UNSORTED = 8,
    TRAIT_SETS = 16
};

struct mesh {
    int nodes, least, most; /* a node has from `least` to `most` unknowns */
    int traits;
};

enum { MESH_WIDTH = 9, NEIGHBOURS = 7 };

static void add_entry(const struct mesh *m, int32_t row, int32_t column, struct csr *a) {
    uint64_t pair = min64(row, column) << 32 | max64(row, column);
    int64_t fate = m->traits & HOLES ? random_below(&pair, 10) : 9;
    if (fate < 2 || (m->traits & NO_DIAGONAL && row == column)) return;
    pair += !(m->traits & SYMMETRIC) && row < column;
    ((int32_t *)a->indices)[a->nnz] = column;
    value_set((void *)a->values, a->type, a->nnz++, fate == 2 ? 0 : random_unit(&pair) - 0.5);
}

static struct csr mesh_matrix(const struct mesh *m, lartune_value_type type, struct pool *pool) {
    static const int steps[NEIGHBOURS] = {-3 * MESH_WIDTH, -MESH_WIDTH,   -1, 0, 1,
                                          MESH_WIDTH,      3 * MESH_WIDTH};
    uint64_t seed = m->nodes;
    int32_t *starts = take(pool, m->nodes + 1L, sizeof *starts);
    for (int i = 0; i < m->nodes; i++)
        starts[i + 1] = starts[i] + m->least + (int)random_below(&seed, m->most - m->least + 1);
    int32_t n = starts[m->nodes];
    int64_t *offsets = take(pool, n + 1L, sizeof *offsets), room = 1L * n * NEIGHBOURS * m->most;
    struct csr a = {
        n,   n, 0, offsets, take(pool, room, sizeof(int32_t)), take(pool, room, value_size(type)),
        type};
    for (int node = 0, row = 0; row < n; offsets[++row] = a.nnz) {
        node += row == starts[node + 1];
        for (int i = 0; i < NEIGHBOURS; i++) {
            int other = node + steps[m->traits & UNSORTED ? (3 * i + node) % NEIGHBOURS : i];
            if (other < 0 || other >= m->nodes) continue;
            for (int32_t j = starts[other]; j < starts[other + 1]; j++) add_entry(m, row, j, &a);
        }
    }
    return a;
}

static const struct kernel *strips(void) {
    return kernel_named(spmv_registry(LARTUNE_TARGET_CPU), "strips");
}

/* With traps on, the loop masks its padding from the start. */
static void *multiply(const struct product *product, const struct csr *a, const struct trial *t,
                      int traps, struct pool *pool) {
    void *y = in_order(t->y, a->rows, NULL, a->type, pool);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(traps);
    product_apply(product,
                  &(struct operands){.alpha = t->alpha, .beta = t->beta, .x = t->x, .y = y});
    fedisableexcept(traps);
    return y;
}

/* Returns how many of the parts are stored as symmetric. */
static int check_products(const struct csr *a, int threads) {
    SCOPED_POOL(pool);
    struct trial trials[] = {new_trial(a, 1, 0, false, &pool),
                             new_trial(a, -2.5, 0.75, false, &pool),
                             new_trial(a, 2, 0.5, true, &pool), new_trial(a, 1, 0, false, &pool)};
    value_set(trials[3].x, a->type, a->cols - 1, INFINITY);
    work_out(a, &trials[3], &pool);
    int symmetric = 0;
    for (enum isa isa = FIRST_ISA; isa <= LAST_ISA; isa++) {
        struct kernel_setup setup = {.threads = threads, .isa = isa, .parameters = {a->rows % 2}};
        struct product product;
        REQUIRE(product_build(&product, a, strips(), &setup, NULL, 0));
        for (const struct trial *t = trials; t < trials + COUNT_OF(trials); t++)
            assert_rows_right(a, t, multiply(&product, a, t, 0, &pool), NULL, isa_names[isa]);
        assert_memory_equal(multiply(&product, a, trials, FE_INVALID | FE_OVERFLOW, &pool),
                            multiply(&product, a, trials, 0, &pool), a->rows * value_size(a->type));
        const struct strips_state *s = product.state;
        for (int part = symmetric = 0; part < s->parallel.split.parts; part++)
            symmetric += s->parts[part].is_symmetric;
        product_release(&product);
    }
    return symmetric;
}

static void nodes_of_every_size_with_every_trait(void **state) {
    (void)state;
    for (int i = 0; i < TRAIT_SETS; i++) {
        SCOPED_POOL(pool);
        struct mesh m = {230 + i, 1, STRIP_HEIGHT, i};
        struct csr a = mesh_matrix(&m, __builtin_parity(i), &pool);
        int threads = 1 + i % 3;
        assert_int_equal(check_products(&a, threads), m.traits & SYMMETRIC ? threads : 0);
    }
}

/* Here the first and last columns are near every strip. */
static void meshes_of_a_few_nodes(void **state) {
    (void)state;
    for (int i = 0; i < 8 * TRAIT_SETS; i++) {
        SCOPED_POOL(pool);
        struct mesh m = {1 + i % 13, 1, 1 + i % 7, i % TRAIT_SETS};
        struct csr a = mesh_matrix(&m, i / TRAIT_SETS % 2, &pool);
        check_products(&a, 1);
    }
}

enum flaw { CHANGED, MOVED_RIGHT, REPEATED_LEFT, FLAWS };

/* A row's first entry is far left of the diagonal, and its last far right. */
static void spoil(const struct csr *a, int32_t row, enum flaw flaw) {
    int32_t *columns = (int32_t *)a->indices;
    double *values = (double *)a->values;
    int64_t first = a->offsets[row], last = a->offsets[row + 1] - 1;
    if (flaw == CHANGED) values[first] = nextafter(values[first], 1);
    if (flaw == MOVED_RIGHT) columns[last]++;
    if (flaw == REPEATED_LEFT) { /* which leaves as many entries on each side as before */
        columns[first + 1] = columns[first];
        values[first + 1] = values[first];
    }
}

static void one_flaw_costs_only_its_own_part_its_symmetry(void **state) {
    (void)state;
    for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
        SCOPED_POOL(pool);
        struct csr a = mesh_matrix(&(struct mesh){300, 3, 6, SYMMETRIC}, LARTUNE_F64, &pool);
        spoil(&a, a.rows / 4, flaw);
        assert_int_equal(check_products(&a, 2), 1);
    }
}

static void nodes_are_found_and_pairs_are_stored_once(void **state) {
    (void)state;
    static const struct {
        struct mesh mesh;
        double most_bytes; /* for each entry; CSR has 12 */
    } fits[] = {
        {{900, 8, 8, 0}, 8.7},
        {{900, 5, 5, 0}, 9.9},
        {{900, 7, 7, SYMMETRIC}, 5.8},
        {{900, 3, 6, SYMMETRIC}, 6.4},
        {{900, 3, 6, SYMMETRIC | UNSORTED}, 6.4},
        {{900, 6, 6, SYMMETRIC | HOLES}, 7.6},
    };
    for (int i = 0; i < COUNT_OF(fits); i++) {
        SCOPED_POOL(pool);
        struct csr a = mesh_matrix(&fits[i].mesh, LARTUNE_F64, &pool);
        struct kernel_setup setup = {.threads = 1, .parameters = {1}};
        struct product product;
        REQUIRE(product_build(&product, &a, strips(), &setup, NULL, 0));
        double bytes = (double)product.pool.bytes / (double)a.nnz;
        if (bytes > fits[i].most_bytes) fail_msg("mesh %d: %g bytes an entry", i, bytes);
        struct kernel_estimate estimate = strips()->estimate(&a, &setup);
        assert_near(estimate.stored_bytes / (double)product.pool.bytes, 1, 0.05);
        assert_false(estimate.unsuited);
        product_release(&product);
    }
}

static void rows_that_share_no_columns_do_not_suit_it(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = case_matrix(
        &(struct matrix_case){"", 250, 30000, 30, EQUAL, ANYWHERE, ANY_VALUE}, LARTUNE_F64, &pool);
    assert_true(strips()->estimate(&a, &(struct kernel_setup){.threads = 1}).unsuited);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_of_every_size_with_every_trait),
        cmocka_unit_test(meshes_of_a_few_nodes),
        cmocka_unit_test(one_flaw_costs_only_its_own_part_its_symmetry),
        cmocka_unit_test(nodes_are_found_and_pairs_are_stored_once),
        cmocka_unit_test(rows_that_share_no_columns_do_not_suit_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
