#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Fails unless the file is this user's own, and no other but root can write to it. */
bool check_private(const char *path, const struct stat *status);
