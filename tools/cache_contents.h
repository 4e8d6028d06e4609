#pragma once

#include <jansson.h>

/* What `lartune cache --json` prints. A damaged file is counted, and is no failure. */
json_t *cache_contents(const char *folder);
