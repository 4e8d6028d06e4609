#include "shim/guard.h"

#include <stdlib.h>

#include "shim/operations.h"
#include "shim/runtime.h"

/* An operand's memory: `count` strips of `length` elements, each `stride` after the last. */
struct strips {
    int64_t count, length, stride;
};

static struct strips strips_of(const struct guard *guard, bool is_y) {
    const struct host_view *view = guard->view;
    const struct operands *o = guard->operands;
    int64_t rows = is_y != view->problem.transposed ? view->csr.rows : view->csr.cols;
    int64_t stride = is_y ? o->y_stride : o->x_stride;
    return view->problem.layout == LARTUNE_COLUMN_MAJOR ? (struct strips){o->columns, rows, stride}
                                                        : (struct strips){rows, o->columns, stride};
}

static struct dense dense_of(const struct host_view *view, const void *values, int64_t stride) {
    bool by_rows = view->problem.layout == LARTUNE_ROW_MAJOR;
    return (struct dense){values, by_rows ? stride : 1, by_rows ? 1 : stride};
}

/* The gaps between strips are not touched: they may be another operand's. */
static void *pack(const struct host_view *view, const void *from, struct strips s) {
    size_t size = value_size(view->csr.value_type), bytes = s.length * size, step = s.stride * size;
    void *packed = temporary_memory(s.count * bytes);
    struct transfer t = {packed, from, bytes, s.count, .to_stride = bytes, .from_stride = step};
    if (packed && view_copy(view, t)) return packed;
    free(packed);
    return NULL;
}

static bool unpack(const struct host_view *view, const void *packed, void *to, struct strips s) {
    size_t size = value_size(view->csr.value_type), bytes = s.length * size, step = s.stride * size;
    struct transfer t = {to, packed, bytes, s.count, step, .from_stride = bytes, .is_upload = true};
    return view_copy(view, t);
}

static const char *const NO_COPY = "y cannot be copied, to check the plan";

const char *guard_save(struct guard *guard, const struct host_view *view,
                       const struct operands *o) {
    *guard = (struct guard){.view = view, .operands = o};
    struct strips y = strips_of(guard, true);
    if (!o->y || y.stride < y.length) return "the plan refused x or y";
    guard->before = pack(view, o->y, y);
    return guard->before ? NULL : NO_COPY;
}

const char *guard_rewind(struct guard *guard) {
    struct strips y = strips_of(guard, true);
    guard->planned = pack(guard->view, guard->operands->y, y);
    return unpack(guard->view, guard->before, guard->operands->y, y) && guard->planned ? NULL
                                                                                       : NO_COPY;
}

/* Sets *memory to what must be freed afterwards. The values are NULL if they cannot be fetched. */
static struct dense on_host(const struct host_view *view, const void *values, struct strips s,
                            void **memory) {
    if (!view->device) return dense_of(view, values, s.stride);
    return dense_of(view, *memory = pack(view, values, s), s.length);
}

enum verdict guard_judge(const struct guard *guard) {
    const struct host_view *view = guard->view;
    const struct operands *o = guard->operands;
    struct strips y = strips_of(guard, true), x = strips_of(guard, false);
    void *memory[2] = {0};
    struct results results = {.alpha = o->alpha,
                              .beta = o->beta,
                              .columns = o->columns,
                              .x = on_host(view, o->x, x, &memory[0]),
                              .before = dense_of(view, guard->before, y.length),
                              .plan = dense_of(view, guard->planned, y.length),
                              .library = on_host(view, o->y, y, &memory[1]),
                              .sweep = o->sweep,
                              .iterations = o->iterations};
    if (o->x == o->y) results.x = results.before;
    enum verdict verdict = VERDICT_UNPROVEN;
    fenv_t callers; /* whose traps a comparison with NaN would spring */
    runtime_open()->feholdexcept(&callers);
    if (results.x.values && results.library.values)
        verdict = shim_operations[view->problem.operation].compare(view, &results);
    runtime_open()->fesetenv(&callers);
    free(memory[0]);
    free(memory[1]);
    if (verdict == VERDICT_AGREE) unpack(view, guard->planned, o->y, y);
    return verdict;
}

void guard_release(struct guard *guard) {
    free(guard->before);
    free(guard->planned);
    *guard = (struct guard){0};
}
