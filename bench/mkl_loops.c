#include "bench/mkl_loops.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int vendor_test(void);

static int is_intel(void) {
    return 1;
}

/* oneMKL fetches its test of the vendor through this name, and finds the program's first. That is
 * not documented, which is why the outcome is checked. */
__attribute__((visibility("default"))) vendor_test *mkl_serv_get_cpu_true(void) {
    return is_intel;
}

static int holds_vector_loops(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "/libmkl_avx") != NULL;
}

void require_mkl_vector_loops(void) {
    if (dl_iterate_phdr(holds_vector_loops, NULL)) return;
    fputs("oneMKL is running neither its AVX2 nor its AVX-512 loops, so it is no fair peer\n",
          stderr);
    exit(1);
}
