#pragma once

/* oneMKL keeps its AVX2 and AVX-512 loops for Intel's processors, but a program that links
 * mkl_loops.c gets them on any. This ends it unless the first computation has loaded them. */
void require_mkl_vector_loops(void);
