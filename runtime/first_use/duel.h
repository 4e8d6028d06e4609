/* Times a challenger against the plan that holds a matrix, on the program's own calls. The two take
 * runs of calls in turn, until one is clearly ahead. It reads no clock itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LAPS_KEPT = 5, LAPS_NEEDED = 3, DUEL_ROUNDS = 3 };

/* The seconds of a pass, in the latest calls. */
struct laps {
    double seconds[LAPS_KEPT];
    int64_t count;
};

void laps_add(struct laps *laps, double seconds);
/* Their median, or 0 while there are too few. */
double laps_pace(const struct laps *laps);

/* Zero is one about to start, with the challenger's turn. */
struct duel {
    struct laps challenger;
    int calls_in_run, rounds;
    bool is_holders_turn;
    double ratio; /* the challenger's time over the holder's: the mean of the rounds */
};

/* Takes the time of the call whose turn it was. The holder's laps must have a pace, and are added
 * to in its turns. Says whether the ratio is now sure enough. */
bool duel_record(struct duel *duel, struct laps *holder, double seconds);
