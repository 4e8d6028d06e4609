#include "sptrsv/task_list.h"

#include "core/numeric.h"
#include "core/sort.h"

/* A row's key is its depth, then the class of its length, and then its index in the low 32 bits. */
enum { EXACT_LENGTHS = 64, LENGTH_CLASSES = 128, CLASS_BITS = 3 };

struct sorter {
    const struct csr *a;
    const int32_t *task_of;
    const struct task_list *list;
    const struct task_order *order;
    uint64_t *keys, *spare; /* rows, by task */
};

/* Long rows have eight classes for each doubling. */
static int64_t length_class(int32_t length) {
    if (length < EXACT_LENGTHS) return length;
    int shift = 31 - __builtin_clz(length) - CLASS_BITS;
    int doublings = shift + CLASS_BITS - __builtin_ctz(EXACT_LENGTHS);
    return min64(EXACT_LENGTHS + ((doublings - 1) * (1 << CLASS_BITS)) + (length >> shift),
                 LENGTH_CLASSES - 1);
}

static void gather_rows(const struct sorter *s) {
    struct task_span *spans = s->list->spans;
    for (int32_t row = 0; row < s->a->rows; row++) spans[s->task_of[row]].rows++;
    for (int32_t n = 0, next = 0; n < task_count(s->list); n++) {
        struct task_span *span = &spans[nth_in_memory(s->list, n)];
        span->first_row = next;
        next += span->rows;
        span->rows = 0;
    }
    for (int32_t row = 0; row < s->a->rows; row++) {
        struct task_span *span = &spans[s->task_of[row]];
        s->keys[span->first_row + span->rows++] = row;
    }
}

static void note_needs(const struct sorter *s, int32_t id, int32_t row) {
    const struct csr *a = s->a;
    const int32_t workers = s->list->workers;
    int32_t *needs = s->list->needs + (int64_t)id * workers;
    for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
        int32_t other = s->task_of[a->indices[k]];
        if (other != id)
            needs[other % workers] = (int32_t)max64(needs[other % workers], other / workers + 1);
    }
}

/* Finds what the task reads, and its keys. Returns their bound. */
static int64_t analyse_task(const struct sorter *s, int32_t id) {
    const struct csr *a = s->a;
    struct task_span span = s->list->spans[id];
    int32_t *depths = s->order->depth;
    int64_t reach = 0, deepest = 0, earliest = id;
    for (uint64_t *key = s->keys + span.first_row, *end = key + span.rows; key < end; key++) {
        int32_t row = (int32_t)*key;
        int64_t depth = 0;
        depths[row] = -1; /* which stands for every row of another task */
        for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
            int32_t column = a->indices[k], other = s->task_of[column];
            reach = max64(reach, row - column);
            earliest = min64(earliest, other);
            depth = max64(depth, depths[other == id ? column : row] + 1);
        }
        if (s->list->workers > 1) note_needs(s, id, row);
        depths[row] = (int32_t)depth;
        deepest = max64(deepest, depth);
        *key |= (uint64_t)(depth * LENGTH_CLASSES + length_class(csr_row_length(a, row))) << 32;
    }
    s->order->reach[id] = (int32_t)reach;
    s->order->earliest[id] = (int32_t)earliest;
    return (deepest + 1) * LENGTH_CLASSES;
}

static void order_task(const struct sorter *s, int32_t id, bool sorts) {
    struct task_span span = s->list->spans[id];
    int64_t bound = analyse_task(s, id);
    const uint64_t *keys = sort_by_field(s->keys + span.first_row, s->spare + span.first_row,
                                         span.rows, 32, sorts ? bound : 1);
    for (int32_t i = 0; i < span.rows; i++) s->order->rows[span.first_row + i] = (int32_t)keys[i];
}

bool task_list_make(const struct triangle *t, const struct schedule *schedule, bool sorts,
                    struct pool *pool, struct task_list *list, struct pool *scratch,
                    struct task_order *order) {
    SCOPED_POOL(own);
    int32_t rows = t->below.rows, count = schedule->stages * schedule->workers;
    *list = (struct task_list){schedule->workers, schedule->stages,
                               pool_take_zeroed(pool, count, sizeof *list->spans),
                               pool_take_zeroed(pool, count, schedule->workers * sizeof(int32_t))};
    *order = (struct task_order){pool_take(scratch, rows, sizeof *order->rows),
                                 pool_take(scratch, rows, sizeof *order->depth),
                                 pool_take(scratch, count, sizeof *order->earliest),
                                 pool_take(scratch, count, sizeof *order->reach)};
    struct sorter s = {.a = &t->below,
                       .task_of = schedule->task,
                       .list = list,
                       .order = order,
                       .keys = pool_take(&own, rows, sizeof *s.keys),
                       .spare = pool_take(&own, rows, sizeof *s.spare)};
    if (pool->failed || scratch->failed || own.failed) return false;
    gather_rows(&s);
#pragma omp parallel for schedule(dynamic) if (csr_steps(&t->below) > PARALLEL_TASK_STEPS)
    for (int32_t id = 0; id < count; id++) order_task(&s, id, sorts);
    return true;
}
