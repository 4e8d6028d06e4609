/* The vector layout of the tuned CPU solvers. A task's sorted rows are cut into slices of up to
 * eight of one depth, and a row takes several lanes where its depth has few, or it is long. The
 * unknowns are also kept in the order of solving, and are read from there. So they are stored by
 * vectors, threads share none of their lines, and padding has a 0 to read. */
#pragma once

#include "kernel/lanes/count.h"
#include "kernel/parts.h"
#include "sptrsv/task_list.h"

enum { SLICE_PLACES = 2 * QUAD };

/* The first four have 1 << shape places, whose rows take the entries in turn, with any padding
 * first. A slice with too few rows repeats its last. */
enum slice_shape {
    SHAPE_ONE,
    SHAPE_TWO,
    SHAPE_FOUR,
    SHAPE_EIGHT,
    SHAPE_ADJACENT, /* eight consecutive rows, which rise */
    SHAPE_SCALAR,   /* one row, with no padding */
};

struct solve_slice {
    uint32_t shape : 3, size : 29; /* the size is in quads of entries, or if scalar in entries */
};

static inline int shape_places(enum slice_shape shape) {
    return shape == SHAPE_SCALAR ? 1 : shape == SHAPE_ADJACENT ? SLICE_PLACES : 1 << shape;
}

/* An adjacent slice lists only its first. */
static inline int shape_listed_rows(enum slice_shape shape) {
    return shape == SHAPE_ADJACENT ? 1 : shape_places(shape);
}

static inline int64_t slice_entries(struct solve_slice s) {
    return s.shape == SHAPE_SCALAR ? s.size : (int64_t)s.size * QUAD;
}

typedef uint16_t narrow_index __attribute__((may_alias));

static inline int64_t index_words(int64_t entries, bool is_narrow) {
    return is_narrow ? (entries + 1) >> 1 : entries;
}

/* Each slice has a stretch of both streams. */
struct sliced_task {
    int32_t count;
    int32_t next_row; /* the lowest that the worker solves next, from which b is fetched */
    bool fetches_x;   /* too */
    bool is_narrow;   /* an index has 16 bits, and not 32 */
    bool has_values;  /* otherwise every entry is `value` */
    bool has_scales;  /* otherwise the diagonal is 1 */
    double value;
    struct solve_slice *slices; /* count */
    int32_t *words;             /* its rows in the caller's numbering, and then its indices */
    void *reals;                /* its values, negated, and then its diagonal's reciprocals */
    void *unknowns;             /* for each place, and then the 0 for padding */
    const void *origin;         /* of the indices */
};

/* Whether the places can be numbered, and the diagonal has normal reciprocals. */
bool slices_take(const struct triangle *t);
/* Returns one for each task, or NULL when out of memory. The order must be sorted. */
struct sliced_task *slices_encode(const struct triangle *t, const struct task_list *list,
                                  const struct task_order *order, struct pool *pool);

/* The state is what slices_encode returns, and the part is a task. */
part_loop LOOP_VARIANTS(sliced_tasks_loop);
