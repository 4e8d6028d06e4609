/* Tuning SpMV: a gate decides whether to reorder, and a selector ranks each kernel. */
#pragma once

#include "features/fft/spectral.h"
#include "select/spmv/models.h"
#include "select/tune/tuning.h"

extern const struct tuning_method spmv_method;

bool spmv_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                         struct predictor *predictor);

bool spmv_light_predictor(struct pool *pool, struct predictor *predictor);

/* Whether the kernel of this index is tried under this ordering, unless another is forced. */
bool spmv_kernel_suits(const struct tuning *tuning, const struct reordered *reordered, int index);

/* What permuting x and y adds to a plan. */
double spmv_shuffle_bytes(const struct csr *a, const struct machine *machine);

/* Lists that kernel with its bytes, unless it declines. */
bool spmv_admit(const struct tuning *tuning, struct candidates *all, struct candidate *candidate);

/* Fills the estimates by registry index, and adds the features that come from them. */
void add_kernel_estimates(const struct csr *a, const struct machine *machine,
                          struct features *features, struct kernel_estimate *estimates);

/* Fills the features and the estimates. */
bool spmv_analyse(struct tuning *tuning, struct reordered *reordered, enum spectra spectra);

/* It borrows the models, and releasing it releases them. */
struct predictor spmv_predictor(struct models *models);
