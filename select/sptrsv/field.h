/* The candidates for one triangular solve, with their predicted times. */
#pragma once

#include "select/tune.h"
#include "sptrsv/kernel.h"

struct rewriting {
    struct rewrites rewrites;
    struct system system;
    struct level_statistics levels;
    bool is_usable;
};

struct solve_field {
    const struct study *study;
    struct arrangement arrangement;
    struct rewriting rewritings[STRATEGIES]; /* the first is the triangle as it is */
    struct candidate baseline;
    struct candidate *candidates[MAX_CANDIDATES]; /* those that the request allows */
    int count;
};

/* Checks the triangle, and finds its levels. The field lives in the study's pool. */
struct solve_field *solve_field_open(struct study *study, lartune_values values);
/* Runs the strategies that are asked for or worth trying, and enters the candidates. */
bool solve_field_fill(struct solve_field *field, struct pool *pool);
/* Another candidate like the baseline, which is not entered. NULL if out of memory. */
struct candidate *solve_field_variant(const struct solve_field *field, int kernel,
                                      struct pool *pool);
/* What a manifest says of the levels, as they are and after each strategy that was run. */
json_t *solve_field_levels(const struct solve_field *field);
