/* The work in a large folder, counted in the files that are opened, and what is found there. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/file.h"
#include "core/partial.h"
#include "io/formats.h"
#include "manifest/catalogue.h"
#include "manifest/recording.h"
#include "manifest/tally.h"
#include "shim/record/recorder.h"

#include "tests/support/support.h"

enum { CROWD = 2000, ROWS = 16 };

struct visits {
    int opened, listings;
};

static int watch(const char *folder) {
    int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    REQUIRE(watcher >= 0 &&
            inotify_add_watch(watcher, folder, IN_OPEN | IN_ACCESS | IN_CLOSE) >= 0);
    return watcher;
}

/* Since the last call. Equal events in a row are merged, so a listing is one access. */
static struct visits visits_seen(int watcher) {
    struct visits visits = {0};
    _Alignas(struct inotify_event) char events[1 << 14];
    for (ssize_t size; (size = read(watcher, events, sizeof events)) > 0;)
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            REQUIRE(!(event->mask & IN_Q_OVERFLOW));
            visits.opened += event->mask == IN_OPEN;
            visits.listings += event->mask == (IN_ACCESS | IN_ISDIR);
            at += sizeof *event + event->len;
        }
    return visits;
}

static void assert_visits(int watcher, int opened, int listings) {
    struct visits visits = visits_seen(watcher);
    assert_int_equal(visits.opened, opened);
    assert_int_equal(visits.listings, listings);
}

static void make_old(const char *path) {
    static const struct timespec long_ago[] = {{1000000000, 0}, {1000000000, 0}};
    REQUIRE(utimensat(AT_FDCWD, path, long_ago, 0) == 0);
}

/* All have one shape and one number of nonzeros, as the blocks of an even partition do. */
static struct csr numbered_matrix(int number, struct pool *pool) {
    int64_t *offsets = take(pool, ROWS + 1, sizeof *offsets);
    int32_t *indices = take(pool, ROWS, sizeof *indices);
    double *values = take(pool, ROWS, sizeof *values);
    for (int i = 0; i <= ROWS; i++) offsets[i] = i;
    for (int i = 0; i < ROWS; i++) {
        indices[i] = (i + (number >> i & 1)) % ROWS;
        values[i] = 1 + i;
    }
    return (struct csr){ROWS, ROWS, ROWS, offsets, indices, values, LARTUNE_F64};
}

static struct matrix_identity numbered_identity(int number) {
    SCOPED_POOL(pool);
    struct csr a = numbered_matrix(number, &pool);
    struct matrix_identity identity;
    REQUIRE(matrix_identify(&a, &identity));
    return identity;
}

static const char *recorded_path(const char *folder, int number, const char *suffix,
                                 struct pool *pool) {
    char label[LABEL_TEXT_LENGTH];
    struct matrix_identity identity = numbered_identity(number);
    return pool_print(pool, "%s/%s%s", folder, label_text(&identity, label), suffix);
}

/* In place, as cp writes. Sorting the keys puts a long field before "matrix". */
static void write_manifest(const char *path, int number, int threads, bool is_sorted) {
    struct matrix_identity identity = numbered_identity(number);
    struct plan_entry entry = entry_for("merbit", "none");
    entry.key.threads = threads;
    json_auto_t *root = json_pack("{s:i, s:o, s:[o], s:o}", "format_version", 1, "matrix",
                                  identity_to_json(&identity), "plans", plan_entry_to_json(&entry),
                                  "comment", json_sprintf("%2000s", "}"));
    REQUIRE(json_dump_file(root, path, is_sorted ? JSON_SORT_KEYS : JSON_INDENT(2)) == 0);
}

static void write_crowd(const char *folder, int count) {
    for (int number = 0; number < count; number++) {
        SCOPED_POOL(pool);
        write_manifest(recorded_path(folder, number, MANIFEST_SUFFIX, &pool), number, 4, false);
    }
}

static void assert_described(const char *folder, int number, const char *part) {
    SCOPED_POOL(pool);
    struct csr a = numbered_matrix(number, &pool);
    lartune_csr view = view_of(&a);
    lartune_options options = {.size = sizeof options, .manifest = folder, .threads = 2};
    lartune_plan *plan = NULL;
    REQUIRE(lartune_plan_create(&plan, &view, &options) == LARTUNE_OK);
    assert_contains(lartune_plan_description(plan), part);
    lartune_plan_destroy(plan);
}

static void a_search_opens_only_the_recorded_matrixs_own_manifest(void **state) {
    write_crowd(*state, CROWD);
    make_old(*state);
    int watcher = watch(*state);
    assert_described(*state, CROWD, "no manifest for this matrix");
    assert_visits(watcher, 0, 1);
    assert_described(*state, CROWD + 1, "no manifest for this matrix");
    assert_visits(watcher, 0, 0);
    assert_described(*state, CROWD / 2, "kernel merbit");
    assert_visits(watcher, 1, 0);
    close(watcher);
}

static void manifests_with_other_names_are_opened_once(void **state) {
    enum { COUNT = 2 * FEW_MANIFESTS };
    for (int number = 0; number < COUNT; number++) {
        SCOPED_POOL(pool);
        const char *path = pool_print(&pool, "%s/%d" MANIFEST_SUFFIX, (char *)*state, number);
        write_manifest(path, number, 2, false);
        make_old(path);
    }
    make_old(*state);
    int watcher = watch(*state);
    assert_described(*state, COUNT, "no manifest for this matrix");
    assert_visits(watcher, COUNT, 1);
    assert_described(*state, 7, "/7" MANIFEST_SUFFIX);
    assert_visits(watcher, 1, 0);
    close(watcher);
}

static void changes_by_hand_are_seen_at_once(void **state) {
    SCOPED_POOL(pool);
    const char *folder = *state, *mine = path_join(folder, "mine" MANIFEST_SUFFIX, &pool);
    write_crowd(folder, 2 * FEW_MANIFESTS);
    for (int is_remembered = 0; is_remembered < 2; is_remembered++) {
        const char *recorded = recorded_path(folder, is_remembered, MANIFEST_SUFFIX, &pool);
        if (is_remembered) make_old(folder);
        assert_described(folder, is_remembered, recorded);
        write_manifest(mine, is_remembered, 2, true); /* a nearer plan */
        make_old(mine);
        if (is_remembered) make_old(folder);
        assert_described(folder, is_remembered, mine);
        write_manifest(mine, CROWD, 2, false);
        assert_described(folder, CROWD, mine);
        assert_described(folder, is_remembered, recorded);
        REQUIRE(rename(recorded, mine) == 0);
        assert_described(folder, is_remembered, mine);
        assert_described(folder, CROWD, "no manifest for this matrix");
        REQUIRE(unlink(mine) == 0);
        assert_described(folder, is_remembered, "no manifest for this matrix");
    }
}

static void a_small_folder_believes_no_name(void **state) {
    SCOPED_POOL(pool);
    const char *path = recorded_path(*state, 0, MANIFEST_SUFFIX, &pool);
    write_crowd(*state, FEW_MANIFESTS);
    write_manifest(path, CROWD, 2, false);
    assert_described(*state, CROWD, path);
}

static void store_ordered(struct sweep *sweep, int number, uint64_t seed) {
    SCOPED_POOL(pool);
    struct matrix_identity identity = numbered_identity(number);
    struct new_plan plan = {.entry = entry_for("csr", "rcm"),
                            .old_index = random_permutation(ROWS, seed, &pool)};
    REQUIRE(manifest_store_among(
        sweep, recorded_path(sweep->folder, number, MANIFEST_SUFFIX, &pool), &identity, &plan));
}

static int count_files(const char *folder, const char *suffix) {
    SCOPED_POOL(pool);
    int count = 0;
    for (char **path = folder_list(folder, suffix, &pool); path && *path; path++) count++;
    return count;
}

static void stores_share_their_passes_over_the_folder(void **state) {
    enum { COUNT = 200 };
    int watcher = watch(*state);
    for (int round = 0; round < 2; round++) {
        struct sweep sweep = {.folder = *state};
        int opened = 0, listings = 0;
        for (int number = 0; number < COUNT; number++) {
            store_ordered(&sweep, number, 1 + round * COUNT + number);
            struct visits visits = visits_seen(watcher);
            opened += visits.opened;
            listings += visits.listings;
        }
        sweep_finish(&sweep);
        assert_in_range(opened, COUNT, (round ? 20 : 2) * COUNT);
        assert_in_range(listings, 1, round ? 20 : 2);
        assert_int_equal(count_files(*state, ".npy"), COUNT);
        visits_seen(watcher);
    }
    struct sweep sweep = {.folder = *state};
    store_ordered(&sweep, 0, 1 + COUNT); /* the same order, so nothing is retired */
    sweep_finish(&sweep);
    assert_int_equal(visits_seen(watcher).opened, 3);
    close(watcher);
}

/* The second store's manifest is not one that a sweep reads, as if it had come just too late. */
static void a_retired_file_stays_if_a_store_takes_it_up(void **state) {
    SCOPED_POOL(pool);
    struct sweep sweep = {.folder = *state, .last_length = CROWD};
    store_ordered(&sweep, 0, 1);
    store_ordered(&sweep, 0, 2);
    struct csr a = numbered_matrix(1, &pool);
    store_plan(path_join(*state, "late", &pool), &a, entry_for("csr", "rcm"),
               random_permutation(ROWS, 1, &pool));
    sweep_finish(&sweep);
    assert_int_equal(count_files(*state, ".npy"), 2);
}

static void only_abandoned_partial_files_are_removed(void **state) {
    SCOPED_POOL(pool);
    const char *paths[2] = {NULL, NULL};
    const char *foreign = path_join(*state, "lartune-elsewhere-1" PARTIAL_SUFFIX, &pool);
    const char *users = path_join(*state, "download" PARTIAL_SUFFIX, &pool);
    FILE *files[] = {partial_create(*state, 0666, &pool, &paths[0]),
                     partial_create(*state, 0666, &pool, &paths[1]), fopen(foreign, "w"),
                     fopen(users, "w")};
    for (int i = 1; i < COUNT_OF(files); i++) REQUIRE(files[i] && fclose(files[i]) == 0);
    make_old(users);
    partials_remove_abandoned(*state);
    assert_false(is_regular_file(paths[1]));
    assert_true(is_regular_file(foreign));
    make_old(foreign);
    partials_remove_abandoned(*state);
    assert_false(is_regular_file(foreign));
    assert_true(is_regular_file(paths[0]) && is_regular_file(users));
    REQUIRE(files[0] && fclose(files[0]) == 0);
}

static bool record(const struct recorder *recorder, const char *folder, int number, int room) {
    SCOPED_POOL(pool);
    struct csr a = numbered_matrix(number, &pool);
    lartune_csr view = view_of(&a);
    char name[RECORDING_NAME_LENGTH];
    struct recorded_counts counts = {.library = "test", .threads = 1, .calls = 1, .loads = 1};
    return recorder->save_matrix(folder, &view, &counts.problem, false, room * petsc_file_bytes(&a),
                                 name) &&
           recorder->add_counts(folder, name, &counts);
}

static void recording_seldom_counts_the_folder_and_keeps_its_limit(void **state) {
    enum { COUNT = 400, LAST = 100 };
    SCOPED_POOL(pool);
    void *module = dlopen(path_from_command("lib/liblartune_record.so", &pool), RTLD_NOW);
    const struct recorder *recorder = module ? dlsym(module, "lartune_recorder_5") : NULL;
    REQUIRE(recorder);
    for (int number = 0; number < COUNT - LAST; number++)
        REQUIRE(record(recorder, *state, number, COUNT));
    int watcher = watch(*state);
    for (int number = COUNT - LAST; number < COUNT + LAST; number++)
        assert_int_equal(record(recorder, *state, number, COUNT), number < COUNT);
    assert_contains(recorder->last_error(), "--max-disk");
    assert_in_range(visits_seen(watcher).listings, 1, LAST / 10);
    close(watcher);
    REQUIRE(unlink(recorded_path(*state, 0, RECORDED_MATRIX_SUFFIX, &pool)) == 0);
    make_old(*state); /* or the deletion could fall in the same tick as the last save */
    assert_true(record(recorder, *state, COUNT, COUNT));
    assert_false(record(recorder, *state, COUNT + 1, COUNT));
    REQUIRE(unlink(path_join(*state, TALLY_NAME, &pool)) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_search_opens_only_the_recorded_matrixs_own_manifest),
        IN_FOLDER(manifests_with_other_names_are_opened_once),
        IN_FOLDER(changes_by_hand_are_seen_at_once),
        IN_FOLDER(a_small_folder_believes_no_name),
        IN_FOLDER(stores_share_their_passes_over_the_folder),
        IN_FOLDER(a_retired_file_stays_if_a_store_takes_it_up),
        IN_FOLDER(only_abandoned_partial_files_are_removed),
        IN_FOLDER(recording_seldom_counts_the_folder_and_keeps_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
