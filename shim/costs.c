#include "shim/costs.h"

#include "shim/settings.h"

enum { LONGEST_WAIT = 64 };

void cost_keep_least(double *least, double seconds, double typical) {
    if (settings()->repeatable) seconds = typical;
    if (*least == 0 || seconds < *least) *least = seconds;
}

/* A gain is taken to be at least a quarter, since the times are few and noisy. */
bool costs_repay(const struct costs *costs, int64_t calls, double seconds) {
    double gain = costs->plan > 0 ? costs->library - costs->plan : 0;
    if (gain < costs->library / 4) gain = costs->library / 4;
    if (costs->passes > 0) gain *= costs->passes;
    return calls >= LONGEST_WAIT || (calls > 1 && (double)calls * gain >= seconds);
}

/* An untimed plan is taken to gain a quarter. One that seems to gain nothing is still raced, once
 * its build is a 32nd of the time that the library has taken. */
bool costs_repay_on_gpu(const struct costs *costs, int64_t calls) {
    if (settings()->repeatable) return costs_repay(costs, calls, costs->build);
    double gain = costs->plan > 0 ? costs->library - costs->plan : costs->library / 4;
    if (gain < costs->library / 32) gain = costs->library / 32;
    return gain > 0 && (double)calls * gain >= costs->build;
}
