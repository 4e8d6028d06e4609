/* Training's second step: the models that are fitted to the timings, and their scores. */
#pragma once

#include "select/train/kinds.h"

/* What the selector may read. The first four are the spectral paper's ablation, with trees alone.
 * Then comes physics with no trees, and last the whole. */
enum feature_set { SET_SIZE, SET_SPECTRAL, SET_SPATIAL, SET_BOTH, SET_PHYSICS, SET_ALL, SET_COUNT };
extern const char *const feature_set_names[SET_COUNT];
bool feature_set_has(enum feature_set set, const char *feature);

/* The models' target is set already. */
bool models_fit(const struct timed_matrix *matrices, int count, enum feature_set set,
                struct models *models);

enum { MAX_FOLDS = 100 };

/* What was chosen for a matrix without a look at its timings. */
struct guess {
    int ordering, kernel;
    double gate_speedups[2]; /* by lartune_vectors; NaN for a rectangular matrix */
};

/* Each matrix's fold. The variants of one matrix share theirs. Returns the number of families. */
int folds_assign(const struct timings *timings, int fold_count, int32_t *folds);
/* A static tune's guess for each matrix, by models that were fitted to the other folds. */
struct guess *cross_validate(const struct timings *timings, const int32_t *folds, int fold_count,
                             enum feature_set set, struct pool *pool);

/* JSON objects of scores, which docs/models.md defines; NULL when out of memory. */
json_t *scores_of_choices(const struct timings *timings, const struct guess *guesses);
json_t *scores_of_gate(const struct timings *timings, const struct guess *guesses,
                       lartune_vectors vectors);
json_t *scores_by_source(const struct timings *timings, const struct guess *guesses);
/* Of all, of the large matrices, of one thread and of more, and of each kind. */
json_t *scores_by_kind(const struct timings *timings, const struct guess *guesses,
                       const struct kinds *kinds);
json_t *scores_of_repeats(const struct timings *timings);
json_t *scores_of_gate_repeats(const struct timings *timings, lartune_vectors vectors);

/* Ties share their mean rank. NaN if either side is constant. */
double spearman(const double *a, const double *b, int count);
