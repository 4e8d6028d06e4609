/* One XGBoost regression, which finds its inputs by name. */
#pragma once

#include "features/list.h"

struct trees {
    void *booster; /* NULL when there is no model */
};

struct tree_sample {
    const struct features *features;
    double label, weight;
};

struct tree_inputs {
    const char *names[MAX_FEATURES];
    bool rises[MAX_FEATURES]; /* the prediction may not fall as this one grows */
    int count;
    bool is_cautious; /* the labels are a good model's errors, and so mostly noise */
};

bool trees_fit(struct trees *trees, const struct tree_inputs *inputs,
               const struct tree_sample *samples, int sample_count);
bool trees_predict(const struct trees *trees, const struct features *features, double *label);
/* Adds weight times the prediction, split by XGBoost's contributions. */
bool trees_add_effects(const struct trees *trees, const struct features *features, double weight,
                       struct effects *effects);
/* Fails on an input that the features lack. */
bool trees_check_inputs(const struct trees *trees, const struct features *features);
bool trees_load(struct trees *trees, const char *path);
bool trees_save(const struct trees *trees, const char *path);
void trees_release(struct trees *trees);
