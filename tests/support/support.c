#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "select/timing/reference.h"

#include "tests/support/support.h"

/* No folder can be made there, so a test has a cache only if it names its own. */
__attribute__((constructor)) static void keep_away_from_the_users_cache(void) {
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    unsetenv("LARTUNE_CACHE");
    unsetenv("LARTUNE_TUNE");
}

void stop_test(const char *file, int line, const char *what) {
    print_error("%s does not hold; the last error was: %s\n", what, error_message());
    _fail(file, line);
    abort();
}

void assert_near(double actual, double expected, double tolerance) {
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%.17g is not within %g of %.17g", actual, tolerance, expected);
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("\"%s\" lacks \"%s\"", text, part);
}

void *take(struct pool *pool, size_t count, size_t size) {
    void *memory = pool_take_zeroed(pool, count, size);
    REQUIRE(memory);
    return memory;
}

struct csr generated(enum matrix_kind kind, int32_t rows, double scatter, struct pool *pool) {
    struct recipe recipe = {.kind = kind,
                            .rows = rows,
                            .cols = kind == KIND_LAYER ? 100 : 2 * rows,
                            .degree = 6,
                            .sparsity = 0.9,
                            .block = 1,
                            .numbering = {.scatter = scatter, .run = 1},
                            .seed = 7};
    struct csr a;
    REQUIRE(generate_matrix(&recipe, pool, &a));
    return a;
}

struct csr drawn(const char *picture, struct pool *pool) {
    int32_t cols = (int32_t)strcspn(picture, " "), length = (int32_t)strlen(picture);
    struct triplets t = {.rows = (length + 1) / (cols + 1),
                         .cols = cols,
                         .entries = take(pool, length, sizeof *t.entries)};
    for (int32_t at = 0; at < length; at++)
        if (picture[at] >= '0')
            triplets_add(&t, at / (cols + 1), at % (cols + 1), picture[at] - '0');
    struct csr a;
    REQUIRE(csr_from_triplets(&t, pool, &a));
    return a;
}

int32_t *random_permutation(int32_t n, uint64_t seed, struct pool *pool) {
    int32_t *order = take(pool, n, sizeof *order);
    for (int32_t i = 0; i < n; i++) order[i] = i;
    random_shuffle(&seed, order, n);
    return order;
}

int32_t *random_order(const struct csr *a, uint64_t seed, struct pool *pool) {
    int32_t *order = take(pool, (size_t)a->rows + a->cols, sizeof *order);
    memcpy(order, random_permutation(a->rows, seed, pool), a->rows * sizeof *order);
    memcpy(order + a->rows, random_permutation(a->cols, seed, pool), a->cols * sizeof *order);
    return order;
}

int folder_setup(void **state) {
    *state = strdup("scratch-XXXXXX");
    return *state && mkdtemp(*state) ? 0 : -1;
}

int folder_teardown(void **state) {
    DIR *folder = opendir(*state);
    for (const struct dirent *file; folder && (file = readdir(folder));)
        unlinkat(dirfd(folder), file->d_name, 0);
    if (folder) closedir(folder);
    int status = rmdir(*state);
    free(*state);
    return status;
}

void assert_refused(lartune_status status, lartune_status expected, const char *cause) {
    assert_int_equal(status, expected);
    assert_contains(lartune_last_error(), cause);
}

lartune_csr view_of(const struct csr *a) {
    return (lartune_csr){sizeof(lartune_csr), a->rows, a->cols,    0,          LARTUNE_I64,
                         LARTUNE_I32,         a->type, a->offsets, a->indices, a->values};
}

void assert_multiplies(lartune_plan *plan, const struct csr *a, const int32_t *order) {
    SCOPED_POOL(pool);
    struct reference reference;
    REQUIRE(reference_compute(a, &pool, &reference));
    double *x = take(&pool, a->cols, sizeof *x), *y = take(&pool, a->rows, sizeof *y);
    for (int32_t j = 0; j < a->cols; j++)
        x[j] = ((double *)reference.x)[order && a->rows == a->cols ? order[j] : j];
    REQUIRE(lartune_spmv_f64(plan, 1, x, 0, y) == LARTUNE_OK);
    assert_true(reference_matches_y(&reference, a,
                                    (struct dense_block){y, a->rows, 1, LARTUNE_ROW_MAJOR}, order));
}

struct plan_entry entry_for(const char *kernel, const char *ordering) {
    static json_t *empty;
    if (!empty) empty = json_object();
    return (struct plan_entry){
        .key = plan_key_of((struct problem){0}, LARTUNE_TARGET_CPU, LARTUNE_F64, 2,
                           LARTUNE_VALUES_COPY, LARTUNE_VECTORS_ORIGINAL),
        .choices = {{kernel, ordering, empty, NAN, NAN}},
        .choice_count = 1,
        .chosen_by = "user",
        .gate_verdict = "skip",
        .machine = empty,
        .model = "none",
    };
}

void store_plan(const char *path, const struct csr *a, struct plan_entry entry,
                const int32_t *old_index) {
    struct matrix_identity identity;
    REQUIRE(matrix_identify(a, &identity));
    REQUIRE(manifest_store(path, &identity,
                           &(struct new_plan){.entry = entry, .old_index = old_index}));
}

double reuse_error(const struct csr *a, const struct reuse_bins *bins) {
    double exact[REUSE_BINS], sampled[REUSE_BINS], error = 0;
    REQUIRE(reuse_exact(a, bins, exact) && reuse_sampled(a, bins, sampled));
    for (int bin = 0; bin < REUSE_BINS; bin++) error += fabs(exact[bin] - sampled[bin]);
    return error;
}
