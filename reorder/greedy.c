#include "reorder/greedy.h"

#include <math.h>

#include "core/numeric.h"

enum { MIN_HUB_DEGREE = 128, PLACED = -1 };

struct node {
    int32_t previous, next;
};

/* One circular list for each score, so that every operation takes constant time. */
struct queue {
    int32_t rows;
    int64_t top;        /* no higher list has a row */
    struct node *nodes; /* rows, and then the head of each score's list */
    int32_t *score;     /* rows; PLACED once taken */
    /* The changes from one placed row are summed first, so that each row moves once. */
    int32_t *change;  /* rows */
    uint8_t *listed;  /* rows */
    int32_t *changed; /* rows + 1 */
    int32_t changed_count;
};

int32_t hub_degree(int32_t n) {
    return (int32_t)fmax(sqrt(n) / 4, MIN_HUB_DEGREE);
}

static void unlink_row(struct queue *q, int32_t row) {
    struct node node = q->nodes[row];
    q->nodes[node.previous].next = node.next;
    q->nodes[node.next].previous = node.previous;
}

static void push_front(struct queue *q, int32_t row) {
    int32_t head = q->rows + q->score[row], next = q->nodes[head].next;
    q->nodes[row] = (struct node){head, next};
    q->nodes[next].previous = q->nodes[head].next = row;
    q->top = max64(q->top, q->score[row]);
}

static int32_t best_row(struct queue *q) {
    while (q->nodes[q->rows + q->top].next >= q->rows) q->top--;
    return q->nodes[q->rows + q->top].next;
}

static void change_scores(struct queue *q, const struct csr *a, int32_t list, int32_t by) {
    int32_t count = q->changed_count, *change = q->change, *changed = q->changed;
    uint8_t *listed = q->listed;
    const int32_t *row = a->indices + a->offsets[list], *end = row + csr_row_length(a, list);
    for (; row < end; row++) {
        int32_t r = *row;
        change[r] += by;
        changed[count] = r;
        count += !listed[r];
        listed[r] = 1;
    }
    q->changed_count = count;
}

/* by is 1 as the row enters the window, and -1 as it leaves. */
static void score_against(struct queue *q, const struct graph *graph, struct greedy_rules rules,
                          int32_t row, int32_t by) {
    const struct csr *out = &graph->out, *in = &graph->in;
    if (csr_row_length(out, row) >= rules.hub_degree) return;
    for (int64_t k = out->offsets[row]; k < out->offsets[row + 1]; k++)
        if (csr_row_length(in, out->indices[k]) < rules.hub_degree)
            change_scores(q, in, out->indices[k], by);
    if (!rules.count_neighbours) return;
    change_scores(q, out, row, by);
    if (csr_row_length(in, row) < rules.hub_degree) change_scores(q, in, row, by);
}

static void settle_changes(struct queue *q) {
    for (int32_t i = 0; i < q->changed_count; i++) {
        int32_t row = q->changed[i], by = q->change[row];
        q->change[row] = 0;
        if (q->score[row] == PLACED) continue; /* it stays listed, and so is never listed again */
        q->listed[row] = 0;
        if (by == 0) continue;
        unlink_row(q, row);
        q->score[row] += by;
        push_front(q, row);
    }
    q->changed_count = 0;
}

bool greedy_order(const struct graph *graph, struct greedy_rules rules, int32_t first,
                  int32_t *order) {
    SCOPED_POOL(scratch);
    int32_t n = graph->out.rows, lists = GREEDY_WINDOW * (rules.hub_degree + 2) + 1;
    struct queue q = {
        .rows = n,
        .nodes = pool_take(&scratch, (size_t)n + lists, sizeof *q.nodes),
        .score = pool_take_zeroed(&scratch, n, sizeof *q.score),
        .change = pool_take_zeroed(&scratch, n, sizeof *q.change),
        .listed = pool_take_zeroed(&scratch, n, sizeof *q.listed),
        .changed = pool_take(&scratch, (size_t)n + 1, sizeof *q.changed),
    };
    if (scratch.failed) return false;
    for (int32_t head = n; head < n + lists; head++) q.nodes[head] = (struct node){head, head};
    for (int32_t row = n - 1; row >= 0; row--) push_front(&q, row);
    for (int32_t i = 0; i < n; i++) {
        int32_t row = order[i] = i == 0 ? first : best_row(&q);
        unlink_row(&q, row);
        q.score[row] = PLACED;
        if (i >= GREEDY_WINDOW) score_against(&q, graph, rules, order[i - GREEDY_WINDOW], -1);
        score_against(&q, graph, rules, row, 1);
        settle_changes(&q);
    }
    return true;
}
