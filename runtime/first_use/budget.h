/* What tuning may spend on a matrix, and on what. It reads no clock, and divides by no zero. */
#pragma once

#include "manifest/history.h"

/* The present life of a matrix, and what the learner holds. */
struct situation {
    struct totals life;
    int64_t expected_calls;   /* the caller's word, or 0 */
    double pass_seconds;      /* of the baseline, as the machine now runs; above 0 */
    double preparing_seconds; /* to have the matrix in hand */
    bool is_prepared;         /* it is in hand now */
    int holder;               /* the candidate that takes the calls */
    uint32_t barred;          /* a bit for each candidate that this life is done with */
    uint32_t orders_in_hand;  /* a bit for each ordering that need not be computed */
    double room;              /* the bytes that may be taken */
    double scratch_bytes;     /* of those, to have the matrix in hand */
    double csr_bytes, steps;
};

enum move_kind { MOVE_WAIT, MOVE_SURVEY, MOVE_TRY };

struct move {
    enum move_kind kind;
    int candidate;     /* of MOVE_TRY */
    bool is_exploring; /* this life's calls are not expected to repay it */
};

struct move budget_choose(const struct history *history, const struct situation *situation);

/* What a candidate of this share takes for a call, with the call's part of its refreshes. */
double budget_call_seconds(const struct history *history, const struct situation *situation,
                           int candidate, double share);
