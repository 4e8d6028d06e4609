#include "manifest/eviction.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/error.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/partial.h"
#include "manifest/cache_files.h"

enum {
    MIB = 1 << 20,
    DEFAULT_LIMIT_MIB = 1024,
    SLOTS_KEPT = CACHE_SLOTS / 8 * 7, /* so that many writes share each pass over the folder */
    RECOUNT_SECONDS = 24 * 3600,      /* hosts can lose one another's appends */
    SMALL_FOLDER_BYTES = 16384,       /* of the list of its names */
};

/* The ledger is this header, and then a byte for each slot in use. Appending needs no lock. */
struct ledger_header {
    int64_t limit, counted_at;
};

bool cache_limit(int64_t *bytes) {
    *bytes = (int64_t)DEFAULT_LIMIT_MIB * MIB;
    return take_mebibytes("LARTUNE_CACHE_SIZE", bytes);
}

static int64_t slots_of(int64_t bytes, int64_t limit) {
    return bytes < 0 ? 0 : 1 + bytes / (limit / CACHE_SLOTS);
}

bool growth_fits(const struct growth *growth, int64_t bytes) {
    return growth->limit > 0 && growth->slots + slots_of(bytes, growth->limit) <= CACHE_SLOTS / 2;
}

void growth_add(struct growth *growth, int64_t earlier_bytes, int64_t bytes) {
    int64_t added = slots_of(bytes, growth->limit) - slots_of(earlier_bytes, growth->limit);
    if (added > 0) growth->slots += added;
    growth->has_written = true;
}

/* Returns the slots that are still in use, or -1. */
static int64_t evict(const char *folder, int64_t limit) {
    SCOPED_POOL(scratch);
    struct cache_files files;
    partials_remove_abandoned(folder);
    if (!cache_files_list(folder, &scratch, &files)) return -1;
    int64_t slots = 0;
    for (int i = 0; i < files.count; i++) slots += slots_of(files.list[i].bytes, limit);
    for (int i = 0; i < files.count && slots > SLOTS_KEPT; i++)
        if (unlink(files.list[i].path) == 0 || errno == ENOENT)
            slots -= slots_of(files.list[i].bytes, limit);
    return slots;
}

static int open_ledger(const char *path, int flags) {
    if (!path || !file_size_is_allowed(MIB)) return -1;
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
}

static int64_t slots_entered(int ledger) {
    struct stat status;
    return fstat(ledger, &status) == 0 ? status.st_size - (off_t)sizeof(struct ledger_header) : -1;
}

/* Returns whether the ledger can be believed, and has room. */
static bool enter(int ledger, const struct growth *growth) {
    static const char zeros[CACHE_SLOTS / 2];
    struct ledger_header header;
    int64_t now = time(NULL);
    return pread(ledger, &header, sizeof header, 0) == sizeof header &&
           header.limit == growth->limit && header.counted_at > now - RECOUNT_SECONDS &&
           header.counted_at < now + RECOUNT_SECONDS && slots_entered(ledger) <= CACHE_SLOTS &&
           write(ledger, zeros, growth->slots) == growth->slots &&
           slots_entered(ledger) <= CACHE_SLOTS;
}

/* What others enter during the pass is kept, though the pass may have counted it too. */
static void recount(const char *folder, int64_t limit) {
    SCOPED_POOL(scratch);
    struct stat status;
    const char *path = path_join(folder, LEDGER_NAME, &scratch);
    if (path && lstat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_uid != geteuid()))
        unlink(path);
    int ledger = open_ledger(path, O_WRONLY | O_CREAT);
    int64_t before = slots_entered(ledger), slots = evict(folder, limit);
    int64_t meanwhile = slots_entered(ledger) - before;
    struct ledger_header header = {limit, time(NULL)};
    if (meanwhile > 0) slots += meanwhile;
    if (ledger < 0) return;
    if (slots >= 0 && slots <= CACHE_SLOTS && ftruncate(ledger, (off_t)sizeof header + slots) == 0)
        (void)!pwrite(ledger, &header, sizeof header, 0);
    close(ledger);
}

/* In a large folder, what killed writers have left waits for the next count. */
static void sweep_once(const char *folder) {
    static atomic_flag has_swept = ATOMIC_FLAG_INIT;
    struct stat status;
    if (!atomic_flag_test_and_set(&has_swept) && stat(folder, &status) == 0 &&
        status.st_size <= SMALL_FOLDER_BYTES)
        partials_remove_abandoned(folder);
}

void growth_settle(const struct growth *growth) {
    if (!growth->has_written) return;
    struct saved_error earlier;
    save_error(&earlier);
    SCOPED_POOL(scratch);
    int ledger = open_ledger(path_join(growth->folder, LEDGER_NAME, &scratch), O_RDWR | O_APPEND);
    bool has_room = ledger >= 0 && enter(ledger, growth);
    if (ledger >= 0) close(ledger);
    if (has_room)
        sweep_once(growth->folder);
    else
        recount(growth->folder, growth->limit);
    (void)restore_error(&earlier);
}

static bool delete_file(const char *path) {
    return path && (unlink(path) == 0 || errno == ENOENT || fail_errno("%s: cannot delete", path));
}

bool cache_clear(const char *folder) {
    SCOPED_POOL(scratch);
    struct cache_files files;
    if (!cache_files_list(folder, &scratch, &files)) return false;
    for (int i = 0; i < files.count; i++)
        if (!delete_file(files.list[i].path)) return false;
    partials_remove_abandoned(folder);
    return delete_file(path_join(folder, LEDGER_NAME, &scratch));
}
