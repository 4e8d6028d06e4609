/* The file formats behind matrix_file.h. */
#pragma once

#include "core/file.h"
#include "matrix/csr.h"

struct bytes {
    char *data; /* from malloc; a zero follows the last byte */
    size_t size;
};

/* A whole file or pipe, decompressed. The caller frees the data, after a failure too. */
bool bytes_read(const char *path, struct bytes *content);

bool market_recognises(const struct bytes *content);
bool market_read(const struct bytes *content, struct pool *pool, struct csr *a);
file_writer market_write;

bool petsc_recognises(const struct bytes *content);
bool petsc_read(const struct bytes *content, struct pool *pool, struct csr *a);
file_writer petsc_write;
