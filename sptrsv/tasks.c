#include "sptrsv/tasks.h"

#include "core/numeric.h"
#include "kernel/codec.h"
#include "sptrsv/kernel.h"

struct encoder {
    const struct triangle *t;
    const struct task_list *list;
    const struct task_order *order;
    const struct csr *live;
    struct tasks *tasks;
    struct codec codec;
    void *values;
};

/* Its first_entry is left as its number of entries. */
static struct task count_task(const struct encoder *e, int32_t id) {
    struct task_span span = e->list->spans[id];
    struct task task = {.first_row = span.first_row,
                        .rows = span.rows,
                        .is_narrow = e->order->reach[id] <= NARROW_REACH};
    for (int32_t i = 0, before = -1; i < span.rows; i++) {
        int32_t length = csr_row_length(&e->t->below, e->order->rows[span.first_row + i]);
        task.runs += length != before;
        task.first_entry += before = length;
    }
    return task;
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
        int32_t row = e->order->rows[place], length = csr_row_length(&e->t->below, row);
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

static size_t index_bytes(const struct task *task, int64_t entries) {
    return divide_up(entries, task->is_narrow ? 2 : 1) * sizeof(int32_t);
}

static bool take_streams(const struct encoder *e, struct pool *pool) {
    struct task *list = e->tasks->list;
    size_t bytes = 0;
    for (struct task *task = list; task < list + task_count(e->list); task++)
        bytes += task->runs * sizeof(struct run) + index_bytes(task, task->first_entry);
    char *memory = pool_take(pool, bytes, 1);
    int64_t next_entry = 0;
    for (int32_t n = 0; memory && n < task_count(e->list); n++) {
        struct task *task = &list[nth_in_memory(e->list, n)];
        int64_t entries = task->first_entry;
        task->first_entry = next_entry;
        task->run_list = (struct run *)memory;
        task->indices = memory += task->runs * sizeof(struct run);
        memory += index_bytes(task, entries);
        next_entry += entries;
    }
    return memory != NULL;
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
    tasks->divides = triangle_must_divide(e->t);
}

struct tasks *tasks_encode(const struct triangle *t, const struct task_list *list,
                           const struct task_order *order, const struct kernel_setup *setup,
                           const struct csr *a, struct pool *pool) {
    int32_t count = task_count(list);
    bool is_large = csr_steps(&t->below) > PARALLEL_TASK_STEPS;
    struct tasks tasks = {.list = pool_take(pool, count, sizeof *tasks.list),
                          .rows = pool_take(pool, t->below.rows, sizeof *tasks.rows),
                          .is_upper = t->is_mirrored,
                          .unit_diagonal = setup->problem.form.unit_diagonal};
    struct encoder e = {
        .t = t, .list = list, .order = order, .live = setup->live ? a : NULL, .tasks = &tasks};
    take_values(&e, setup->parameters[SOLVE_CODED], pool);
    if (pool->failed) return NULL;
#pragma omp parallel for schedule(static) if (is_large)
    for (int32_t id = 0; id < count; id++) tasks.list[id] = count_task(&e, id);
    if (!take_streams(&e, pool)) return NULL;
#pragma omp parallel for schedule(static) if (is_large)
    for (int32_t n = 0; n < count; n++) write_task(&e, &tasks.list[nth_in_memory(list, n)]);
    return pool_copy(pool, &tasks, 1, sizeof tasks);
}
