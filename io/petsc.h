/* PETSc's binary AIJ format, big-endian: class id, rows, columns, nnz, row lengths, column
 * indices, values. Other objects may follow. */
#pragma once

enum { MATRIX_CLASS = 1211216, FIRST_CLASS = 1211210, LAST_CLASS = 1211230, HEADER_WORDS = 4 };
