/* The one timing routine. */
#pragma once

#include "spmv/kernel.h"

struct subject {
    void (*apply)(const void *state, const struct operands *operands);
    const void *state;
    double *seconds; /* receives the median time of a call */
};

/* Runs the subjects in turn, round after round, so that a noisy spell falls on all of them. */
bool time_subjects(const struct subject *subjects, int count, const struct operands *operands);
