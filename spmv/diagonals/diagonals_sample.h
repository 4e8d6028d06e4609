/* What a sample of the rows says about a matrix's pieces. */
#pragma once

#include "spmv/diagonals/diagonals_encode.h"

struct diagonals_choice {
    struct codec codec;
    struct cutting cutting;
    bool is_streamed, mirrors; /* the first: it comes from memory at each product */
    double pieces;
    /* The shares of the entries that are in pieces, and of the pieces that are mirrored or have a
     * slot of their own. */
    double taken, mirrored, own;
};

/* With `is_guess`, the codec rests on a sample too. False if out of memory. */
bool diagonals_choose(const struct csr *a, const struct kernel_setup *setup, bool is_guess,
                      struct diagonals_choice *choice);

/* One part a worker, since a pair that spans two parts is stored twice. */
static inline struct split diagonals_split(const struct csr *a, const struct kernel_setup *setup) {
    int workers = split_work(csr_steps(a), setup->threads).workers;
    return (struct split){workers, workers};
}
