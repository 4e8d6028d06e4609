/* What the fuzz targets share. Besides the sanitizers' checks, a matrix that is read must be sound,
 * and a refusal must have a message. */
#pragma once

#include <stdint.h>

#include "io/formats.h"

/* Small, so that a claim of a large matrix is refused and not slowly met. */
static const double FUZZ_MEMORY = 8 << 20;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void insist(bool holds, const char *what);
/* A source that holds all of its bytes. Making one also clears the thread's error. */
struct source source_of(const uint8_t *data, size_t size);
void check_outcome(bool was_read, const struct csr *a);
int fuzz_reader(matrix_reader *reader, const uint8_t *data, size_t size);
/* The path of a file in memory, with these bytes until the next call. */
const char *file_of(const uint8_t *data, size_t size);
