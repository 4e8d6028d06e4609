/* pGOrder's first phase. With r the indicator of the last batch, the next batch is the unplaced
 * rows that score highest in A (A^T r).
 *
 * The paper sorts all n scores on a GPU, and fills a short batch with rows that score nothing. Here
 * only the rows that were reached are ranked, and a short batch grows outwards until it is full. */
#include <omp.h>

#include "core/numeric.h"
#include "core/sort.h"
#include "gpu/device.h"
#include "reorder/greedy.h"
#include "reorder/pgorder.h"
#include "reorder/quickselect.h"

enum { PLACED = -1, WARM_START = 32, PARALLEL_LISTS = 256, PREFETCH_AHEAD = 4, BUFFER = 512 };
/* From fewer rows than this, a round is over before a GPU could be asked. */
enum { GPU_ROWS = 256 };

/* A vector that lists its nonzero positions. */
struct sparse_counts {
    int32_t *count;   /* n */
    int32_t *reached; /* n, in no fixed order */
    int32_t reached_count;
};

struct batching {
    const struct graph *graph;
    int32_t hub_degree;
    struct sparse_counts columns, rows; /* A^T r, and the scores */
    int64_t *ranking;                   /* n */
    int32_t next_unplaced;
    int32_t *order, placed;
    void *gpu; /* the state of pgorder_batches.cu, or NULL */
};

static void list_reached(struct sparse_counts *v, const int32_t *items, int count) {
    int32_t at = __atomic_fetch_add(&v->reached_count, count, __ATOMIC_RELAXED);
    for (int i = 0; i < count; i++) v->reached[at + i] = items[i];
}

/* For each of the lists of a, adds its weight (or 1) to the count of each of its members. */
static void spread_part(const struct csr *a, const int32_t *lists, int64_t list_count,
                        const int32_t *weights, int32_t hub, struct sparse_counts *v) {
    int32_t buffer[BUFFER];
    int buffered = 0;
    for (int64_t i = 0; i < list_count; i++) {
        __builtin_prefetch(a->offsets + lists[min64(i + 3L * PREFETCH_AHEAD, list_count - 1)]);
        __builtin_prefetch(a->indices +
                           a->offsets[lists[min64(i + 1L * PREFETCH_AHEAD, list_count - 1)]]);
        int32_t list = lists[i], weight = weights ? weights[list] : 1;
        if (csr_row_length(a, list) >= hub) continue;
        for (int64_t k = a->offsets[list]; k < a->offsets[list + 1]; k++)
            __builtin_prefetch(&v->count[a->indices[k]]);
        for (int64_t k = a->offsets[list]; k < a->offsets[list + 1]; k++) {
            int32_t *count = &v->count[a->indices[k]];
            if (__atomic_load_n(count, __ATOMIC_RELAXED) == PLACED) continue;
            if (__atomic_fetch_add(count, weight, __ATOMIC_RELAXED) > 0) continue;
            buffer[buffered++] = a->indices[k];
            if (buffered < BUFFER) continue;
            list_reached(v, buffer, buffered);
            buffered = 0;
        }
    }
    list_reached(v, buffer, buffered);
}

/* Each unconnected row takes a round of its own, which even a team of one would slow down. */
static void spread(const struct csr *a, const int32_t *lists, int64_t list_count,
                   const int32_t *weights, int32_t hub, struct sparse_counts *v) {
    if (list_count < PARALLEL_LISTS) {
        spread_part(a, lists, list_count, weights, hub, v);
        return;
    }
#pragma omp parallel
    {
        int64_t part = omp_get_thread_num(), parts = omp_get_num_threads();
        int64_t first = list_count * part / parts, end = list_count * (part + 1) / parts;
        spread_part(a, lists + first, end - first, weights, hub, v);
    }
}

/* Adds the scores against order[first..placed). */
static void score(struct batching *b, int32_t first) {
    spread(&b->graph->out, b->order + first, b->placed - first, NULL, b->hub_degree, &b->columns);
    spread(&b->graph->in, b->columns.reached, b->columns.reached_count, b->columns.count,
           b->hub_degree, &b->rows);
    while (b->columns.reached_count > 0)
        b->columns.count[b->columns.reached[--b->columns.reached_count]] = 0;
}

static void place(struct batching *b, int32_t row) {
    b->rows.count[row] = PLACED;
    b->order[b->placed++] = row;
}

/* Places up to `limit` scored rows, best first and then by index, and clears the other scores. */
static void place_best(struct batching *b, int32_t limit) {
    int32_t count = b->rows.reached_count, taken = (int32_t)min64(count, limit);
    for (int32_t i = 0; i < count; i++) {
        int32_t row = b->rows.reached[i];
        b->ranking[i] = (int64_t)(INT32_MAX - b->rows.count[row]) << 32 | row;
        b->rows.count[row] = 0;
    }
    b->rows.reached_count = 0;
    select_smallest(b->ranking, count, taken);
    sort_int64(b->ranking, taken);
    for (int32_t i = 0; i < taken; i++) place(b, (int32_t)(b->ranking[i] & INT32_MAX));
}

static int32_t next_seed(struct batching *b) {
    while (b->rows.count[b->next_unplaced] == PLACED) b->next_unplaced++;
    return b->next_unplaced;
}

static void score_by_length(struct batching *b) {
    for (int32_t row = 0; row < b->graph->out.rows; row++) {
        b->rows.count[row] = csr_row_length(&b->graph->out, row);
        b->rows.reached[b->rows.reached_count++] = row;
    }
}

/* Places up to `limit` rows that score against order[first..placed), or at first the longest. */
static bool run_round(struct batching *b, int32_t first, int32_t limit, bool suits_gpu) {
    if (b->gpu && suits_gpu) {
        int32_t end = b->placed;
        if (!gpu_ok(gpu_analysis()->batching_round(b->gpu, b->order, first, &end, limit)))
            return false;
        while (b->placed < end) place(b, b->order[b->placed]);
        return true;
    }
    if (b->placed == 0)
        score_by_length(b);
    else
        score(b, first);
    place_best(b, limit);
    return true;
}

/* The longest rows seed the first batch, which then doubles until it is full. */
static bool warm_start(struct batching *b, int32_t batch_size) {
    bool ok = run_round(b, 0, (int32_t)min64(WARM_START, batch_size), true);
    for (int32_t before = 0; ok && b->placed > before && b->placed < batch_size;) {
        before = b->placed;
        ok = run_round(b, 0, (int32_t)min64(b->placed, batch_size - b->placed), true);
    }
    return ok;
}

static bool place_all(struct batching *b, int32_t batch_size) {
    if (!warm_start(b, batch_size)) return false;
    for (int32_t first = 0; b->placed < b->graph->out.rows;) {
        int32_t before = b->placed;
        if (!run_round(b, first, batch_size - before % batch_size, before - first >= GPU_ROWS))
            return false;
        if (b->placed == before) place(b, next_seed(b));
        /* A full batch is scored whole; a growing one has already reached all but its rim. */
        first = b->placed % batch_size ? before : b->placed - batch_size;
    }
    return true;
}

bool pgorder_form_batches(const struct graph *graph, int32_t batch_size, int32_t *order) {
    SCOPED_POOL(scratch);
    int32_t n = graph->out.rows;
    struct batching b = {
        .graph = graph,
        .hub_degree = hub_degree(n),
        .columns = {pool_take_zeroed(&scratch, n, sizeof(int32_t)),
                    pool_take(&scratch, n, sizeof(int32_t)), 0},
        .rows = {pool_take_zeroed(&scratch, n, sizeof(int32_t)),
                 pool_take(&scratch, n, sizeof(int32_t)), 0},
        .ranking = pool_take(&scratch, n, sizeof *b.ranking),
    };
    b.order = order;
    if (scratch.failed) return false;
    const struct gpu_analysis *device = gpu_analysis();
    if (!device) return place_all(&b, batch_size);
    bool ok = gpu_ok(device->batching_start(&graph->out, &graph->in, b.hub_degree, &b.gpu)) &&
              place_all(&b, batch_size);
    device->batching_end(b.gpu);
    return ok;
}
