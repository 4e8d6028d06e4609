#include "features/spatial/compactness.h"

#include "core/numeric.h"
#include "core/random.h"

enum { BALLS = 32, BALL_SIZE = 8192 };

bool graph_compactness(const struct csr *a, double *compactness) {
    *compactness = 0;
    if (a->rows != a->cols || a->nnz == 0) return true;
    SCOPED_POOL(scratch);
    uint8_t *last_ball = pool_take_zeroed(&scratch, a->rows, sizeof *last_ball);
    int32_t *queue = pool_take(&scratch, BALL_SIZE, sizeof *queue);
    if (scratch.failed) return false;
    uint64_t seed = 1;
    double interior = 0, reached = 0;
    for (int ball = 1; ball <= BALLS; ball++) {
        int head = 0, length = 1;
        queue[0] = a->indices[random_below(&seed, a->nnz)];
        last_ball[queue[0]] = (uint8_t)ball;
        for (; head < length && length < BALL_SIZE; head++) {
            int64_t end = a->offsets[queue[head] + 1];
            for (int64_t k = a->offsets[queue[head]]; k < end && length < BALL_SIZE; k++) {
                if (last_ball[a->indices[k]] != ball) queue[length++] = a->indices[k];
                last_ball[a->indices[k]] = (uint8_t)ball;
            }
        }
        interior += head;
        reached += length;
    }
    *compactness = ratio(interior, reached);
    return true;
}
