/* What the examples share: reading the PETSc file that `lartune convert` makes, which is
 * big-endian, with 32-bit indices and doubles. */
#pragma once

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

#include <lartune.h>

enum { EXIT_BAD_INPUT = 2 };

static void require(int holds, int status, const char *complaint) {
    if (holds) return;
    fprintf(stderr, "error: %s\n", complaint);
    exit(status);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    require(memory != NULL, EXIT_BAD_INPUT, "out of memory");
    return memory;
}

static void read_big_endian(FILE *file, void *into, size_t width, size_t count) {
    require(fread(into, width, count, file) == count, EXIT_BAD_INPUT, "the matrix is truncated");
    for (size_t i = 0; i < count; i++) {
        if (width == 4) ((uint32_t *)into)[i] = be32toh(((uint32_t *)into)[i]);
        if (width == 8) ((uint64_t *)into)[i] = be64toh(((uint64_t *)into)[i]);
    }
}

static lartune_csr read_matrix(const char *path) {
    FILE *file = fopen(path, "rb");
    require(file != NULL, EXIT_BAD_INPUT, "cannot open the matrix");
    int32_t header[4];
    read_big_endian(file, header, 4, 4);
    int32_t rows = header[1], nnz = header[3];
    require(header[0] == 1211216 && rows >= 0 && nnz >= 0, EXIT_BAD_INPUT, "not a PETSc matrix");
    uint32_t *offsets = allocate(rows, 4), *indices = allocate(nnz, 4);
    double *values = allocate(nnz, 8);
    read_big_endian(file, offsets + 1, 4, rows);
    for (int32_t i = 0; i < rows; i++) offsets[i + 1] += offsets[i];
    require(offsets[rows] == (uint32_t)nnz, EXIT_BAD_INPUT, "the row lengths do not add up");
    read_big_endian(file, indices, 4, nnz);
    read_big_endian(file, values, 8, nnz);
    fclose(file);
    return (lartune_csr){.size = sizeof(lartune_csr),
                         .rows = rows,
                         .cols = header[2],
                         .offsets = offsets,
                         .indices = indices,
                         .values = values};
}

static void free_matrix(const lartune_csr *a) {
    free((void *)a->offsets);
    free((void *)a->indices);
    free((void *)a->values);
}
