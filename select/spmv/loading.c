#include "select/spmv/loading.h"

#include <string.h>

#include "kernel/parts.h"

/* Nanoseconds, rounded from timings on an AVX2 EPYC. */
static const struct load_rates {
    const char *kernel;
    double entry, row, piece, byte;
} all_rates[] = {
    {"csr", 3, 10, 0, 0},       {"merbit", 2.5, 4, 0, 0},     {"sliced", 4.5, 18, 4, 0},
    {"twophase", 32, 0, 0, 0},  {"stencil", 1.7, 12, 9, 0.7}, {"symmetric", 30, 18, 0, 0},
    {"relay", 10, 20, 25, 0},   {"blocks", 2.5, 0, 14, 0},    {"fields", 1.1, 10, 0, 0},
    {"diagonals", 9, 15, 0, 0}, {"strips", 6, 60, 0, 0},      {"onephase", 26, 0, 0, 0},
    {"subsets", 14, 0, 0, 0}};
static const double PERMUTED_STEP = 19;
static const double FURTHER_THREAD = 0.6; /* its worth, beside the first's */

static const struct load_rates *rates_of(const struct kernel *kernel) {
    for (int i = 0; i < COUNT_OF(all_rates); i++)
        if (strcmp(all_rates[i].kernel, kernel->name) == 0) return &all_rates[i];
    return NULL;
}

bool spmv_has_load_rates(const struct kernel *kernel) {
    return rates_of(kernel) != NULL;
}

double spmv_load_seconds(const struct csr *a, const struct kernel_estimate *e, bool shuffles,
                         const struct candidate *c) {
    const struct load_rates *rates = rates_of(c->kernel);
    double workers = split_work(csr_steps(a), c->setup.threads).workers;
    double ns = rates->entry * (double)a->nnz + rates->row * a->rows + rates->piece * e->pieces +
                rates->byte * e->stored_bytes + shuffles * PERMUTED_STEP * (double)csr_steps(a);
    return 1e-9 * ns / (1 + FURTHER_THREAD * (workers - 1));
}
