#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The most bytes that this process can use: the least of the machine's memory, its resource limits
 * and its control groups'. Linux lets malloc exceed physical memory, and kills the process later.
 */
double memory_limit(void);
/* The bytes that it could still take now. What it shares with the other MPI ranks of its host is
 * divided among them. It reads several files, so ask once for each decision. */
double memory_available(void);

/* Sets *bytes from an environment variable that counts MiB, unless it is unset or empty. */
bool take_mebibytes(const char *variable, int64_t *bytes);
