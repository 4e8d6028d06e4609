/* The rewriting environment, as train_rewriting.py calls it. An episode is one span of a matrix. */
#include <stdlib.h>

#include "select/sptrsv/environment.h"

struct gym {
    struct triangle triangle;
    struct environment environment;
    struct pool lasting, episode;
};

LARTUNE_API const int gym_shape[] = {SPAN, LEVEL_FEATURES, GLOBAL_FEATURES};

LARTUNE_API void gym_close(struct gym *gym) {
    pool_release(&gym->lasting);
    pool_release(&gym->episode);
    free(gym);
}

/* For the lower triangle of a pattern. NULL when out of memory. */
LARTUNE_API struct gym *gym_open(int32_t rows, const int64_t *offsets, const int32_t *indices) {
    struct gym *gym = calloc(1, sizeof *gym);
    if (!gym) return NULL;
    const void *zeros = pool_take_zeroed(&gym->lasting, offsets[rows], sizeof(double));
    struct csr a = {rows, rows, offsets[rows], offsets, indices, zeros, LARTUNE_F64};
    if (zeros && triangle_take(&a, (struct solve_form){LARTUNE_TRIANGLE_LOWER, true}, &gym->lasting,
                               &gym->triangle))
        return gym;
    gym_close(gym);
    return NULL;
}

/* `place`, in [0, 1), picks the span. Returns whether there is anything to do there. */
LARTUNE_API bool gym_reset(struct gym *gym, double thin, double place, struct observation *seen) {
    struct environment *e = &gym->environment;
    pool_release(&gym->episode);
    if (!environment_open(e, &gym->triangle, thin, &gym->episode)) return false;
    environment_enter(e, (int32_t)(place * e->graph.first_count));
    return environment_observe(e, seen);
}

/* Returns whether the episode goes on. */
LARTUNE_API bool gym_step(struct gym *gym, int action, double *reward, struct observation *seen) {
    *reward = environment_step(&gym->environment, action);
    return environment_observe(&gym->environment, seen);
}
