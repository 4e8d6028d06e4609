/* Self-contained HTML pages. Each replaces its file whole; a path of "-" is standard output. */
#pragma once

#include "report/changes.h"

bool page_of_manifest(const char *path, const struct manifest *manifest);
bool page_of_comparison(const char *path, const struct comparison *comparison);
