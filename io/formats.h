/* The file formats behind matrix_file.h. */
#pragma once

#include "core/file.h"
#include "io/bytes.h"
#include "matrix/csr.h"

bool market_recognises(const struct bytes *content);
bool market_read(const struct bytes *content, struct pool *pool, struct csr *a);
file_writer market_write;

bool petsc_recognises(const struct bytes *content);
bool petsc_read(const struct bytes *content, struct pool *pool, struct csr *a);
file_writer petsc_write;
int64_t petsc_file_bytes(const struct csr *a);
