/* The selector: physics, and the trees that correct it. Tuning and validation share it. */
#pragma once

#include "select/spmv/models.h"

/* What the models make of one matrix under one ordering. */
struct forecast {
    const struct models *models;
    const struct features *features;
    struct spmv_job job; /* only for a CPU */
    double doubt;
};

/* Whether the features have all that physics needs. Timings from older releases do not. */
bool features_suit_physics(const struct features *features);
struct spmv_job features_job(const struct features *features, const struct machine *machine);
/* Of the kernel of this index, on a CPU. */
struct kernel_estimate features_estimate(const struct features *features, int kernel);

struct forecast forecast_of(const struct models *models, const struct features *features,
                            const struct machine *machine);

/* A kernel by physics alone. */
struct demand forecast_physics(const struct forecast *forecast, int kernel);
/* The same, corrected. With `shuffles`, it includes permuting x and y. */
bool forecast_kernel(const struct forecast *forecast, int kernel, bool shuffles,
                     struct demand *demand);
/* What a choice multiplies its time by: more than 1 for a CPU's kernel that was never timed. */
double forecast_margin(const struct forecast *forecast, int kernel);
