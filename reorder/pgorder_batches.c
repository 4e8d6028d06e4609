/* pGOrder's first phase. With r the indicator of the last batch, the next batch is the unplaced
 * rows that score highest in A (A^T r), as pgorder_score.h weighs it.
 *
 * The paper sorts all n scores on a GPU, and fills a short batch with rows that score nothing. Here
 * only the rows that were reached are ranked, and a short batch grows outwards until it is full. */
#include "core/numeric.h"
#include "core/sort.h"
#include "gpu/device.h"
#include "reorder/greedy.h"
#include "reorder/pgorder.h"
#include "reorder/pgorder_score.h"
#include "reorder/quickselect.h"

enum { PLACED = INT32_MIN };
/* From fewer rows than this, a round is over before a GPU could be asked. So few also say little,
 * and a row keeps a part of what it scores against them. */
enum { FEW_ROWS = 256, KEPT_PART = 4, MOST_KEPT = 1 << 30 };
/* A row's weights then fit 31 bits. */
enum { MOST_HUB_DEGREE = 1024, MOST_VISITS = MOST_HUB_DEGREE };

/* What a round reads of a row or a column, in one place. */
struct row {
    int32_t weights; /* PLACED once taken */
    int32_t length, kept;
};

struct column {
    int32_t in_batch, length; /* in_batch later holds the weight */
    const int32_t *rows;
};

/* An update that waits while its row or column is fetched. */
struct visit {
    int32_t index, weight;
};

struct batching {
    const struct graph *graph;
    int32_t hub_degree;
    struct row *rows;                        /* n */
    struct column *columns;                  /* n */
    int32_t *reached_rows, *reached_columns; /* n + 1 */
    int32_t reached_row_count, reached_column_count, visit_count;
    struct visit *visits; /* MOST_VISITS */
    int64_t *ranking;     /* n */
    int32_t next_unplaced;
    int32_t *order, placed;
    void *gpu; /* the state of pgorder_batches.cu, or NULL */
};

/* This and add_weights have no branch on a count, and many of their scattered reads in flight. */
static void count_columns(struct batching *b) {
    int32_t reached = b->reached_column_count;
    for (int32_t i = 0, count = b->visit_count; i < count; i++) {
        int32_t column = b->reached_columns[reached] = b->visits[i].index;
        reached += b->columns[column].in_batch++ == 0;
    }
    b->reached_column_count = reached;
    b->visit_count = 0;
}

static void add_weights(struct batching *b) {
    int32_t reached = b->reached_row_count;
    for (int32_t i = 0, count = b->visit_count; i < count; i++) {
        struct visit visit = b->visits[i];
        int32_t before = b->rows[visit.index].weights;
        b->rows[visit.index].weights = before + (before == PLACED ? 0 : visit.weight);
        b->reached_rows[reached] = visit.index;
        reached += before == 0;
    }
    b->reached_row_count = reached;
    b->visit_count = 0;
}

static void visit_columns(struct batching *b, const int32_t *columns, int32_t count) {
    if (b->visit_count + count > MOST_VISITS) count_columns(b);
    struct visit *visits = b->visits + b->visit_count;
    b->visit_count += count;
    for (int32_t i = 0; i < count; i++) {
        __builtin_prefetch(&b->columns[columns[i]]);
        visits[i].index = columns[i];
    }
}

static inline void visit_rows(struct batching *b, const int32_t *rows, int32_t count,
                              int32_t weight) {
    if (b->visit_count + count > MOST_VISITS) add_weights(b);
    struct visit *visits = b->visits + b->visit_count;
    b->visit_count += count;
    for (int32_t i = 0; i < count; i++) {
        __builtin_prefetch(&b->rows[rows[i]]);
        visits[i] = (struct visit){rows[i], weight};
    }
}

/* Gives the rows their weights against order[first..placed). */
static void score(struct batching *b, int32_t first) {
    const struct csr *out = &b->graph->out;
    for (const int32_t *row = b->order + first; row < b->order + b->placed; row++)
        if (b->rows[*row].length < b->hub_degree)
            visit_columns(b, out->indices + out->offsets[*row], b->rows[*row].length);
    count_columns(b);
    int32_t *listed = b->reached_columns, weighty = 0;
    for (int32_t i = 0; i < b->reached_column_count; i++) {
        int32_t j = listed[weighty] = listed[i];
        struct column *column = &b->columns[j];
        visit_rows(b, &j, 1, OWN_COLUMN_BONUS * column->in_batch);
        column->in_batch = column_weight(column->in_batch, column->length, b->hub_degree);
        __builtin_prefetch(column->in_batch > 0 ? column->rows : listed);
        weighty += column->in_batch > 0;
    }
    for (int32_t i = 0; i < weighty; i++) {
        struct column *column = &b->columns[listed[i]];
        visit_rows(b, column->rows, column->length, column->in_batch);
        column->in_batch = 0;
    }
    add_weights(b);
    b->reached_column_count = 0;
}

static void place(struct batching *b, int32_t row) {
    __builtin_prefetch(b->graph->out.indices + b->graph->out.offsets[row]);
    b->rows[row].weights = PLACED;
    b->order[b->placed++] = row;
}

/* Places up to `limit` scored rows, best first and then by index, and clears the other scores. */
static void place_best(struct batching *b, int32_t limit, bool keeps_scores) {
    int32_t count = b->reached_row_count, taken = (int32_t)min64(count, limit);
    for (int32_t i = 0; i < count; i++) {
        struct row *row = &b->rows[b->reached_rows[i]];
        int32_t score = row_score(row->weights, row->length);
        b->ranking[i] = row_key(score + (keeps_scores ? row->kept : 0), b->reached_rows[i]);
        if (keeps_scores) row->kept = (int32_t)min64(row->kept + score / KEPT_PART, MOST_KEPT);
        row->weights = 0;
    }
    b->reached_row_count = 0;
    select_smallest(b->ranking, count, taken);
    sort_int64(b->ranking, taken);
    for (int32_t i = 0; i < taken; i++) place(b, (int32_t)(b->ranking[i] & INT32_MAX));
}

static int32_t next_seed(struct batching *b) {
    while (b->rows[b->next_unplaced].weights == PLACED) b->next_unplaced++;
    return b->next_unplaced;
}

/* Places up to `limit` rows that score against order[first..placed). */
static bool run_round(struct batching *b, int32_t first, int32_t limit) {
    bool is_small = b->placed - first < FEW_ROWS;
    if (b->gpu && !is_small) {
        int32_t end = b->placed;
        if (!gpu_ok(gpu_analysis()->batching_round(b->gpu, b->order, first, &end, limit)))
            return false;
        while (b->placed < end) place(b, b->order[b->placed]);
        return true;
    }
    score(b, first);
    place_best(b, limit, is_small);
    return true;
}

static bool place_all(struct batching *b, int32_t batch_size,
                      const struct batch_listener *listener) {
    for (int32_t first = 0; b->placed < b->graph->out.rows;) {
        int32_t before = b->placed;
        if (!run_round(b, first, batch_size - before % batch_size)) return false;
        if (b->placed == before) place(b, next_seed(b));
        /* A full batch is scored whole; a growing one has already reached all but its rim. */
        first = b->placed % batch_size ? before : b->placed - batch_size;
        if (listener) listener->hear(listener->state, first - first % batch_size);
    }
    return true;
}

bool pgorder_form_batches(const struct graph *graph, int32_t batch_size,
                          const struct batch_listener *listener, int32_t *order) {
    SCOPED_POOL(scratch);
    int32_t n = graph->out.rows;
    struct batching b = {
        .graph = graph,
        .hub_degree = (int32_t)min64(hub_degree(n), MOST_HUB_DEGREE),
        .rows = pool_take(&scratch, n, sizeof *b.rows),
        .columns = pool_take(&scratch, n, sizeof *b.columns),
        .reached_rows = pool_take(&scratch, n + 1L, sizeof *b.reached_rows),
        .reached_columns = pool_take(&scratch, n + 1L, sizeof *b.reached_columns),
        .visits = pool_take(&scratch, MOST_VISITS, sizeof *b.visits),
        .ranking = pool_take(&scratch, n, sizeof *b.ranking),
    };
    b.order = order;
    if (scratch.failed) return false;
    for (int32_t v = 0; v < n; v++) {
        b.rows[v] = (struct row){.length = csr_row_length(&graph->out, v)};
        b.columns[v] = (struct column){0, csr_row_length(&graph->in, v),
                                       graph->in.indices + graph->in.offsets[v]};
    }
    const struct gpu_analysis *device = gpu_analysis();
    if (!device || batch_size < FEW_ROWS) return place_all(&b, batch_size, listener);
    bool ok = gpu_ok(device->batching_start(&graph->out, &graph->in, b.hub_degree, &b.gpu)) &&
              place_all(&b, batch_size, listener);
    device->batching_end(b.gpu);
    return ok;
}
