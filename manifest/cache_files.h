/* The files in a cache's folder that are the cache's. The user may keep others there. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "core/pool.h"

enum cache_file_kind { CACHED_HISTORY, CACHED_MANIFEST, CACHED_INDEX_FILE };

struct cache_file {
    const char *path;
    enum cache_file_kind kind;
    int64_t bytes;
    struct timespec used;
};

struct cache_files {
    struct cache_file *list; /* the least recently used first */
    int count;
};

/* A folder that does not exist has none. */
bool cache_files_list(const char *folder, struct pool *pool, struct cache_files *files);
