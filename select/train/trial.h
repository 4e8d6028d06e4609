/* Times all that `tune` might try on one matrix. */
#pragma once

#include "select/tune/candidate.h"

/* Start it zeroed but for the first two fields. */
struct trial {
    const char *name;
    const struct csr *a;
    const int32_t *orders[MAX_ORDERINGS]; /* each serves every timing, once it is computed */
    struct pool pool;
};

/* Returns a line of the timings file, or NULL. */
json_t *trial_run(struct trial *trial, const struct machine *machine, lartune_value_type type);
