/* pGOrder's second phase. Each batch becomes a small matrix of its own, which fits in cache. */
#include <string.h>

#include "core/numeric.h"
#include "reorder/greedy.h"
#include "reorder/pgorder.h"

/* Numbers columns in order of first sight, by open addressing. */
struct column_numbers {
    struct slot {
        int32_t column, number; /* column is -1 when free */
    } * slots;
    int bits;
    int32_t count;
};

static int32_t number_of(struct column_numbers *table, int32_t column) {
    uint64_t at = (uint64_t)column * 0x9e3779b97f4a7c15U >> (64 - table->bits);
    while (table->slots[at].column != column && table->slots[at].column >= 0)
        at = (at + 1) & ((1UL << table->bits) - 1);
    if (table->slots[at].column < 0) table->slots[at] = (struct slot){column, table->count++};
    return table->slots[at].number;
}

/* The batch's rows, less the hubs of the whole graph. A small batch keeps the hub columns, which
 * cost it no more than others. */
static bool extract_batch(const struct graph *graph, int32_t hub, const int32_t *rows,
                          int32_t count, struct pool *pool, struct csr *batch) {
    const struct csr *a = &graph->out;
    int64_t room = 0, nnz = 0;
    for (int32_t i = 0; i < count; i++) {
        __builtin_prefetch(a->indices + a->offsets[rows[i]]);
        room += min64(csr_row_length(a, rows[i]), hub);
    }
    struct column_numbers table = {.bits = 1};
    while (1L << table.bits < 2 * min64(room, a->cols)) table.bits++;
    table.slots = pool_take(pool, 1UL << table.bits, sizeof *table.slots);
    int64_t *offsets = pool_take(pool, (size_t)count + 1, sizeof *offsets);
    int32_t *indices = pool_take(pool, room, sizeof *indices);
    if (pool->failed) return false;
    memset(table.slots, -1, sizeof *table.slots << table.bits);
    for (int32_t i = 0; i < count; i++) {
        offsets[i] = nnz;
        if (csr_row_length(a, rows[i]) >= hub) continue;
        for (int64_t k = a->offsets[rows[i]]; k < a->offsets[rows[i] + 1]; k++) {
            indices[nnz] = a->indices[k];
            nnz += count <= SMALL_BATCH || csr_row_length(&graph->in, a->indices[k]) < hub;
        }
    }
    offsets[count] = nnz;
    for (int64_t k = 0; k < nnz; k++) indices[k] = number_of(&table, indices[k]);
    *batch = (struct csr){count, table.count, nnz, offsets, indices, NULL, a->type};
    return true;
}

/* GOrder's rule on whole vectors of scores, which for so few rows is quicker than a queue. A row's
 * shares are kept until it leaves the window. Ties go to the earlier row. */
static bool order_small_batch(const struct csr *batch, struct pool *pool, int32_t *order) {
    uint8_t(*has)[SMALL_BATCH] = pool_take_zeroed(pool, batch->cols, sizeof *has);
    if (!has) return false;
    for (int32_t r = 0; r < batch->rows; r++)
        for (int64_t k = batch->offsets[r]; k < batch->offsets[r + 1]; k++)
            has[batch->indices[k]][r] = 1;
    /* A key is a score times SMALL_BATCH, plus the rows that follow. It is negative once placed. */
    int32_t keys[SMALL_BATCH];
    uint16_t shares[GREEDY_WINDOW][SMALL_BATCH] = {0};
    for (int32_t r = 0; r < SMALL_BATCH; r++)
        keys[r] = r < batch->rows ? SMALL_BATCH - 1 - r : INT32_MIN;
    for (int32_t i = 0, row = 0; i < batch->rows; i++) {
        uint16_t fresh[SMALL_BATCH] = {0}, *leaving = shares[i % GREEDY_WINDOW];
        int32_t best = INT32_MIN;
        order[i] = row;
        keys[row] += INT32_MIN;
        for (int64_t k = batch->offsets[row]; k < batch->offsets[row + 1]; k++) {
#pragma omp simd
            for (int r = 0; r < SMALL_BATCH; r++) fresh[r] += has[batch->indices[k]][r];
        }
#pragma omp simd reduction(max : best)
        for (int r = 0; r < SMALL_BATCH; r++) {
            keys[r] += (fresh[r] - leaving[r]) * SMALL_BATCH;
            leaving[r] = fresh[r];
            best = keys[r] > best ? keys[r] : best;
        }
        row = SMALL_BATCH - 1 - best % SMALL_BATCH;
    }
    return true;
}

static bool order_batch(const struct csr *batch, int32_t hub, struct pool *pool, int32_t *order) {
    struct graph graph = {.out = *batch};
    if (batch->rows <= SMALL_BATCH) return order_small_batch(batch, pool, order);
    return csr_transpose_pattern(batch, pool, &graph.in) &&
           greedy_order(&graph, (struct greedy_rules){.hub_degree = hub}, 0, order);
}

static bool refine(const struct graph *graph, int32_t *rows, int32_t count) {
    SCOPED_POOL(scratch);
    struct csr batch;
    int32_t hub = hub_degree(graph->out.rows);
    const int32_t *unrefined = pool_copy(&scratch, rows, count, sizeof *rows);
    if (!unrefined || !extract_batch(graph, hub, unrefined, count, &scratch, &batch) ||
        !order_batch(&batch, hub, &scratch, rows))
        return false;
    for (int32_t i = 0; i < count; i++) rows[i] = unrefined[rows[i]];
    return true;
}

bool pgorder_refine_batches(const struct graph *graph, int32_t batch_size, int32_t *rows,
                            int32_t count) {
    for (int64_t first = 0; first < count; first += batch_size)
        if (!refine(graph, rows + first, (int32_t)min64(batch_size, count - first))) return false;
    return true;
}
