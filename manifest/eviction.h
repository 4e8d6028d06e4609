/* Keeps a cache within its limit, by deleting the files that were least recently used.
 *
 * The limit is cut into CACHE_SLOTS slots, and a file fills a whole number of them, so one count
 * bounds both the bytes and the files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LEDGER_NAME ".lartune-ledger"

enum { CACHE_SLOTS = 4096 };

/* LARTUNE_CACHE_SIZE, or the default, in bytes. */
bool cache_limit(int64_t *bytes);

/* What one store adds. The caller sets the first two. */
struct growth {
    const char *folder;
    int64_t limit;
    int64_t slots;
    bool has_written;
};

/* A store may not take over half of the cache, or it would push out all else. */
bool growth_fits(const struct growth *growth, int64_t bytes);
/* Counts a file that was written. `earlier_bytes` is -1 if it is new. */
void growth_add(struct growth *growth, int64_t earlier_bytes, int64_t bytes);
/* Enters it in the folder's ledger, and evicts if that is full. The thread's error stays. */
void growth_settle(const struct growth *growth);

/* Deletes all of the cache's files. */
bool cache_clear(const char *folder);
