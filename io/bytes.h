#pragma once

#include <stdbool.h>
#include <stddef.h>

struct bytes {
    char *data; /* from malloc; a zero follows the last byte */
    size_t size;
};

/* A whole file or pipe, decompressed. The caller frees the data, after a failure too. */
bool bytes_read(const char *path, struct bytes *content);
