#include "features/spatial/spatial.h"

#include "core/numeric.h"
#include "core/random.h"

/* More balls than cover the matrix twice would only walk the same vertices again. */
enum { FEWEST_BALLS = 4, MOST_COVERINGS = 2 };
enum { BALLS = 32, LINKS = 2048, LONGEST_COMPARED = 512 };

static bool grow_balls(const struct csr *a, int count, int size, int64_t elements_in_line,
                       struct balls *balls) {
    *balls = (struct balls){0};
    if (a->rows != a->cols || a->nnz == 0) return true;
    SCOPED_POOL(scratch);
    uint8_t *last_ball = pool_take_zeroed(&scratch, a->rows, sizeof *last_ball);
    uint8_t *last_ball_on_line = pool_take_zeroed(&scratch, a->rows / elements_in_line + 1, 1);
    int32_t *queue = pool_take(&scratch, size, sizeof *queue);
    if (scratch.failed) return false;
    const int32_t *indices = a->indices;
    uint64_t seed = 1;
    double interior = 0, reached = 0, lines = 0;
    for (int ball = 1; ball <= count; ball++) {
        if (ball > FEWEST_BALLS && reached > (double)MOST_COVERINGS * a->rows) break;
        int head = 0, length = 1;
        queue[0] = a->indices[random_below(&seed, a->nnz)];
        last_ball[queue[0]] = (uint8_t)ball;
        for (; head < length && length < size; head++) {
            int64_t end = a->offsets[queue[head] + 1];
            for (int64_t k = a->offsets[queue[head]]; k < end && length < size; k++) {
                int32_t next = queue[length] = indices[k]; /* no branch could foresee a new one */
                length += last_ball[next] != ball;
                last_ball[next] = (uint8_t)ball;
            }
        }
        for (int i = 0; i < length; i++) {
            lines += last_ball_on_line[queue[i] / elements_in_line] != ball;
            last_ball_on_line[queue[i] / elements_in_line] = (uint8_t)ball;
        }
        interior += head;
        reached += length;
    }
    *balls = (struct balls){interior / reached, lines / reached};
    return true;
}

bool sampled_balls(const struct csr *a, int size, int64_t elements_in_line, struct balls *balls) {
    return grow_balls(a, BALLS, size, elements_in_line, balls);
}

/* In a random graph nearly every entry of a ball's interior reaches a new vertex. In a mesh several
 * reach each, or if it is as sparse as a road map, its rim is thin. */
bool looks_like_mesh(const struct csr *a, bool *is_mesh) {
    enum { FEW_BALLS = 2, SIZE = 2048, LEAST_MEETINGS = 3 };
    struct balls balls;
    if (!grow_balls(a, FEW_BALLS, SIZE, SIZE, &balls)) return false;
    *is_mesh = balls.compactness >= 0.75 ||
               balls.compactness * (double)a->nnz > (double)LEAST_MEETINGS * a->rows;
    return true;
}

static int64_t compared_end(const struct csr *a, int32_t row) {
    return min64(a->offsets[row + 1], a->offsets[row] + LONGEST_COMPARED);
}

bool sampled_overlap(const struct csr *a, double *overlap) {
    *overlap = 0;
    if (a->rows != a->cols || a->nnz == 0) return true;
    SCOPED_POOL(scratch);
    uint16_t *last_link = pool_take_zeroed(&scratch, a->cols, sizeof *last_link);
    if (!last_link) return false;
    uint64_t seed = 1;
    double sum = 0, links = 0;
    for (int link = 1; link <= LINKS; link++) {
        int64_t entry = random_below(&seed, a->nnz);
        int32_t i = csr_row_of_entry(a, entry), j = a->indices[entry];
        if (i == j) continue;
        for (int64_t k = a->offsets[i]; k < compared_end(a, i); k++)
            last_link[a->indices[k]] = (uint16_t)link;
        double shared = 0, others = 0;
        for (int64_t k = a->offsets[j]; k < compared_end(a, j); k++) {
            if (a->indices[k] == i || a->indices[k] == j) continue;
            shared += last_link[a->indices[k]] == link;
            others++;
        }
        sum += ratio(shared, others);
        links++;
    }
    *overlap = ratio(sum, links);
    return true;
}
