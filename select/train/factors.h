/* Fits the factors of any operation's terms to timings. */
#pragma once

#include "select/model/demand.h"

/* One timing. Those of a trial, which chose among them, lie together. */
struct timed_work {
    int trial;
    int model;     /* whose factors it is predicted by */
    double weight; /* its speed over the trial's best, since one far behind matters less */
    double seconds;
    double known_seconds; /* a part of them that the terms are not to explain */
    double work[MAX_TERMS];
};

/* Choosing needs only the ratios within a trial, and a machine's speed drifts. */
static const double FORGIVEN_DRIFT = 0.8;

struct factor_fit {
    struct terms terms;
    double forgiven; /* the share of an error that a whole trial has in common */
    int models;
    double (*factors)[MAX_TERMS]; /* for each model; the result */
};

/* It minimises the errors' logarithms, with no factor below zero, and each drawn a little to its
 * usual value. Then errors[i] is log(seconds / predicted), less all that its trial shares. */
void factors_fit(const struct factor_fit *fit, const struct timed_work *timed, int count,
                 double *errors);
