/* How each operation is tuned. */
#pragma once

#include "select/tune/tuning.h"

struct operation_tuner {
    const struct tuning_method *method;
    /* For a survey. It reads no file, and has nothing to release. */
    bool (*light_predictor)(struct pool *pool, struct predictor *predictor);
    bool surveys_blocks; /* its light predictor takes a matrix that is still in blocks */
    bool has_gate_model; /* its verdict on reordering comes from one, and not from its candidates */
};

extern const struct operation_tuner operation_tuners[OPERATIONS];

static inline const struct operation_tuner *tuner_of(const struct problem *problem) {
    return &operation_tuners[problem->operation];
}

static inline struct tuning tuning_start(const struct csr *a, const struct tune_request *request,
                                         const struct predictor *predictor,
                                         const struct clock *clock) {
    return (struct tuning){.a = a,
                           .request = request,
                           .method = tuner_of(&request->problem)->method,
                           .predictor = predictor,
                           .clock = clock};
}

/* The command's, from a folder of models, or with NULL those that came with it. Release the
 * predictor after a failure too. */
bool predictor_load(const struct tune_request *request, const char *folder, struct pool *pool,
                    struct predictor *predictor);

#define SCOPED_PREDICTOR(name)                                                                     \
    __attribute__((cleanup(predictor_release))) struct predictor name = {0}

static inline void predictor_release(struct predictor *predictor) {
    if (predictor->release) predictor->release(predictor->model);
}
