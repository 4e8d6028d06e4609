#include "sptrsv/substitution.h"

enum { WORK_PER_STEP = 256, ENTRIES_PER_STEP = 4, FREE_STEPS = 1 << 16 };

bool substitution_open(struct substitution *s, const struct triangle *t, struct pool *pool) {
    int32_t rows = t->below.rows;
    int64_t steps = csr_steps(&t->below) + FREE_STEPS;
    *s = (struct substitution){.t = t,
                               .kept = pool_take(pool, rows, sizeof *s->kept),
                               .gone = pool_take(pool, rows, sizeof *s->gone),
                               .coefficients = pool_take(pool, rows, sizeof *s->coefficients),
                               .work_left = WORK_PER_STEP * steps,
                               .entries_left = ENTRIES_PER_STEP * steps,
                               .is_listed = pool_take_zeroed(pool, rows, sizeof *s->is_listed),
                               .pending = pool_take(pool, rows, sizeof *s->pending)};
    return !pool->failed && levels_find(t, pool, &s->levels);
}

static void push(struct substitution *s, int32_t row) {
    int32_t at = s->pending_count++;
    for (; at > 0 && s->pending[(at - 1) / 2] < row; at = (at - 1) / 2)
        s->pending[at] = s->pending[(at - 1) / 2];
    s->pending[at] = row;
}

static int32_t pop(struct substitution *s) {
    int32_t *heap = s->pending, top = heap[0], last = heap[--s->pending_count];
    int64_t at = 0;
    for (int64_t child = 1; child < s->pending_count; at = child, child = 2 * child + 1) {
        child += child + 1 < s->pending_count && heap[child + 1] > heap[child];
        if (heap[child] < last) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

static void add_row(struct substitution *s, int32_t row, double factor, int32_t level) {
    const struct csr *a = &s->t->below;
    for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
        int32_t column = a->indices[k];
        if (!s->is_listed[column]) {
            s->is_listed[column] = true;
            s->coefficients[column] = 0;
            if (s->levels.of_row[column] < level)
                s->kept[s->kept_count++] = column;
            else
                push(s, column);
        }
        s->coefficients[column] += factor * csr_value(a, k);
    }
    s->work_left -= csr_row_length(a, row) + 1;
}

/* The latest goes first, since nothing can add to its coefficient any more. */
bool substitute(struct substitution *s, int32_t row, int32_t level) {
    s->kept_count = s->gone_count = 0;
    if (s->work_left < 0 || s->entries_left < 0) return false;
    add_row(s, row, 1, level);
    while (s->pending_count > 0) {
        int32_t gone = s->gone[s->gone_count++] = pop(s);
        add_row(s, gone, -s->coefficients[gone] / triangle_diagonal(s->t, gone), level);
    }
    for (int32_t i = 0; i < s->kept_count; i++) s->is_listed[s->kept[i]] = false;
    for (int32_t i = 0; i < s->gone_count; i++) s->is_listed[s->gone[i]] = false;
    s->entries_left -= (int64_t)s->kept_count + s->gone_count;
    return s->work_left >= 0 && s->entries_left >= 0;
}
