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

/* A winner saves at least 3%, even if a rematch that is under way says less. Changes tend to keep
 * their pace, so only the calls beyond the previous change's count towards a late start. */
bool costs_repay_winner(const struct costs *costs, double share, int64_t calls,
                        int64_t calls_before, double seconds) {
    double gain = costs->library * (share < 0.97 ? 1 - share : 0.03);
    if (costs->plan > 0 && costs->library - costs->plan > gain) gain = costs->library - costs->plan;
    if (costs->passes > 0) gain *= costs->passes;
    int64_t expected = calls > 2 * calls_before ? calls - calls_before : calls_before;
    return expected > 1 && (double)expected * gain >= seconds;
}

/* An untimed plan is taken to gain a quarter. One that seems to gain nothing is still raced, once
 * its build is a 32nd of the time that the library has taken. */
bool costs_repay_on_gpu(const struct costs *costs, int64_t calls) {
    if (settings()->repeatable) return costs_repay(costs, calls, costs->build);
    double gain = costs->plan > 0 ? costs->library - costs->plan : costs->library / 4;
    if (gain < costs->library / 32) gain = costs->library / 32;
    return gain > 0 && (double)calls * gain >= costs->build;
}
