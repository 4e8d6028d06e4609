/* The two ways to choose rewrites. `thin` scales the cost below which a level is thin. */
#pragma once

#include "select/sptrsv/policy.h"

/* One sweep from the first level, which fills each thin level from those after it. */
bool rewrite_by_heuristic(const struct triangle *t, double thin, struct pool *pool,
                          struct rewrites *rewrites);
/* The best of a few seeded episodes. */
bool rewrite_by_policy(const struct triangle *t, double thin, const struct policy *policy,
                       struct pool *pool, struct rewrites *rewrites);
