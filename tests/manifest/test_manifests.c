/* How the runtime finds and follows a plan: a manifest changes speed and rounding, nothing else. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "io/input.h"
#include "manifest/index_file.h"

#include "tests/support/support.h"

struct scene {
    void *folder;
    const char *path;
    struct csr a;
    int32_t *order;
    lartune_options options;
    struct pool pool;
};

static int scene_setup(void **state) {
    struct scene *s = *state = calloc(1, sizeof *s);
    if (!s || folder_setup(&s->folder)) return -1;
    s->path = pool_print(&s->pool, "%s/a.lartune.json", (char *)s->folder);
    s->a = generated(KIND_MESH2D, 400, 1, &s->pool);
    s->order = random_permutation(s->a.rows, 1, &s->pool);
    s->options = (lartune_options){.size = sizeof s->options, .manifest = s->folder, .threads = 2};
    return 0;
}

static int scene_teardown(void **state) {
    struct scene *s = *state;
    int status = folder_teardown(&s->folder);
    pool_release(&s->pool);
    free(s);
    return status;
}

/* The product must be right, and the description must hold both texts. */
static void assert_plan(const struct scene *s, const char *choice, const char *note) {
    SCOPED_POOL(pool);
    lartune_plan *plan = NULL;
    lartune_csr view = view_of(&s->a);
    int32_t *order = take(&pool, s->a.rows, sizeof *order);
    REQUIRE(lartune_plan_create(&plan, &view, &s->options) == LARTUNE_OK);
    REQUIRE(lartune_plan_permutation(plan, order) == LARTUNE_OK);
    assert_multiplies(plan, &s->a, s->options.vectors == LARTUNE_VECTORS_PERMUTED ? order : NULL);
    assert_contains(lartune_plan_description(plan), choice);
    assert_contains(lartune_plan_description(plan), note);
    if (strstr(choice, "rcm")) assert_memory_equal(order, s->order, s->a.rows * sizeof *order);
    lartune_plan_destroy(plan);
}

static void assert_not_tuned(const struct scene *s, const char *cause) {
    lartune_plan *plan = NULL;
    lartune_csr view = view_of(&s->a);
    assert_int_equal(lartune_plan_create(&plan, &view, &s->options), LARTUNE_NOT_TUNED);
    assert_contains(lartune_last_error(), cause);
}

static void add_runner_up(struct plan_entry *entry, const char *kernel, const char *ordering) {
    entry->choices[entry->choice_count++] = entry_for(kernel, ordering).choices[0];
}

static void overwrite(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static const char *permutation_path(struct scene *s) {
    char **paths = folder_list(s->folder, ".npy", &s->pool);
    REQUIRE(paths && paths[0] && !paths[1]);
    return paths[0];
}

static void a_file_a_folder_or_the_variable_gives_the_plan(void **state) {
    struct scene *s = *state;
    assert_plan(s, "kernel csr, ordering none, the default", "no manifest for this matrix");
    store_plan(s->path, &s->a, entry_for("sliced", "rcm"), s->order);
    assert_plan(s, "kernel sliced, ordering rcm", s->path);
    s->options.manifest = s->path;
    assert_plan(s, "kernel sliced, ordering rcm", s->path);
    setenv("LARTUNE_MANIFESTS", s->folder, 1);
    s->options.manifest = NULL;
    assert_plan(s, "kernel sliced, ordering rcm", s->path);
    s->options.manifest = "";
    assert_plan(s, "kernel csr", "no manifest was given");
    unsetenv("LARTUNE_MANIFESTS");
    s->options.manifest = "absent.json";
    assert_plan(s, "kernel csr", "No such file");
    s->options.require_tuned = 1;
    assert_not_tuned(s, "absent.json");
}

static void a_manifest_of_another_matrix_is_not_followed(void **state) {
    struct scene *s = *state;
    struct csr other = generated(KIND_MESH2D, 400, 0, &s->pool);
    assert_true(other.rows == s->a.rows && other.nnz == s->a.nnz);
    store_plan(s->path, &other, entry_for("sliced", "rcm"), s->order);
    assert_plan(s, "kernel csr", "no manifest for this matrix");
}

static void the_nearest_plan_stands_in(void **state) {
    struct scene *s = *state;
    struct plan_entry live = entry_for("merbit", "none"), four = entry_for("sliced", "none");
    struct plan_entry many = entry_for("twophase", "none"), foreign = entry_for("csr", "none");
    live.key.values = LARTUNE_VALUES_LIVE;
    four.key.threads = 4;
    many.key.threads = 64;
    foreign.key.target = "elsewhere";
    store_plan(s->path, &s->a, foreign, NULL);
    assert_plan(s, "the default", "has no plan for spmv on cpu");
    store_plan(s->path, &s->a, many, NULL);
    s->options.values = LARTUNE_VALUES_LIVE;
    assert_plan(s, "the default", "live values");
    s->options.values = LARTUNE_VALUES_COPY;
    store_plan(s->path, &s->a, four, NULL);
    assert_plan(s, "kernel sliced", "4 threads");
    unlink(s->path);
    store_plan(s->path, &s->a, live, NULL);
    assert_plan(s, "kernel merbit", "live values");
}

static void an_unknown_or_declining_kernel_gives_way(void **state) {
    struct scene *s = *state;
    struct plan_entry entry = entry_for("from-the-future", "rcm");
    store_plan(s->path, &s->a, entry, s->order);
    assert_plan(s, "kernel csr, ordering none, the default", "from-the-future is unknown");
    add_runner_up(&entry, "sliced", "pgorder"); /* its permutation is not stored */
    add_runner_up(&entry, "merbit", "rcm");
    store_plan(s->path, &s->a, entry, s->order);
    assert_plan(s, "kernel merbit, ordering rcm", "from-the-future is unknown");
    json_auto_t *absurd = json_pack("{s:i}", "tile_rows", 1000003);
    entry.choices[0] = (struct plan_choice){"twophase", "rcm", absurd, 1, 1};
    store_plan(s->path, &s->a, entry, s->order);
    assert_plan(s, "kernel merbit, ordering rcm", "twophase declines");
}

static void a_bad_permutation_costs_only_time(void **state) {
    struct scene *s = *state;
    struct plan_entry entry = entry_for("sliced", "rcm");
    add_runner_up(&entry, "merbit", "rcm");
    add_runner_up(&entry, "twophase", "none");
    int32_t first = s->order[0];
    const int32_t bad[] = {s->order[1], -1, s->a.rows};
    for (int i = 0; i < COUNT_OF(bad); i++) { /* each under its own true hash */
        s->order[0] = bad[i];
        store_plan(s->path, &s->a, entry, s->order);
        assert_plan(s, "kernel twophase, ordering none", "not a permutation");
    }
    s->order[0] = first;
    store_plan(s->path, &s->a, entry, s->order);
    const char *path = permutation_path(s);
    struct index_file other =
        index_file_of("order", random_permutation(s->a.rows, 2, &s->pool), s->a.rows);
    REQUIRE(file_replace(path, index_file_print, &other));
    assert_plan(s, "kernel twophase, ordering none", "does not match the hash");
    REQUIRE(truncate(path, 500) == 0);
    assert_plan(s, "kernel twophase, ordering none", "truncated");
    unlink(path);
    assert_plan(s, "kernel twophase, ordering none", "No such file");
}

static void permuted_vectors_never_fall_back_to_another_order(void **state) {
    struct scene *s = *state;
    struct plan_entry entry = entry_for("from-the-future", "rcm");
    add_runner_up(&entry, "sliced", "none");
    s->options.vectors = LARTUNE_VECTORS_PERMUTED;
    assert_not_tuned(s, "no manifest");
    store_plan(s->path, &s->a, entry, s->order);
    assert_not_tuned(s, "permuted vectors");
    entry.key.vectors = LARTUNE_VECTORS_PERMUTED;
    store_plan(s->path, &s->a, entry, s->order);
    assert_plan(s, "kernel csr, ordering rcm", "unknown");
    unlink(permutation_path(s));
    assert_not_tuned(s, "No such file");
}

static void no_damage_to_the_manifest_changes_the_product(void **state) {
    struct scene *s = *state;
    struct plan_entry entry = entry_for("twophase", "rcm");
    json_auto_t *parameters = json_pack("{s:i, s:i}", "tile_rows", 16, "tile_cols", 64);
    entry.choices[0].parameters = parameters;
    add_runner_up(&entry, "sliced", "none");
    store_plan(s->path, &s->a, entry, s->order);
    struct bytes text = {0};
    REQUIRE(bytes_read(s->path, &text));
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == ' ') continue;
        overwrite(s->path, text.data, at);
        assert_plan(s, "kernel", at + 1 < text.size ? "truncated" : "twophase");
        text.data[at] ^= 4;
        overwrite(s->path, text.data, text.size);
        assert_plan(s, "kernel", "");
        text.data[at] ^= 4;
    }
    free(text.data);
}

static void the_fingerprint_is_of_the_set_of_positions(void **state) {
    struct scene *s = *state;
    const struct csr a = drawn("1.2 ... 34.", &s->pool);
    const struct csr messy = {
        3, 3, 6, (int64_t[]){0, 4, 4, 6}, (int32_t[]){2, 0, 2, 0, 1, 0}, NULL, LARTUNE_F32};
    const char *const different[] = {"1.2 ... 340", "1.2 34. ...", "34. ... 1.2", "1.2. .... 34..",
                                     "1.2 ... 3.4"};
    struct matrix_identity identity, other;
    REQUIRE(matrix_identify(&a, &identity) && matrix_identify(&messy, &other));
    assert_true(matrix_identity_equal(&identity, &other));
    assert_int_equal(other.nnz, 4);
    for (int i = 0; i < COUNT_OF(different); i++) {
        struct csr b = drawn(different[i], &s->pool);
        REQUIRE(matrix_identify(&b, &other));
        assert_string_not_equal(identity.fingerprint, other.fingerprint);
    }
}

#define IN_SCENE(test) cmocka_unit_test_setup_teardown(test, scene_setup, scene_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(a_file_a_folder_or_the_variable_gives_the_plan),
        IN_SCENE(a_manifest_of_another_matrix_is_not_followed),
        IN_SCENE(the_nearest_plan_stands_in),
        IN_SCENE(an_unknown_or_declining_kernel_gives_way),
        IN_SCENE(a_bad_permutation_costs_only_time),
        IN_SCENE(permuted_vectors_never_fall_back_to_another_order),
        IN_SCENE(no_damage_to_the_manifest_changes_the_product),
        IN_SCENE(the_fingerprint_is_of_the_set_of_positions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
