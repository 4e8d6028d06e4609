/* Inverts a splitting's diagonal blocks. */
#pragma once

#include "sweep/splitting.h"

/* Sets its pivots, pivot_starts and must_divide. */
bool pivots_invert(struct splitting *splitting, struct pool *pool);
/* `fault` is "zero" or "missing". */
bool fail_on_diagonal(int32_t row, const char *fault);
