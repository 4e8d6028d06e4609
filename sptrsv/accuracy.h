/* The backward error of a solve, row by row. */
#pragma once

#include "sptrsv/system.h"

/* A rewritten solve may have this many times the error that an unrewritten one is allowed. */
enum { REWRITTEN_ERROR_BOUND = 16 };

struct backward_error {
    /* The worst row's |b - T x|, over (nonzeros + 4) epsilon (|T| |x| + |b|). */
    double worst;
    bool overflows; /* some rows were too large to judge */
};

/* b and x are in the caller's numbering. */
struct backward_error backward_error(const struct triangle *t, const void *b, const void *x);
/* Solves for two right-hand sides, and fails with the error if it is past the bound. */
bool system_is_accurate(const struct system *rewritten, const struct triangle *original);
