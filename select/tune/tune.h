/* The tuner: enumerate and predict, search by timing, and record the choice. */
#pragma once

#include "select/tune/tuning.h"

/* The plan borrows from the context. One that is timed for a recording may be marked gainless. */
bool tune_plan(struct tuning *tuning, lartune_values values, struct new_plan *plan);

/* Whether the matrix rules out every plan, as a zero pivot does. If so the error says why, and
 * otherwise it is left as it was. */
bool tune_is_impossible(const struct tuning *tuning);

/* tune_plan's first step alone. The list is in no order, and is empty only if the forced kernel is
 * another library's. NULL on failure. */
struct candidates *tune_enumerate(struct tuning *tuning, lartune_values values);

/* Puts the baseline first in the list, and each kernel of another library last, in the matrix's
 * own order. Then it checks and times them all. */
bool tune_measure_all(struct tuning *tuning, struct candidates *all);

enum measuring {
    MEASURE_SPARINGLY,   /* hold only a few large plans at a time; losers roughly */
    MEASURE_AT_A_GLANCE, /* the same, in few rounds */
    MEASURE_TOGETHER,    /* hold as many as the machine allows */
    MEASURE_WITH_PARTS,  /* the same, and each kernel without its permuting too; losers roughly */
    MEASURE_BRIEFLY,     /* as many as the machine allows, in few rounds; losers roughly */
};

/* Builds the candidates, checks their results, and times those that are right, in turn. */
bool candidates_measure(struct tuning *tuning, struct candidate *const *candidates, int count,
                        enum measuring how);

/* The same, but it fails if one of lartune's own kernels gave a wrong result. */
bool candidates_verify(struct tuning *tuning, struct candidate *const *candidates, int count,
                       enum measuring how);

/* Builds and times the list's leader afresh, beside the best without each of its parts, until one
 * keeps its lead. The list is ranked, with the timed first, and it is left so, with the new times.
 * The baseline has been timed, and need not be in it. */
bool candidates_confirm(struct tuning *tuning, struct candidate **list, int count,
                        struct candidate *baseline);

/* All but what the predictor explains and the operation describes. */
bool record_choice(struct tuning *tuning, const struct candidates *all, struct new_plan *plan);

/* The reuse distances before and after reordering, and a picture of the reordered matrix. It suits
 * a tuning_method's `describe`. */
bool record_locality(const struct tuning *tuning, const struct candidates *all);
