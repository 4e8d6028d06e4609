#include "sptrsv/tasks.h"

#include <float.h>
#include <math.h>

#include "core/numeric.h"
#include "core/sort.h"
#include "kernel/codec.h"

/* A row's key is its depth, then its length up to this, and then its index in the low 32 bits. */
enum { LENGTH_CLASSES = 64, PARALLEL_STEPS = 100000 };

struct encoder {
    const struct triangle *t;
    const struct schedule *schedule;
    const struct csr *live;
    struct tasks *tasks;
    struct codec codec;
    void *values;
    uint64_t *keys, *spare; /* rows, by task */
    int32_t *depth;         /* rows: the longest chain that ends there, within its task */
};

/* Each worker's tasks are adjacent, so that it reads one stream. */
static struct task *nth_in_memory(const struct tasks *tasks, int64_t n) {
    return &tasks->list[n % tasks->stages * tasks->workers + n / tasks->stages];
}

static void gather_rows(const struct encoder *e) {
    const struct csr *a = &e->t->below;
    struct task *list = e->tasks->list, next = {0};
    for (int32_t row = 0; row < a->rows; row++) {
        list[e->schedule->task[row]].rows++;
        list[e->schedule->task[row]].first_entry += csr_row_length(a, row);
    }
    for (int64_t n = 0; n < (int64_t)e->tasks->stages * e->tasks->workers; n++) {
        struct task *task = nth_in_memory(e->tasks, n), counted = *task;
        *task = next;
        next.first_row += counted.rows;
        next.first_entry += counted.first_entry;
    }
    for (int32_t row = 0; row < a->rows; row++) {
        struct task *task = &list[e->schedule->task[row]];
        e->keys[task->first_row + task->rows++] = row;
    }
}

/* Finds what the task waits for, and its keys. Returns their bound. */
static int64_t analyse_task(const struct encoder *e, int32_t id) {
    const struct csr *a = &e->t->below;
    const int32_t *task_of = e->schedule->task, workers = e->tasks->workers;
    struct task *task = &e->tasks->list[id];
    int32_t *needs = e->tasks->needs + (int64_t)id * workers;
    int64_t reach = 0, deepest = 0;
    for (uint64_t *key = e->keys + task->first_row, *end = key + task->rows; key < end; key++) {
        int32_t row = (int32_t)*key;
        int64_t depth = 0;
        for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
            int32_t column = a->indices[k], other = task_of[column];
            reach = max64(reach, row - column);
            if (other == id)
                depth = max64(depth, e->depth[column] + 1);
            else if (workers > 1)
                needs[other % workers] =
                    (int32_t)max64(needs[other % workers], other / workers + 1);
        }
        e->depth[row] = (int32_t)depth;
        deepest = max64(deepest, depth);
        *key |=
            (uint64_t)(depth * LENGTH_CLASSES + min64(csr_row_length(a, row), LENGTH_CLASSES - 1))
            << 32;
    }
    task->is_narrow = reach <= NARROW_REACH;
    return (deepest + 1) * LENGTH_CLASSES;
}

/* The rows are left in the triangle's numbering, until the task is written. */
static void order_task(const struct encoder *e, int32_t id, bool sorts) {
    struct task *task = &e->tasks->list[id];
    int64_t bound = analyse_task(e, id);
    const uint64_t *keys = sort_by_field(e->keys + task->first_row, e->spare + task->first_row,
                                         task->rows, 32, sorts ? bound : 1);
    for (int32_t i = 0, length = -1; i < task->rows; i++) {
        int32_t row = e->tasks->rows[task->first_row + i] = (int32_t)keys[i];
        task->runs += csr_row_length(&e->t->below, row) != length;
        length = csr_row_length(&e->t->below, row);
    }
}

static void write_entries(const struct encoder *e, const struct task *task, int32_t row,
                          int64_t at) {
    const struct csr *a = &e->t->below;
    bool is_upper = e->t->is_mirrored, in_callers_order = e->live && is_upper;
    int32_t length = csr_row_length(a, row), stored = callers_index(e->t, row);
    for (int32_t i = 0; i < length; i++, at++) {
        int64_t k = a->offsets[row] + (in_callers_order ? length - 1 - i : i);
        int32_t column = callers_index(e->t, a->indices[k]);
        if (task->is_narrow)
            ((uint16_t *)task->indices)[at] = column - stored + (is_upper ? 0 : NARROW_REACH);
        else
            ((int32_t *)task->indices)[at] = column;
        if (e->tasks->kind == VALUES_CODED)
            codec_write(&e->codec, e->values, task->first_entry + at, codec_value(&e->codec, k));
        else if (!e->live)
            value_set(e->values, a->type, task->first_entry + at, csr_value(a, k));
    }
}

static void write_task(const struct encoder *e, const struct task *task) {
    const struct tasks *tasks = e->tasks;
    int64_t at = 0, runs = 0;
    for (int32_t place = task->first_row; place < task->first_row + task->rows; place++) {
        int32_t row = tasks->rows[place], length = csr_row_length(&e->t->below, row);
        int32_t stored = tasks->rows[place] = callers_index(e->t, row);
        double diagonal = triangle_diagonal(e->t, row);
        if (runs == 0 || task->run_list[runs - 1].length != length)
            task->run_list[runs++] = (struct run){length, 0};
        task->run_list[runs - 1].rows++;
        if (e->live)
            tasks->starts[place] =
                (uint32_t)(tasks->is_upper ? e->live->offsets[stored + 1] - length
                                           : e->live->offsets[stored]);
        else
            value_set(tasks->scales, e->t->below.type, place,
                      tasks->divides ? diagonal : 1 / diagonal);
        write_entries(e, task, row, at);
        at += length;
    }
}

static bool take_streams(const struct encoder *e, struct pool *pool) {
    const struct tasks *tasks = e->tasks;
    int64_t count = (int64_t)tasks->stages * tasks->workers;
    char *memory = NULL;
    for (int pass = 0; pass < 2; pass++) { /* the first only adds up */
        size_t bytes = 0;
        for (int64_t n = 0; n < count; n++) {
            struct task *task = nth_in_memory(tasks, n);
            int64_t end =
                n + 1 < count ? nth_in_memory(tasks, n + 1)->first_entry : e->t->below.nnz;
            if (memory) task->run_list = (struct run *)(memory + bytes);
            bytes += task->runs * sizeof(struct run);
            if (memory) task->indices = memory + bytes;
            bytes += divide_up(end - task->first_entry, task->is_narrow ? 2 : 1) * sizeof(int32_t);
        }
        if (!memory) memory = pool_take(pool, bytes, 1);
        if (!memory) return false;
    }
    return true;
}

/* A reciprocal that is subnormal or infinite would lose more than rounding. */
static bool must_divide(const struct triangle *t) {
    double least = t->below.type == LARTUNE_F32 ? FLT_MIN : DBL_MIN;
    for (int32_t row = 0; row < t->below.rows; row++)
        if (!(fabs(triangle_diagonal(t, row)) >= least &&
              fabs(triangle_diagonal(t, row)) <= 1 / least))
            return true;
    return false;
}

static void take_values(struct encoder *e, bool codes, struct pool *pool) {
    const struct csr *a = &e->t->below;
    struct tasks *tasks = e->tasks;
    if (e->live) {
        tasks->kind = VALUES_LIVE;
        tasks->values = e->live->values;
        tasks->starts = pool_take(pool, a->rows, sizeof *tasks->starts);
        return;
    }
    if (codes) {
        codec_choose(a, CODING_HALF, CODEC_EXACT, &e->codec);
        tasks->dictionary = codec_dictionary(&e->codec, pool);
    }
    tasks->kind = tasks->dictionary ? VALUES_CODED : VALUES_WHOLE;
    tasks->values = e->values =
        pool_take(pool, a->nnz, tasks->dictionary ? 1 : value_size(a->type));
    tasks->scales = pool_take(pool, a->rows, value_size(a->type));
    tasks->divides = must_divide(e->t);
}

bool tasks_encode(const struct triangle *t, const struct schedule *schedule, bool sorts, bool codes,
                  const struct csr *live, struct pool *pool, struct tasks *tasks) {
    SCOPED_POOL(scratch);
    int32_t rows = t->below.rows, count = schedule->stages * schedule->workers;
    *tasks =
        (struct tasks){.workers = schedule->workers,
                       .stages = schedule->stages,
                       .list = pool_take_zeroed(pool, count, sizeof *tasks->list),
                       .needs = pool_take_zeroed(pool, count, schedule->workers * sizeof(int32_t)),
                       .rows = pool_take(pool, rows, sizeof *tasks->rows),
                       .is_upper = t->is_mirrored};
    struct encoder e = {.t = t,
                        .schedule = schedule,
                        .live = live,
                        .tasks = tasks,
                        .keys = pool_take(&scratch, rows, sizeof *e.keys),
                        .spare = pool_take(&scratch, rows, sizeof *e.spare),
                        .depth = pool_take(&scratch, rows, sizeof *e.depth)};
    take_values(&e, codes, pool);
    if (pool->failed || scratch.failed) return false;
    gather_rows(&e);
#pragma omp parallel for schedule(dynamic, 4) if (csr_steps(&t->below) > PARALLEL_STEPS)
    for (int32_t id = 0; id < count; id++) order_task(&e, id, sorts);
    if (!take_streams(&e, pool)) return false;
#pragma omp parallel for schedule(static) if (csr_steps(&t->below) > PARALLEL_STEPS)
    for (int32_t n = 0; n < count; n++) write_task(&e, nth_in_memory(tasks, n));
    return true;
}
