#include "select/tune/benchmark.h"

#include <omp.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/numeric.h"
#include "operation/table.h"

bool benchmark_open(struct benchmark *b, const struct csr *a, const struct candidate *c) {
    const struct machine *machine = c->machine;
    int64_t columns = max64(c->setup.problem.columns, 1);
    size_t size = value_size(a->type) * columns;
    bool on_gpu = machine->target == LARTUNE_TARGET_CUDA;
    *b =
        (struct benchmark){.a = a,
                           .on_gpu = on_gpu,
                           .columns = columns,
                           .layout = c->setup.problem.layout,
                           .memory_bytes = on_gpu ? (double)machine->memory_bytes : memory_limit()};
    double bytes = ((double)a->rows + a->cols) * (double)size;
    if (bytes > b->memory_bytes)
        return fail_as(LARTUNE_OUT_OF_MEMORY,
                       "x and y cannot fit in memory: they take %.3g GiB; --static needs neither",
                       bytes / (1 << 30));
    b->x = pool_take(&b->pool, a->cols, size);
    b->y = pool_take(&b->pool, a->rows, size);
    bool by_columns = b->layout == LARTUNE_COLUMN_MAJOR;
    b->operands = (struct operands){.alpha = 1,
                                    .x = b->x,
                                    .y = b->y,
                                    .columns = columns,
                                    .x_stride = by_columns ? a->cols : columns,
                                    .y_stride = by_columns ? a->rows : columns,
                                    .iterations = 1,
                                    .zero_row = pool_take(&b->pool, 1, sizeof(int32_t))};
    if (b->pool.failed || !on_gpu) return !b->pool.failed;
    if (!gpu_open(&(int){0}) || !gpu_matrix_from_host(a, &b->matrix)) return false;
    b->operands.x = gpu_take(&b->matrix.memory, a->cols, size);
    b->operands.y = gpu_take(&b->matrix.memory, a->rows, size);
    return !b->matrix.memory.failed && gpu_ok(gpu()->event_create(true, &b->start)) &&
           gpu_ok(gpu()->event_create(true, &b->end));
}

void benchmark_close(struct benchmark *b) {
    if (b->start) gpu()->event_destroy(b->start);
    if (b->end) gpu()->event_destroy(b->end);
    gpu_matrix_release(&b->matrix);
    pool_release(&b->pool);
}

bool benchmark_build(struct benchmark *b, struct candidate *c, struct built_candidate *p) {
    const int32_t *order = c->reordered->old_index;
    *p = (struct built_candidate){.benchmark = b, .candidate = c};
    const struct operation *operation = operation_of(&c->setup.problem);
    bool ok = b->on_gpu ? operation->build_gpu(&p->gpu, &b->matrix, c->kernel, &c->setup, order,
                                               c->vectors)
                        : operation->build(&p->cpu, b->a, c->kernel, &c->setup, order, c->vectors);
    c->bytes = (double)(p->cpu.pool.bytes + p->gpu.memory.bytes);
    return ok;
}

void built_candidate_release(struct built_candidate *p) {
    product_release(&p->cpu);
    gpu_product_release(&p->gpu);
}

bool benchmark_apply(const struct built_candidate *p) {
    const struct benchmark *b = p->benchmark;
    size_t size = value_size(b->a->type) * b->columns;
    if (!b->on_gpu) return product_apply(&p->cpu, &b->operands), true;
    return gpu_ok(gpu()->copy((void *)b->operands.x, b->x, b->a->cols * size, NULL)) &&
           gpu_ok(gpu()->copy(b->operands.y, b->y, b->a->rows * size, NULL)) &&
           gpu_product_apply(&p->gpu, &b->operands, NULL) &&
           gpu_ok(gpu()->copy(b->y, b->operands.y, b->a->rows * size, NULL));
}

/* cuSPARSE is timed bare, as a program that has set up its descriptors would call it. */
static bool queue_products(const struct built_candidate *p, int calls) {
    if (p->gpu.library && p->gpu.pass_count == 1)
        return gpu_ok(p->gpu.library->repeat(p->gpu.library_state, calls));
    for (int call = 0; call < calls; call++)
        if (!gpu_product_apply(&p->gpu, &p->benchmark->operands, NULL)) return false;
    return true;
}

bool benchmark_time(const void *state, int calls, double *seconds) {
    const struct built_candidate *p = state;
    const struct benchmark *b = p->benchmark;
    if (!b->on_gpu) {
        double start = omp_get_wtime();
        for (int call = 0; call < calls; call++) product_apply(&p->cpu, &b->operands);
        *seconds = omp_get_wtime() - start;
        return true;
    }
    return gpu_ok(gpu()->event_record(b->start, NULL)) && queue_products(p, calls) &&
           gpu_ok(gpu()->event_record(b->end, NULL)) &&
           gpu_ok(gpu()->event_seconds(b->start, b->end, seconds));
}

bool benchmark_time_kernel(const void *state, int calls, double *seconds) {
    const struct built_candidate *p = state;
    struct built_candidate alone = {p->benchmark,
                                    p->candidate,
                                    {.kernel = p->cpu.kernel, .state = p->cpu.state},
                                    gpu_product_kernel_alone(&p->gpu)};
    return benchmark_time(&alone, calls, seconds);
}

bool benchmark_time_disturbed(const void *state, int calls, double *seconds) {
    const struct benchmark *b = ((const struct built_candidate *)state)->benchmark;
    *seconds = 0;
    for (int call = 0; call < calls; call++) {
        double one = 0;
        disturb(&b->disturbance, b->x, b->a->cols * value_size(b->a->type) * b->columns);
        if (!benchmark_time(state, 1, &one)) return false;
        *seconds += one;
    }
    return true;
}
