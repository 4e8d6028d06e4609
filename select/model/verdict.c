#include "select/model/gate.h"

/* The paper's band. */
static const double REORDER_FROM = 1.05, SKIP_UP_TO = 0.95;

const char *const verdict_names[3] = {"skip", "uncertain", "reorder"};

enum verdict gate_verdict(double speedup) {
    return speedup >= REORDER_FROM ? VERDICT_REORDER
           : speedup > SKIP_UP_TO  ? VERDICT_UNCERTAIN
                                   : VERDICT_SKIP;
}
