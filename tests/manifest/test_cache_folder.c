/* The cache's place, privacy and size, and what faults and other processes do to it. */
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/file.h"
#include "manifest/cache.h"
#include "manifest/cache_files.h"
#include "manifest/eviction.h"

#include "tests/support/support.h"

enum { ROWS = 10000, MIB = 1 << 20, NOBODY = 65534 };

static const char HISTORY[] = "5x5-0123456789abcdef";

static struct pool pool;

static const char *in(const char *folder, const char *name) {
    return path_join(folder, name, &pool);
}

static struct stat status_of(const char *path) {
    struct stat status;
    REQUIRE(lstat(path, &status) == 0);
    return status;
}

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    fputs(text, file);
    fclose(file);
}

static struct matrix_identity numbered(int number) {
    struct matrix_identity matrix = {ROWS, ROWS, ROWS, ""};
    snprintf(matrix.fingerprint, sizeof matrix.fingerprint, "%016x%016x", number, 0);
    return matrix;
}

static const char *manifest_of(const char *folder, int number) {
    struct matrix_identity matrix = numbered(number);
    return cache_manifest_path(folder, &matrix, &pool);
}

/* Each matrix has an order of its own, of 40 KB. */
static bool store(const char *folder, int number, int threads) {
    SCOPED_POOL(scratch);
    struct matrix_identity matrix = numbered(number);
    struct new_plan plan = {.entry = entry_for("csr", "rcm"),
                            .old_index = random_permutation(ROWS, 1 + number, &scratch)};
    plan.entry.key.threads = threads;
    return cache_store(folder, &matrix, &plan);
}

/* Or -1 if the manifest or an order is missing or damaged. */
static int count_plans(const char *path) {
    SCOPED_MANIFEST(manifest);
    const int32_t *order = NULL;
    if (!path || !manifest_read(path, &manifest)) return -1;
    for (int i = 0; i < manifest.plan_count; i++)
        if (!manifest_permutation(&manifest, &manifest.plans[i], &manifest.pool, &order)) return -1;
    return manifest.plan_count;
}

static bool write_calls(const char *folder, const char *name, int calls) {
    json_auto_t *root = json_pack("{s:i}", "calls", calls);
    return cache_write_history(folder, name, root);
}

static int read_calls(const char *folder) {
    json_auto_t *root = cache_read_history(folder, HISTORY);
    return root ? (int)json_integer_value(json_object_get(root, "calls")) : -1;
}

static struct cache_files files_in(const char *folder) {
    struct cache_files files;
    REQUIRE(cache_files_list(folder, &pool, &files));
    return files;
}

static void assert_not_opened(const char *given, const char *cause) {
    assert_null(cache_open(given, &pool));
    assert_contains(error_message(), cause);
}

static void the_folder_is_the_first_that_is_named(void **state) {
    char *folder = realpath(*state, NULL);
    int start = open(".", O_RDONLY);
    REQUIRE(folder && start >= 0 && chdir(folder) == 0);
    nlink_t links = status_of(folder).st_nlink;
    unsetenv("LARTUNE_CACHE");
    unsetenv("HOME");
    setenv("XDG_CACHE_HOME", "relative", 1);
    assert_not_opened(NULL, "none of LARTUNE_CACHE");
    setenv("HOME", folder, 1);
    assert_string_equal(cache_open(NULL, &pool), in(folder, ".cache/lartune"));
    setenv("XDG_CACHE_HOME", in(folder, "xdg"), 1);
    setenv("LARTUNE_CACHE", "", 1);
    assert_string_equal(cache_open(NULL, &pool), in(folder, "xdg/lartune"));
    setenv("LARTUNE_CACHE", "named", 1);
    assert_string_equal(cache_open(NULL, &pool), in(folder, "named"));
    assert_string_equal(cache_open("given", &pool), in(folder, "given"));
    assert_not_opened("", "empty");
    assert_not_opened("/dev/null", "not a folder");
    setenv("LARTUNE_CACHE_SIZE", "1G", 1);
    assert_not_opened(NULL, "LARTUNE_CACHE_SIZE is \"1G\"");
    unsetenv("LARTUNE_CACHE_SIZE");
    REQUIRE(fchdir(start) == 0 && close(start) == 0);
    assert_int_equal(status_of(folder).st_nlink, links); /* nothing was created */
    free(folder);
}

static void what_is_written_is_private_under_any_umask(void **state) {
    const char *folder = in(*state, "a/b");
    mode_t earlier = umask(0);
    REQUIRE(store(folder, 0, 1) && write_calls(folder, HISTORY, 7));
    assert_int_equal(umask(earlier), 0);
    assert_int_equal(read_calls(folder), 7);
    assert_int_equal(status_of(folder).st_mode & 0777, 0700);
    assert_int_equal(status_of(in(*state, "a")).st_mode & 0777, 0700);
    struct cache_files files = files_in(folder);
    assert_int_equal(files.count, 3);
    for (int i = 0; i < files.count; i++)
        assert_int_equal(status_of(files.list[i].path).st_mode & 0777, 0600);
    REQUIRE(cache_clear(folder) && rmdir(folder) == 0 && rmdir(in(*state, "a")) == 0);
}

static void a_folder_that_others_can_write_to_is_refused(void **state) {
    const char *folder = *state;
    REQUIRE(chmod(folder, 0755) == 0 && cache_open(folder, &pool) && chmod(folder, 01777) == 0);
    assert_not_opened(folder, "other users can write");
    assert_false(store(folder, 0, 1) || write_calls(folder, HISTORY, 1));
    assert_int_equal(files_in(folder).count, 0);
    REQUIRE(chmod(folder, 0775) == 0);
    if (geteuid() != 0) {
        assert_not_opened("/", "belongs to another user");
        return;
    }
    bool is_personal = true;
    for (const struct passwd *user; (user = getpwent());)
        is_personal &= user->pw_uid == 0 || user->pw_gid != 0;
    endpwent();
    REQUIRE(chown(folder, 0, 0) == 0);
    assert_int_equal(cache_open(folder, &pool) != NULL, is_personal && !*getgrgid(0)->gr_mem);
    REQUIRE(chown(folder, 0, NOBODY) == 0);
    assert_not_opened(folder, "other users can write");
    REQUIRE(chmod(folder, 0700) == 0 && write_calls(folder, HISTORY, 1) && store(folder, 0, 1));
    for (int i = 0; i < 3; i++) REQUIRE(chown(files_in(folder).list[i].path, NOBODY, 0) == 0);
    assert_int_equal(read_calls(folder), -1);
    assert_null(manifest_of(folder, 0));
    REQUIRE(chown(folder, NOBODY, 0) == 0);
    assert_not_opened(folder, "belongs to another user");
}

enum damage { EMPTY, TRUNCATED, NOT_AN_OBJECT, FIFO, LINK, DAMAGES };

static void damage(const char *path, enum damage kind, const char *target) {
    REQUIRE(unlink(path) == 0);
    if (kind < FIFO) write_text(path, (const char *[]){"", "{\"calls\": 1", "[1]"}[kind]);
    if (kind == FIFO) REQUIRE(mkfifo(path, 0600) == 0);
    if (kind == LINK) REQUIRE(symlink(target, path) == 0);
}

static void damaged_files_are_passed_over_and_replaced(void **state) {
    const char *folder = *state, *users = in(folder, "notes");
    write_text(users, "{}");
    REQUIRE(store(folder, 0, 1) && write_calls(folder, HISTORY, 1));
    const char *manifest = manifest_of(folder, 0);
    for (enum damage kind = 0; kind < DAMAGES; kind++) {
        struct cache_files files = files_in(folder);
        assert_int_equal(files.count, 3);
        for (int i = 0; i < files.count; i++) damage(files.list[i].path, kind, users);
        damage(in(folder, LEDGER_NAME), kind, users);
        assert_int_equal(read_calls(folder), -1);
        assert_int_equal(count_plans(manifest_of(folder, 0)), -1);
        cache_touch(manifest);
        REQUIRE(store(folder, 0, 1) && write_calls(folder, HISTORY, 2));
        assert_int_equal(count_plans(manifest_of(folder, 0)), 1);
        assert_int_equal(read_calls(folder), 2);
        assert_true(S_ISREG(status_of(in(folder, LEDGER_NAME)).st_mode));
    }
    assert_int_equal(status_of(users).st_size, 2);
    REQUIRE(store(folder, 1, 2) && rename(manifest_of(folder, 1), manifest) == 0);
    REQUIRE(store(folder, 0, 1) && count_plans(manifest) == 1); /* and not the other matrix's */
    REQUIRE(store(folder, 0, 2) && count_plans(manifest) == 2);
}

static void a_held_lock_and_a_file_size_limit_stop_nothing(void **state) {
    const char *folder = *state;
    SCOPED_FOLDER_LOCK(held);
    REQUIRE(folder_lock(folder, &held) && store(folder, 0, 1) && write_calls(folder, HISTORY, 1));
    struct rlimit earlier;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &earlier) == 0);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, earlier.rlim_max}) == 0);
    bool is_counted = write_calls(folder, "6x6-0123456789abcdef", 2),
         is_stored = store(folder, 0, 2);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &earlier) == 0);
    assert_true(is_counted && !is_stored);
    assert_contains(error_message(), "File too large");
    assert_int_equal(count_plans(manifest_of(folder, 0)), 1);
}

static void a_read_only_cache_is_still_read(void **state) {
    const char *folder = *state;
    bool is_root = geteuid() == 0;
    REQUIRE(!is_root || (chown(folder, NOBODY, NOBODY) == 0 && seteuid(NOBODY) == 0));
    bool was_written = store(folder, 0, 1) && write_calls(folder, HISTORY, 1);
    chmod(folder, 0500);
    bool is_written = store(folder, 0, 2) || write_calls(folder, HISTORY, 2);
    bool is_read = cache_open(folder, &pool) && read_calls(folder) == 1 &&
                   count_plans(manifest_of(folder, 0)) == 1;
    REQUIRE(chmod(folder, 0700) == 0 && (!is_root || seteuid(0) == 0));
    assert_true(was_written && !is_written && is_read);
}

/* Makes all files a minute older, so that no order of use rests on the clock's resolution. */
static int64_t age_and_count_bytes(const char *folder) {
    int64_t bytes = 0;
    struct cache_files files = files_in(folder);
    for (const struct cache_file *f = files.list; f < files.list + files.count; f++) {
        struct timespec then = {f->used.tv_sec - 60, f->used.tv_nsec};
        REQUIRE(utimensat(AT_FDCWD, f->path, (struct timespec[]){then, then}, 0) == 0);
        bytes += f->bytes;
    }
    return bytes;
}

static void the_least_recently_used_go_and_the_users_files_stay(void **state) {
    enum { COUNT = 60, FAVOURITE = 1 };
    static const char *const others[] = {"notes.txt", "5x5-0123.history.json",
                                         "order-of-the-rows-here.npy"};
    const char *folder = *state, *mine = in(folder, "mine" MANIFEST_SUFFIX);
    for (int i = 0; i < COUNT_OF(others); i++) write_text(in(folder, others[i]), "");
    REQUIRE(store(folder, 0, 1) && rename(manifest_of(folder, 0), mine) == 0);
    setenv("LARTUNE_CACHE_SIZE", "1", 1);
    for (int number = 1; number < COUNT; number++) {
        REQUIRE(store(folder, number, 1));
        cache_touch(manifest_of(folder, FAVOURITE));
        assert_in_range(age_and_count_bytes(folder), 1, MIB);
    }
    assert_in_range(age_and_count_bytes(folder), MIB / 4 * 3, MIB);
    for (int number = 1; number < COUNT; number++) {
        const char *path = manifest_of(folder, number);
        if (number == FAVOURITE || number > COUNT - 15) assert_true(is_regular_file(path));
        if (number != FAVOURITE && number < COUNT - 30) assert_false(is_regular_file(path));
        if (is_regular_file(path)) assert_int_equal(count_plans(path), 1);
    }
    setenv("LARTUNE_CACHE_SIZE", "0", 1);
    assert_false(store(folder, 0, 1) || write_calls(folder, HISTORY, 1));
    assert_int_equal(count_plans(manifest_of(folder, FAVOURITE)), 1);
    unsetenv("LARTUNE_CACHE_SIZE");
    REQUIRE(cache_clear(folder));
    assert_int_equal(files_in(folder).count, 0);
    assert_int_equal(count_plans(mine), 1);
    for (int i = 0; i < COUNT_OF(others); i++) assert_true(is_regular_file(in(folder, others[i])));
}

static bool was_listed(int watcher) {
    _Alignas(struct inotify_event) char events[1 << 12];
    return read(watcher, events, sizeof events) > 0 &&
           ((const struct inotify_event *)events)->mask & IN_ISDIR;
}

static void the_files_are_bounded_with_few_passes(void **state) {
    enum { MORE = 600 };
    const char *folder = *state, *seed = in(folder, "seed");
    write_text(seed, "{}");
    for (int i = 0; i < CACHE_SLOTS; i++)
        REQUIRE(link(seed, pool_print(&pool, "%s/1x1-%016x" HISTORY_SUFFIX, folder, i)) == 0);
    int watcher = inotify_init1(IN_NONBLOCK), passes = 0;
    REQUIRE(inotify_add_watch(watcher, folder, IN_CLOSE_NOWRITE) >= 0);
    for (int i = 0; i < MORE; i++) {
        REQUIRE(write_calls(folder, pool_print(&pool, "2x2-%016x", i), 1));
        passes += was_listed(watcher);
    }
    close(watcher);
    assert_int_equal(passes, 2);
    assert_in_range(files_in(folder).count, CACHE_SLOTS / 8 * 7, CACHE_SLOTS - MORE / 2);
}

/* Whatever a reader finds is whole, though the writers also evict. */
static bool write_beside_others(const char *folder, int rank) {
    for (int round = 0; round < 8; round++)
        if (!store(folder, 0, 1 + rank) || !store(folder, 1 + rank * 8 + round, 1) ||
            !write_calls(folder, HISTORY, rank) ||
            (read_calls(folder) < 0 && !strstr(error_message(), "No such file")))
            return false;
    return true;
}

static void eight_processes_share_a_new_cache(void **state) {
    enum { RANKS = 8 };
    const char *folder = in(*state, "new");
    setenv("LARTUNE_CACHE_SIZE", "1", 1);
    for (int rank = 0; rank < RANKS; rank++)
        if (fork() == 0) _exit(!write_beside_others(folder, rank));
    for (int rank = 0, status = 0; rank < RANKS; rank++) REQUIRE(wait(&status) > 0 && status == 0);
    REQUIRE(store(folder, 0, 1));
    unsetenv("LARTUNE_CACHE_SIZE");
    assert_in_range(count_plans(manifest_of(folder, 0)), 1, RANKS);
    assert_in_range(age_and_count_bytes(folder), 1, MIB + MIB / 2);
    REQUIRE(cache_clear(folder) && rmdir(folder) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(the_folder_is_the_first_that_is_named),
        IN_FOLDER(what_is_written_is_private_under_any_umask),
        IN_FOLDER(a_folder_that_others_can_write_to_is_refused),
        IN_FOLDER(damaged_files_are_passed_over_and_replaced),
        IN_FOLDER(a_held_lock_and_a_file_size_limit_stop_nothing),
        IN_FOLDER(a_read_only_cache_is_still_read),
        IN_FOLDER(the_least_recently_used_go_and_the_users_files_stay),
        IN_FOLDER(the_files_are_bounded_with_few_passes),
        IN_FOLDER(eight_processes_share_a_new_cache),
    };
    unsetenv("LARTUNE_CACHE_SIZE");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pool_release(&pool);
    return failures;
}
