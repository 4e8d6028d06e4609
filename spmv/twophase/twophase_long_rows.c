/* Lays out the rows that the two-phase kernel sums in its first phase. */
#include "core/numeric.h"
#include "core/team.h"
#include "spmv/twophase/twophase.h"

static bool list_rows(const struct csr *a, struct twophase_state *s, struct pool *pool) {
    struct twophase_long_rows *l = &s->long_rows;
    for (int32_t i = 0; i < a->rows; i++) l->count += twophase_is_long(s, csr_row_length(a, i));
    l->rows = pool_take(pool, l->count, sizeof *l->rows);
    l->first = pool_take_zeroed(pool, s->messages.bins + 1L, sizeof *l->first);
    if (pool->failed) return false;
    for (int32_t block = 0, i = 0, listed = 0; block < s->messages.bins; l->first[++block] = listed)
        for (; i < twophase_block_end(s, block); i++)
            if (twophase_is_long(s, csr_row_length(a, i))) l->rows[listed++] = i;
    return true;
}

/* `next` (count x col_blocks) counts entries, or once the streams exist holds places in them. */
static void deal_entries(const struct csr *a, const struct twophase_state *s, int64_t *next) {
    const struct twophase_long_rows *l = &s->long_rows;
    int shift = __builtin_ctz(s->messages.block_cols);
#pragma omp parallel for schedule(dynamic, 4) num_threads(team_size(s->workers))
    for (int64_t i = 0; i < l->count; i++) {
        int64_t *own = next + i * s->messages.col_blocks;
        for (int64_t k = a->offsets[l->rows[i]]; k < a->offsets[l->rows[i] + 1]; k++) {
            int64_t at = own[a->indices[k] >> shift]++;
            if (l->columns)
                l->columns[at] = (uint16_t)(a->indices[k] & (s->messages.block_cols - 1));
            if (l->values) value_set(l->values, a->type, at, csr_value(a, k));
        }
        for (int c = 0; l->columns && c < s->messages.col_blocks; c++) {
            for (int64_t at = own[c]; at % LANES; at++) {
                l->columns[at] = (uint16_t)s->messages.block_cols;
                if (l->values) value_set(l->values, a->type, at, 0);
            }
        }
    }
}

bool twophase_build_long_rows(const struct csr *a, struct twophase_state *s, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct twophase_long_rows *l = &s->long_rows;
    if (!list_rows(a, s, pool)) return false;
    size_t runs = (size_t)l->count * s->messages.col_blocks, size = value_size(a->type);
    int64_t *next = pool_take_zeroed(&scratch, runs, sizeof *next), entries = 0;
    l->first_entry = pool_take(pool, s->messages.col_blocks, sizeof *l->first_entry);
    l->groups = pool_take(pool, runs, sizeof *l->groups);
    l->sums = pool_take(pool, runs, size);
    if (!next || pool->failed) return false;
    deal_entries(a, s, next);
    for (int64_t c = 0; c < s->messages.col_blocks; c++) {
        l->first_entry[c] = entries;
        for (int64_t i = 0; i < l->count; i++) {
            int64_t groups = divide_up(next[i * s->messages.col_blocks + c], LANES);
            l->groups[c * l->count + i] = (int32_t)groups;
            next[i * s->messages.col_blocks + c] = entries;
            entries += groups * LANES;
        }
    }
    l->entries = entries;
    l->columns = pool_take(pool, entries, sizeof *l->columns);
    if (s->weights.weighting != UNWEIGHTED) l->values = pool_take(pool, entries, size);
    if (pool->failed) return false;
    deal_entries(a, s, next);
    return true;
}
