#include "runtime/first_use/room.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"

static _Atomic int64_t held;

void room_hold(int64_t change) {
    held += change;
}

static double users_limit(void) {
    const char *text = getenv("LARTUNE_MAX_MEMORY");
    char *end = NULL;
    long long mebibytes = text ? strtoll(text, &end, 10) : -1;
    return mebibytes < 0 || end == text || *end ? INFINITY : 0x1p20 * (double)mebibytes;
}

/* The program keeps at least half of what it would have had free. */
double room_left(void) {
    double own = (double)held;
    return fmin((memory_available() + own) / 2, users_limit()) - own;
}
