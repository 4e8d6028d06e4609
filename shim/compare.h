/* Whether two results of one operation differ by more than rounding can explain. */
#pragma once

#include <math.h>

#include "shim/host_view.h"

/* A vector or a block on the host, in the matrix's value type. The steps count elements. */
struct dense {
    const void *values;
    int64_t row_step, column_step;
};

struct results {
    double alpha, beta;
    struct dense x, before; /* the inputs, which a triangle's comparison does not read */
    struct dense plan, library;
    int64_t columns;     /* of each */
    lartune_sweep sweep; /* of a relaxation, as are the iterations */
    int iterations;
};

enum verdict {
    VERDICT_AGREE,
    /* Both results are all zeros, rounding swamps them, or there was no memory to compare them. */
    VERDICT_UNPROVEN,
    VERDICT_DISAGREE
};

enum { CLOSE_EPSILONS = 1024 }; /* the relative error that passes at once */

/* It may raise floating-point exceptions. */
typedef enum verdict results_comparison(const struct host_view *view,
                                        const struct results *results);

/* Of y = alpha A x + beta y, of a triangular system, and of a relaxation or a pair of factors. */
extern results_comparison compare_products, compare_solutions, compare_sweeps;

/* A NaN wins, so that it is not lost. */
static inline double larger_error(double a, double b) {
    return a > b || isnan(a) ? a : b;
}
