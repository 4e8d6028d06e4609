/* The folder in which tuning on first use is remembered. docs/cache.md gives the rules.
 *
 * These run inside other people's programs, so none prints, waits for long or raises a signal. */
#pragma once

#include "manifest/manifest.h"

#define HISTORY_SUFFIX ".history.json"

/* The absolute folder: the one given, or for NULL the user's. */
const char *cache_locate(const char *given, struct pool *pool);
/* The same, but NULL if it cannot be trusted. It need not exist, and nothing is written. */
const char *cache_open(const char *given, struct pool *pool);
/* Creates the folder if it is missing, and checks it again. Each write does so itself. */
bool cache_create(const char *folder);

/* Where the matrix's manifest is or would be. NULL if what lies there is not safe to read. */
const char *cache_manifest_path(const char *folder, const struct matrix_identity *matrix,
                                struct pool *pool);
/* As manifest_store, but whatever is damaged is replaced. */
bool cache_store(const char *folder, const struct matrix_identity *matrix,
                 const struct new_plan *plan);
/* Marks a manifest, and the files that it names, as just used. */
void cache_touch(const char *path);

/* Gives a CPU the rates that were remembered for it, if it has none and there are any. */
void cache_recall_rates(const char *folder, struct machine *machine);
bool cache_remember_rates(const char *folder, const struct machine *machine);

/* `name` is ROWSxCOLS-HASH. A read gives an object whose members are unchecked, or NULL. */
json_t *cache_read_history(const char *folder, const char *name);
bool cache_write_history(const char *folder, const char *name, const json_t *root);
