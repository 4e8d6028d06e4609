/* The scalar layout of the tuned CPU solvers. A task's rows are stored in the order that they are
 * solved, in runs of equal length. */
#pragma once

#include "kernel/parts.h"
#include "sptrsv/task_list.h"

/* A narrow index is the column less the row, plus this in a lower triangle. */
enum { NARROW_REACH = UINT16_MAX };

enum task_values { VALUES_WHOLE, VALUES_CODED, VALUES_LIVE };

struct run {
    int32_t length, rows;
};

struct task {
    int64_t first_entry;
    int32_t first_row, rows, runs;
    bool is_narrow;
    struct run *run_list;
    void *indices; /* of 16 bits if narrow, and otherwise the columns */
};

struct tasks {
    struct task *list; /* stages x workers */
    int32_t *rows;     /* in the caller's numbering, like the columns */
    bool is_upper;

    enum task_values kind;
    const void *values, *dictionary;
    /* A copy has these for each row: the diagonal's reciprocal, or itself if `divides`. */
    void *scales;
    bool divides;
    /* A live plan has these: where the row starts in the caller's values, less its diagonal. */
    uint32_t *starts;
    bool unit_diagonal;
};

/* `a` is the caller's matrix, whose rows are sorted if the setup is live. NULL when out of memory.
 */
struct tasks *tasks_encode(const struct triangle *t, const struct task_list *list,
                           const struct task_order *order, const struct kernel_setup *setup,
                           const struct csr *a, struct pool *pool);

/* The part is a task. */
part_loop LOOP_VARIANTS(tasks_loop);
