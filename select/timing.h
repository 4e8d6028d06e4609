/* The one timing routine. */
#pragma once

#include <stdbool.h>

/* Makes this many calls, and sets the time that they took together. */
typedef bool call_timer(const void *state, int calls, double *seconds);

struct subject {
    call_timer *time;
    const void *state;
    double *seconds; /* receives the median time of a call */
};

/* Runs the subjects in turn, round after round, so that a noisy spell falls on all of them. */
bool time_subjects(const struct subject *subjects, int count);
