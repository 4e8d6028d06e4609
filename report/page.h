/* Self-contained HTML pages. Each replaces its file whole; a path of "-" is standard output. */
#pragma once

#include <stdio.h>

#include "report/changes.h"

bool page_of_manifest(const char *path, const struct manifest *manifest);
bool page_of_comparison(const char *path, const struct comparison *comparison);

/* The first, to a file that is open. */
bool page_write_manifest(FILE *file, const struct manifest *manifest);
