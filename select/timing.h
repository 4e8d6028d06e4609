/* The one timing routine. */
#pragma once

#include "select/placement.h"

/* Makes this many calls, and sets the time that they took together. */
typedef bool call_timer(const void *state, int calls, double *seconds);

struct subject {
    call_timer *time;
    const void *state;
    double *seconds; /* receives the typical time of a call */
    int league;      /* unless 0, it drops out once it is far behind another of the same league */
};

/* For a search with many races, of products that may be long. */
bool time_subjects_briefly(const struct subject *subjects, int count);

/* Runs the subjects in turn, round after round, so that a noisy spell falls on all of them. A
 * sample that the placement calls spoiled is taken again; it may be NULL. */
bool time_subjects(const struct subject *subjects, int count, struct placement *placement);
