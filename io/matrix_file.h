#pragma once

#include "matrix/csr.h"

/* Reads any supported format, compressed or not, known by content. The result has doubles and
 * sorted, distinct columns; a symmetric file is expanded. */
bool matrix_read(const char *path, struct pool *pool, struct csr *a);

/* Whether the path's extension names a format that can be written. */
bool matrix_check_extension(const char *path);
bool matrix_write(const char *path, const struct csr *a);

/* The paths of the matrix files in a folder, by their extensions. A NULL ends the list. */
char **matrix_list(const char *folder, struct pool *pool);
