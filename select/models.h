/* The gates and the selector, as one folder holds them. docs/models.md gives the format. */
#pragma once

#include "select/gate.h"
#include "select/trees.h"
#include "spmv/kernel.h"

enum { MODELS_VERSION = 1, MODEL_ID_LENGTH = 32 };

struct models {
    lartune_target target;
    char id[MODEL_ID_LENGTH];
    bool untrained; /* there are only the gates, and select/estimate.h stands in for the rest */
    struct gate gates[2]; /* by lartune_vectors */
    /* By registry index. For plain CSR, log(ns per step and thread); for another kernel,
     * log(its time over plain CSR's on the same ordering). */
    struct trees kernels[MAX_KERNELS];
    struct trees shuffle; /* log(ns per row and thread) to permute both x and y */
    double load_ns[MAX_KERNELS], reorder_load_ns; /* per step: to build, and the extra to reorder */
};

#define SCOPED_MODELS(name) __attribute__((cleanup(models_release))) struct models name = {0}

/* With a NULL folder, the models that came with the command. If those lack the CUDA target, it gets
 * the published gate and no training. */
bool models_load(const char *folder, lartune_target target, struct models *models);
/* `origin` says how they were made. */
bool models_save(const char *folder, const struct models *models, json_t *origin);
void models_release(struct models *models);

/* Seconds for a kernel alone, on the matrix that has these features. */
bool models_predict_kernel(const struct models *models, int kernel, const struct features *features,
                           double *seconds);
bool models_predict_shuffle(const struct models *models, const struct features *features,
                            double *seconds);

/* A thread's steps, and its rows: the units of the labels. */
double features_steps_per_thread(const struct features *features);
double features_rows_per_thread(const struct features *features);
