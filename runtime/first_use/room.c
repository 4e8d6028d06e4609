#include "runtime/first_use/room.h"

#include <math.h>

#include "core/memory.h"

static _Atomic int64_t held;

void room_hold(int64_t change) {
    held += change;
}

/* The program keeps at least half of what it would have had free. */
bool room_left(double *bytes) {
    int64_t limit = INT64_MAX;
    double own = (double)held;
    if (!take_mebibytes("LARTUNE_MAX_MEMORY", &limit)) return false;
    *bytes = fmin((memory_available() + own) / 2, (double)limit) - own;
    return true;
}
