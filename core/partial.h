/* A file that is still being written, under a name of its own: lartune-HOST-RANDOM.partial. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "core/pool.h"

#define PARTIAL_SUFFIX ".partial"

/* Creates a partial file, and sets *path. It counts as in use until it is closed. A failure returns
 * NULL, and leaves its cause in errno. */
FILE *partial_create(const char *folder, mode_t mode, struct pool *pool, const char **path);
/* Removes the partial files that killed writers have left. */
void partials_remove_abandoned(const char *folder);
