#include "shim/race.h"

#include <stdbool.h>
#include <stdlib.h>

/* Short calls are timed for about this long in a run, so that one interruption does not decide. */
static const double RUN_SECONDS = 5e-4;
enum { SHORTEST_RUN = 3 };

/* After each round: the median ratio below which the plan has won, and above which it has lost.
 * Losing is final, so it takes two rounds. A tie goes to the library, which needs no more memory.
 */
static const struct {
    double won, lost;
} limits[RACE_MOST_ROUNDS] = {{0.45, 1e9}, {0.8, 1.15}, {0.85, 1.05}, {0.9, 1.0}, {0.97, 0.97}};

/* The share of race.time_to_beat under which the plan has won. */
static const double WALKOVER = 0.85;

/* The first rematch comes after this many calls for each that the library took. */
enum { FIRST_INTERVAL = 64, INTERVAL_GROWTH = 4 };

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of two middle values it takes the lower, since noise only adds time. Sorts the values. */
static double median(double *values, int count) {
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2];
}

static int run_length_for(double seconds) {
    if (seconds * RACE_LONGEST_RUN <= RUN_SECONDS) return RACE_LONGEST_RUN;
    return seconds * SHORTEST_RUN >= RUN_SECONDS ? SHORTEST_RUN : (int)(RUN_SECONDS / seconds);
}

enum racer race_turn(const struct race *race) {
    return race->run_length > 0 && race->position >= race->run_length ? RACER_LIBRARY : RACER_PLAN;
}

static enum race_result win(struct race *race) {
    int64_t interval = (int64_t)FIRST_INTERVAL * race->rounds * race->run_length;
    if (interval < INTERVAL_GROWTH * race->last_interval)
        interval = INTERVAL_GROWTH * race->last_interval;
    *race = (struct race){
        .calls_to_rematch = interval, .last_interval = interval, .ratio = race->ratio};
    return RACE_WON;
}

static enum race_result end_round(struct race *race) {
    double plan = median(race->seconds[RACER_PLAN] + 1, race->run_length - 1),
           library = median(race->seconds[RACER_LIBRARY] + 1, race->run_length - 1);
    int round = race->rounds++;
    race->position = 0;
    race->ratios[round] = library > 0 ? plan / library : 1;
    race->ratio = median(race->ratios, race->rounds);
    if (race->ratio >= limits[round].lost) return RACE_LOST;
    /* The upper of two middle ratios, so that a round in which the library stalled cannot win. */
    if (race->ratios[race->rounds / 2] >= limits[round].won) return RACE_UNDECIDED;
    return win(race);
}

static bool is_walkover(struct race *race) {
    if (race->position != race->run_length || race->rounds > 0 || race->last_interval > 0)
        return false;
    double plan = median(race->seconds[RACER_PLAN] + 1, race->run_length - 1);
    if (plan >= WALKOVER * race->time_to_beat) return false;
    race->rounds = 1;
    race->ratio = plan / race->time_to_beat;
    return true;
}

enum race_result race_record(struct race *race, enum racer racer, double seconds) {
    if (racer != race_turn(race)) return RACE_UNDECIDED;
    if (race->calls_to_rematch > 0) {
        race->calls_to_rematch--;
        return RACE_UNDECIDED;
    }
    if (race->run_length == 0) race->run_length = run_length_for(seconds);
    race->seconds[racer][race->position++ % race->run_length] = seconds;
    if (is_walkover(race)) return win(race);
    return race->position == 2 * race->run_length ? end_round(race) : RACE_UNDECIDED;
}
