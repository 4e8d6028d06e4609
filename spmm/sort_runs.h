/* Sorts a band's runs by length, so that the processor foresees where each one ends, and forms
 * their groups. */
#pragma once

#include "spmm/bands.h"

/* Scratch space for one thread. It grows as needed. */
struct run_sorter {
    int64_t room;
    int32_t *indices;
    char *values;
    struct unsorted_run *runs; /* MAX_BAND_ROWS */
    struct pool pool;
};

/* Wider rows of X and Y lose more than they gain by leaving their sequence. */
enum { MOST_SORTED_ROW_BYTES = 128 };

/* Whether sorting the last pass repays writing Y out of sequence. */
bool last_pass_wants_sorting(const struct csr *a, const struct kernel_setup *setup);
/* Sorts each segment of runs, and the last pass if the streams have `places`. */
bool sort_runs(struct run_sorter *sorter, const struct bands_state *s, const struct band *band);
