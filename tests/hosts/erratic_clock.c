/* Preloaded, it gives lartune's libraries a clock of their own, the same in each run. Its ticks
 * change length every few readings, so plans are built, and win or lose, whatever they take. */
#include <dlfcn.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/random.h"

enum { MILLISECOND = 1000000, BILLION = 1000000000, MOST_TICKS = 8, READINGS_PER_CHANGE = 12 };

static _Thread_local uint64_t seed = 1;
static _Thread_local int64_t now, tick = MILLISECOND;

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    Dl_info caller;
    if (clock_id != CLOCK_MONOTONIC || !dladdr(__builtin_return_address(0), &caller) ||
        !strstr(caller.dli_fname, "/liblartune"))
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (random_below(&seed, READINGS_PER_CHANGE) == 0)
        tick = MILLISECOND * (1 + random_below(&seed, MOST_TICKS));
    now += tick;
    *tp = (struct timespec){now / BILLION, now % BILLION};
    return 0;
}
