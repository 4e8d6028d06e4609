#include "runtime/first_use/duel.h"

#include "core/numeric.h"
#include "runtime/shim_support.h"

_Static_assert(DUEL_MOST_CALLS == (2 * DUEL_ROUNDS - 1) * (LAPS_KEPT + 1), "the longest runs");

/* Shorter calls get longer runs, so that one interruption does not decide. */
static const double SHORT_SECONDS = 5e-4;

/* After each round but the last: the ratios between which the duel goes on. */
static const struct {
    double least, most;
} close_ratios[DUEL_ROUNDS - 1] = {{0.8, 1.2}, {0.9, 1.05}};

void laps_add(struct laps *laps, double seconds) {
    laps->seconds[laps->count++ % LAPS_KEPT] = seconds;
}

/* Of two middle values it takes the lower, since noise only adds time. */
double laps_pace(const struct laps *laps) {
    double sorted[LAPS_KEPT];
    int count = (int)min64(laps->count, LAPS_KEPT);
    if (count < LAPS_NEEDED) return 0;
    for (int i = 0; i < count; i++) {
        int at = i;
        for (; at > 0 && sorted[at - 1] > laps->seconds[i]; at--) sorted[at] = sorted[at - 1];
        sorted[at] = laps->seconds[i];
    }
    return sorted[(count - 1) / 2];
}

/* The first call of a run only warms the caches. */
bool duel_record(struct duel *d, struct laps *holder, double seconds) {
    struct laps *own = d->is_holders_turn ? holder : &d->challenger;
    if (d->calls_in_run++ == 0) return false;
    if (d->calls_in_run == 2) own->count = 0;
    laps_add(own, seconds);
    if (own->count < (seconds < SHORT_SECONDS ? LAPS_KEPT : LAPS_NEEDED)) return false;
    d->calls_in_run = 0;
    d->is_holders_turn = !d->is_holders_turn;
    if (!d->is_holders_turn) return false;
    int round = d->rounds++;
    d->ratio += (laps_pace(own) / laps_pace(holder) - d->ratio) / d->rounds;
    return d->rounds == DUEL_ROUNDS || d->ratio < close_ratios[round].least ||
           d->ratio > close_ratios[round].most;
}
