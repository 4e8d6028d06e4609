/* Times a plan against its library, on the program's own calls. It reads no clock itself.
 *
 * In each round the two take a run of calls in turn. The first call of a run only warms the caches.
 * A clear winner needs one round, and a close finish several. A plan that has won is raced again at
 * growing intervals, since the machine's load and the program's use of the caches may change.
 * The first race needs no run of the library's, if the plan clearly beats a time that is known. */
#pragma once

#include <stdint.h>

enum racer { RACER_PLAN, RACER_LIBRARY };
enum race_result { RACE_UNDECIDED, RACE_WON, RACE_LOST };
enum { RACE_MOST_ROUNDS = 5, RACE_LONGEST_RUN = 16 };

/* Zero is a race about to start. */
struct race {
    int64_t calls_to_rematch, last_interval;
    int run_length, position; /* in the round: the plan's run, and then the library's */
    int rounds;
    double seconds[2][RACE_LONGEST_RUN]; /* of this round's calls, by racer */
    double ratios[RACE_MOST_ROUNDS];     /* the plan's time over the library's, in each round */
    double ratio;                        /* their median, once there is a result */
    double time_to_beat; /* the library's, where two sources say that it takes no less; or 0 */
};

/* Who should take the next call. */
enum racer race_turn(const struct race *race);
/* Takes the time of a call, for each pass that it made. One that was made out of turn is ignored.
 */
enum race_result race_record(struct race *race, enum racer racer, double seconds);
