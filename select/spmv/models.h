/* The gates and the selector, as one folder holds them. docs/models.md gives the format. */
#pragma once

#include "select/model/gate.h"
#include "select/model/trees.h"
#include "select/spmv/physics.h"
#include "spmv/operation.h"

enum { MODELS_VERSION = 2 };

struct models {
    lartune_target target;
    char id[MODEL_ID_LENGTH];
    bool untrained; /* there are only the gates, and select/model/estimate.h stands in for the rest
                     */
    bool has_physics;            /* or else the trees predict alone, as on a GPU and in format 1 */
    struct gate gates[2];        /* by lartune_vectors */
    struct trees corrections[2]; /* what to add to each gate's score; there may be none */
    struct spmv_factors factors; /* without physics, a CPU's are those that came with lartune */
    /* By registry index, a share of log(the time over the physics'). Without physics: for plain
     * CSR, log(ns per step and thread); for another kernel, log(its time over plain CSR's on the
     * same ordering). */
    struct trees kernels[MAX_KERNELS];
    struct trees shuffle; /* without physics: log(ns per row and thread) to permute x and y */
    double load_ns[MAX_KERNELS], reorder_load_ns; /* per step: to build, and the extra to reorder */
    struct machine machine;                       /* that was timed; with no threads if unknown */
    json_t *ranges; /* of the features that were seen; NULL if unknown */
};

#define SCOPED_MODELS(name) __attribute__((cleanup(models_release))) struct models name = {0}

/* With a NULL folder, the models that came with the command. If those lack the CUDA target, it gets
 * the published gate and no training. */
bool models_load(const char *folder, lartune_target target, struct models *models);
/* `origin` says how they were made. */
bool models_save(const char *folder, const struct models *models, json_t *origin);
void models_release(struct models *models);

/* Fails if any of the trees reads a feature that is not among these. */
bool models_check_inputs(const struct models *models, const struct features *features);

/* The speed-up is NaN for a rectangular matrix. */
bool models_consult_gate(const struct models *models, lartune_vectors vectors,
                         const struct features *features, double *speedup, enum verdict *verdict);
/* Those of its score. */
bool models_add_gate_effects(const struct models *models, lartune_vectors vectors,
                             const struct features *features, struct effects *effects);

bool features_are_square(const struct features *features);
/* Its rows and nonzeros, and at least 1. */
double features_steps(const struct features *features);
/* A thread's steps, and its rows: the units of the labels. */
double features_steps_per_thread(const struct features *features);
double features_rows_per_thread(const struct features *features);
