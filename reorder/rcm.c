/* Reverse Cuthill-McKee on the pattern of A + A^T. */
#include "reorder/rcm.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "core/sort.h"

enum { PREFETCH_AHEAD = 8 };

struct traversal {
    const struct csr *sides[2];
    int side_count;  /* 1 when the pattern is symmetric */
    uint8_t *visits; /* n: how many searches have reached each vertex */
    int64_t *found;  /* n: one vertex's new neighbours, as degree and index */
    double room[2];  /* for the squares of the levels' widths, in first searches and in second */
};

static int64_t degree(const struct traversal *s, int32_t v) {
    int64_t sum = 0;
    for (int side = 0; side < s->side_count; side++) sum += csr_row_length(s->sides[side], v);
    return min64(sum, INT32_MAX);
}

/* Lists start's component breadth-first, each vertex's neighbours by rising degree. Returns its
 * size, or 0 if the room runs out. */
static int64_t breadth_first(struct traversal *s, int32_t start, int32_t *queue) {
    uint8_t visit = ++s->visits[start];
    int64_t length = 1;
    queue[0] = start;
    for (int64_t head = 0, level_end = 0; head < length; head++) {
        double next_width = (double)(length - level_end);
        if (next_width * next_width > s->room[visit - 1]) return 0;
        if (head == level_end) {
            s->room[visit - 1] -= next_width * next_width;
            level_end = length;
        }
        int64_t count = 0;
        int32_t ahead = queue[min64(head + PREFETCH_AHEAD, length - 1)];
        for (int side = 0; side < s->side_count; side++) {
            const struct csr *a = s->sides[side];
            __builtin_prefetch(a->indices + a->offsets[ahead]);
            for (int64_t k = a->offsets[queue[head]]; k < a->offsets[queue[head] + 1]; k++) {
                int32_t v = a->indices[k];
                if (s->visits[v] == visit) continue;
                s->visits[v] = visit;
                s->found[count++] = degree(s, v) << 32 | v;
            }
        }
        sort_int64(s->found, count);
        for (int64_t i = 0; i < count; i++) queue[length++] = (int32_t)(s->found[i] & INT32_MAX);
    }
    return length;
}

bool rcm_order(const struct graph *graph, double most_width, int32_t *old_index, bool *is_narrow) {
    SCOPED_POOL(scratch);
    const struct csr *out = &graph->out, *in = &graph->in;
    int32_t n = out->rows;
    bool symmetric = out->indices == in->indices;
    /* A first search may start in the middle, where levels are wider. */
    struct traversal s = {{out, in},
                          symmetric ? 1 : 2,
                          pool_take_zeroed(&scratch, n, sizeof *s.visits),
                          pool_take(&scratch, n, sizeof *s.found),
                          {2 * most_width * n, most_width * n}};
    int32_t *order = pool_take(&scratch, n, sizeof *order);
    if (scratch.failed) return false;
    int64_t placed = 0;
    *is_narrow = false;
    for (int32_t v = 0; v < n; v++) {
        if (s.visits[v]) continue;
        /* The first search ends on the component's rim, where the second starts narrow levels. */
        int64_t size = breadth_first(&s, v, order + placed);
        if (size == 0 || breadth_first(&s, order[placed + size - 1], order + placed) == 0)
            return true;
        placed += size;
    }
    for (int32_t i = 0; i < n; i++) old_index[i] = order[n - 1 - i];
    return *is_narrow = true;
}

static bool compute(const struct graph *graph, int32_t *old_index) {
    return rcm_order(graph, INFINITY, old_index, &(bool){false});
}

const struct ordering ordering_rcm = {.name = "rcm", .automatic = true, .compute = compute};
