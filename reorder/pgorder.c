#include "reorder/pgorder.h"

#include <math.h>
#include <omp.h>

#include "core/error.h"
#include "core/numeric.h"
#include "reorder/rcm.h"

/* A cube's levels hold 1 to 3 times n^(2/3) vertices. A small world's hold a share of n. */
enum { MESH_WIDTH = 4 };
enum { L1_BYTES = 32 << 10, TASK_ROWS = 2048 };

/* A CPU's batch is small, so that the next one still finds its columns in L1. A GPU needs work for
 * each launch, and its cache holds a mesh's whole front. */
static int32_t batch_size(int32_t n, lartune_target target) {
    return target == LARTUNE_TARGET_CPU ? SMALL_BATCH : (int32_t)max64(1024, min64(16384, n / 16));
}

/* The widest levels that are better left whole. In a mesh times one vector the front stays in L2,
 * and what counts is that x is read in a few streams, within 16-bit offsets. Any order but the
 * levels' own breaks those up. With many vectors, batches gain once the front outgrows L1. */
static double widest_levels(const struct graph *graph) {
    double n = graph->out.rows, in_mesh = MESH_WIDTH * cbrt(n * n);
    double row_bytes = graph->use.columns * (double)value_size(graph->out.type);
    return graph->use.columns == 1 ? in_mesh : fmin(in_mesh, L1_BYTES / row_bytes);
}

/* A batch is then a whole level of a search, and stays in RCM's order. */
static bool order_by_levels(const struct graph *graph, int32_t *old_index, bool *is_done) {
    *is_done = false;
    return graph->use.target != LARTUNE_TARGET_CPU ||
           rcm_order(graph, widest_levels(graph), old_index, is_done);
}

struct refining {
    const struct graph *graph;
    int32_t *order;
    int32_t batch_size, handed_out;
    bool failed;
};

static void hand_out(struct refining *r, int32_t end) {
    int32_t first = r->handed_out;
    r->handed_out = end;
#pragma omp task
    if (!pgorder_refine_batches(r->graph, r->batch_size, r->order + first, end - first))
        __atomic_store_n(&r->failed, true, __ATOMIC_RELAXED);
}

static void hear_of_batches(void *state, int32_t end) {
    struct refining *r = state;
    if (end - r->handed_out >= TASK_ROWS) hand_out(r, end);
}

/* The other threads refine the batches while this one forms more. */
static bool order_by_batches(const struct graph *graph, int32_t *old_index) {
    int32_t n = graph->out.rows;
    struct refining r = {graph, old_index, batch_size(n, graph->use.target), 0, false};
    bool formed = false;
#pragma omp parallel if (n > TASK_ROWS)
    if (omp_get_thread_num() == 0) {
        formed = pgorder_form_batches(graph, r.batch_size,
                                      &(struct batch_listener){hear_of_batches, &r}, old_index);
        if (formed) hand_out(&r, n);
    }
    /* A worker's own message stays on its thread. */
    return formed && (!r.failed || fail_as(LARTUNE_OUT_OF_MEMORY,
                                           "out of memory while refining pGOrder's batches"));
}

static bool compute(const struct graph *graph, int32_t *old_index) {
    bool is_done = false;
    return order_by_levels(graph, old_index, &is_done) &&
           (is_done || order_by_batches(graph, old_index));
}

const struct ordering ordering_pgorder = {.name = "pgorder", .automatic = true, .compute = compute};
