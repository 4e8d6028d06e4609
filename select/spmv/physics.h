/* What a CPU's kernels demand of it in one product, and what permuting x and y adds. */
#pragma once

#include <jansson.h>

#include "kernel/kernel.h"
#include "select/model/demand.h"
#include "select/model/prices.h"

extern const struct terms spmv_terms, shuffle_terms;

struct spmv_factors {
    double kernels[MAX_KERNELS][MAX_TERMS]; /* by registry index */
    double shuffle[MAX_TERMS];
};

/* A kernel that the file lacks gets the usual factors. */
bool spmv_factors_from_json(json_t *root, struct spmv_factors *factors);
json_t *spmv_factors_to_json(const struct spmv_factors *factors);
/* Those that are built into the libraries. */
bool spmv_factors_shipped(struct spmv_factors *factors);

/* What the prediction needs of a matrix, beside a kernel's estimate. */
struct spmv_shape {
    double rows, cols, nnz, value_bytes;
    double new_lengths; /* rows whose length is not the last one's, and is not foreseen */
    double chained;     /* entries that wait for their row's sum */
    struct reads reads;
};

/* With no reads. */
struct spmv_shape spmv_shape_of(const struct csr *a);

/* A matrix on a machine. */
struct spmv_job {
    struct spmv_shape shape;
    struct prices prices;
    struct read_prices reads;
};

struct spmv_job spmv_job_of(const struct spmv_shape *shape, const struct machine *machine);

/* Each fills its terms' work. */
void spmv_count_work(const struct spmv_job *job, const struct kernel_estimate *e, double *work);
void spmv_count_shuffle(const struct spmv_job *job, double *work);

struct demand spmv_demand(const struct spmv_job *job, const struct kernel_estimate *e,
                          const double *factors);
double spmv_shuffle_seconds(const struct spmv_job *job, const struct spmv_factors *factors);

/* From a copy plan's estimate, for a plan that reads the caller's values and holds so much. */
struct demand spmv_demand_live(const struct spmv_job *job, struct kernel_estimate copy,
                               double held_bytes, const double *factors);
