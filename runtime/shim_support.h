/* All that the shim needs of liblartune.so. It is private to one release: change the name of the
 * table, lartune_shim_support_4, with anything in this file or in struct operands. */
#pragma once

#include <fenv.h>

#include "kernel/kernel.h"

/* The work of a call, in passes over the matrix. It is 1, but for a relaxation. There a sweep reads
 * both triangles, less one that meets only a zero guess or whose sums the sweep before has left. */
static inline double passes_of(const struct operands *o) {
    if (o->iterations < 1) return 1;
    double triangles = (o->sweep == LARTUNE_SWEEP_SYMMETRIC ? 3.0 : 2.0) * o->iterations;
    return (triangles - (o->beta == 0)) / 2;
}

/* What a manifest says of a plan that has not been built. */
struct forecast {
    bool has_the_nnz;    /* the manifest has as many entries as were given, and not fewer */
    bool library_won;    /* its kernel is cuSPARSE's own, or no plan would gain */
    double seconds;      /* of a call, if it was timed for this use on such hardware; or 0 */
    double load_seconds; /* as timed, or else as predicted */
    /* If it was timed so against a recording; or else zero. */
    double library_seconds; /* of a pass */
    int64_t fewest_calls, break_even_calls;
};

/* What the shim acts on, once it has asked for a plan. */
struct plan_facts {
    bool lacks_manifest; /* none has a plan for this matrix and use, so tuning would help */
    bool library_won;    /* the first choice, or the kernel that was built, is cuSPARSE's own */
    int kernel_length;   /* of the description's start, which names the kernel and the ordering */
};

/* A few elements of each array, spread evenly. */
enum { SAMPLES = 16 };
struct sample {
    uint64_t structure[2][SAMPLES], values[SAMPLES];
};

/* What a learner is told of its matrix's use so far. */
struct first_use {
    const struct sample *sample;
    const char *library; /* that has the calls while there is no plan; or NULL */
    bool is_assembled;   /* from the library's own layout, for each build */
    int64_t calls;
    double passes, seconds;
};

/* No duel of two plans has more calls. */
enum { DUEL_MOST_CALLS = 30 };

struct learner;

struct learner_state {
    lartune_plan *plan; /* for the next call; NULL for the library */
    int64_t builds, bytes;
    double library_seconds;  /* of a pass, or 0 */
    const char *description; /* of the plan that has won so far, or NULL */
    int kernel_length;
};

/* runtime/first_use/learner.h describes these. The state changes in advance, record, settle,
 * see_change, count_bytes and drop. */
struct learner_support {
    /* It reads only the matrix's size. The arguments are as forecast's and create's. */
    struct learner *(*open)(const lartune_csr *view, int64_t nnz, int block_side,
                            const lartune_options *options, const struct first_use *use);
    void (*close)(struct learner *learner);
    bool (*is_due)(struct learner *learner);
    /* `start` is when the shim began to get the view, in nanoseconds of CLOCK_MONOTONIC. */
    void (*advance)(struct learner *learner, const lartune_csr *view, int64_t start);
    struct learner_state (*state)(const struct learner *learner);
    bool (*record)(struct learner *learner, bool by_library, const struct operands *operands,
                   double seconds);
    void (*settle)(struct learner *learner);
    void (*see_change)(struct learner *learner);
    void (*count_bytes)(struct learner *learner);
    void (*drop)(struct learner *learner, double lost_share);
    const char *(*reason)(const struct learner *learner, bool *is_lasting);
    void (*finish)(struct learner *learner);
};

/* A failure's cause is left for last_error. */
struct shim_support {
    /* It reads only the matrix's size, so `create` may still find no plan. If this finds none, it
     * returns LARTUNE_NOT_TUNED, and `create` would find none either. `nnz` may be too high.
     * The forecast is zero where too many manifests have that size. */
    lartune_status (*forecast)(const lartune_csr *view, int64_t nnz, const lartune_options *options,
                               struct forecast *forecast);
    /* As lartune_plan_create. It sets the facts even if it fails. With a block_side above 1, which
     * is for a CPU copy for products, this view and later ones are in blocks: see
     * matrix/block_csr.h. */
    lartune_status (*create)(lartune_plan **plan, const lartune_csr *view, int block_side,
                             const lartune_options *options, struct plan_facts *facts);
    /* Runs the plan's operation, whichever it is. For vectors, the columns and both strides are 1.
     * A CPU plan ignores the stream. */
    bool (*apply)(lartune_plan *plan, const struct operands *operands, void *stream);
    /* Samples a GPU's arrays, and waits. *scratch starts as NULL, and is kept for the next time. */
    bool (*sample)(const lartune_csr *view, int64_t nnz, void *stream, void **scratch,
                   struct sample *sample);
    void (*release_scratch)(void *scratch);
    int64_t (*plan_bytes)(const lartune_plan *plan); /* all that it keeps, here or on a GPU */
    __typeof__(lartune_plan_update) *plan_update;
    __typeof__(lartune_plan_destroy) *plan_destroy;
    __typeof__(lartune_plan_description) *plan_description;
    __typeof__(lartune_last_error) *last_error;
    __typeof__(feholdexcept) *feholdexcept; /* since the shim does not link libm */
    __typeof__(fesetenv) *fesetenv;
    struct learner_support learner;
};
