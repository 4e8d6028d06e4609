/* A schedule's tasks, with what each waits for and its rows in the order that they are solved.
 * Sorted by their depth in the task and then by length, neighbours are independent and loops have a
 * known end, so the core overlaps many rows. */
#pragma once

#include "sptrsv/schedule.h"

enum { PARALLEL_TASK_STEPS = 100000 };

struct task_span {
    int32_t first_row, rows;
};

struct task_list {
    int workers;
    int32_t stages;
    struct task_span *spans; /* stages x workers */
    int32_t *needs; /* for each task and worker: the stages that worker must have finished */
};

/* What a layout is written from. */
struct task_order {
    int32_t *rows;     /* by task, in the triangle's numbering */
    int32_t *depth;    /* rows: the longest chain that ends there, within its task */
    int32_t *earliest; /* tasks: the first that it reads, which may be itself */
    int32_t *reach;    /* tasks: the farthest of its entries from the diagonal */
};

static inline int32_t task_count(const struct task_list *list) {
    return list->stages * list->workers;
}

/* Each worker's tasks are adjacent, so that it reads one stream. */
static inline int32_t nth_in_memory(const struct task_list *list, int32_t n) {
    return n % list->stages * list->workers + n / list->stages;
}

/* The list is taken from `pool`, and the order from `scratch`. */
bool task_list_make(const struct triangle *t, const struct schedule *schedule, bool sorts,
                    struct pool *pool, struct task_list *list, struct pool *scratch,
                    struct task_order *order);
