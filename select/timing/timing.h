/* The one timing routine. */
#pragma once

#include "select/timing/placement.h"

/* Makes this many calls, and sets the time that they took together. */
typedef bool call_timer(const void *state, int calls, double *seconds);

struct candidate;

struct subject {
    call_timer *time;
    const void *state;
    const struct candidate *candidate; /* that it runs, if any; only a clock reads it */
    double *seconds;                   /* receives the typical time of a call */
    int group; /* unless 0, it drops out once it is far behind another of the same group */
};

/* The source of every time that a decision rests on, in seconds. */
struct clock {
    double (*now)(void);
    bool (*time)(const struct subject *subject, int calls, double *seconds);
};

/* It runs each subject's own timer. */
extern const struct clock wall_clock;

/* Runs the subjects in turn, round after round, so that a noisy spell falls on all of them. A
 * sample that the placement calls spoiled is taken again; it may be NULL. */
bool time_subjects(const struct clock *clock, const struct subject *subjects, int count,
                   struct placement *placement);
/* The same in fewer rounds, for a search with many comparisons, of products that may be long. */
bool time_subjects_briefly(const struct clock *clock, const struct subject *subjects, int count);
/* The same with no warming calls, for timers that disturb the caches. */
bool time_subjects_cold(const struct clock *clock, const struct subject *subjects, int count);
