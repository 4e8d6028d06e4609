/* What a recording expects of a plan, and whether a plan would gain on the library that it has to
 * replace. Work is counted in passes: the call that the tuner times is one. */
#pragma once

#include "manifest/recording.h"

/* For each load. Zero is a matrix that has no recording. */
struct usage {
    int64_t calls, fewest_calls;
    /* These three leave out the values that change too soon for the shim to refresh a plan. */
    double steady_calls, passes, refreshes;
    double library_seconds;   /* of a pass; 0 if there is no time that a plan's compares with */
    double preparing_seconds; /* to hash the matrix, and to transpose it if need be; the caller's */
    bool is_assembled;        /* from the library's own layout, at each load and refresh */
};

/* `key` is that of the plan to be tuned. `calls`, unless 0, replaces the recorded number. */
struct usage usage_of(const struct recorded_use *use, const struct plan_key *key, int64_t calls);

/* The passes that each build serves, with each refresh counted as its share of one. */
int64_t usage_passes_per_build(const struct usage *usage, const struct problem *problem);

/* The calls after which a plan with these times has repaid its loading, its share of the refreshes
 * and a margin. Infinity if it never does. `writes_in_place` is how it takes new values. */
double usage_break_even(const struct usage *usage, bool writes_in_place,
                        const struct plan_times *times);
