#include "sptrsv/apply.h"

#include <string.h>

#include "core/clock.h"
#include "core/team.h"
#include "sweep/pivots.h"

static void solve_alone(const struct product *product, const struct operands *o) {
    LIMIT_TEAMS(1);
    product_apply(product, o);
}

/* The thread's own clock stops while it has no core, so a busy machine does not inflate this. */
static bool time_one_thread(const struct product *product, struct solve_state *s) {
    SCOPED_POOL(scratch);
    int32_t zero_row = -1;
    void *zeros = pool_take_zeroed(&scratch, s->bytes, 1);
    if (!zeros) return false;
    int64_t start = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    solve_alone(product, &(struct operands){.x = zeros, .y = zeros, .zero_row = &zero_row});
    s->pace = pace_start(clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start);
    return true;
}

void *solve_start(const struct product *product, const struct operand_shape *shape,
                  const struct kernel_setup *setup, struct pool *pool) {
    struct solve_state *s = pool_take(pool, 1, sizeof *s);
    if (!s) return NULL;
    *s = (struct solve_state){.is_paced = product->kernel->apply_until && setup->threads > 1,
                              .bytes = shape->rows * value_size(shape->type)};
    bool may_meet_zero = setup->live && !setup->problem.form.unit_diagonal;
    if (may_meet_zero && !(s->saved = pool_take(pool, s->bytes, 1))) return NULL;
    return !s->is_paced || time_one_thread(product, s) ? s : NULL;
}

static void solve_at_pace(const struct product *product, struct pace *pace,
                          const struct operands *o) {
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC), patience = pace_patience(pace);
    if (patience > 0)
        product->kernel->apply_until(product->state, o, start + patience);
    else
        solve_alone(product, o);
    pace_record(pace, clock_nanoseconds(CLOCK_MONOTONIC) - start);
}

bool solve_apply(const struct product *product, void *state, const struct operands *operands) {
    struct solve_state *s = state;
    struct operands o = *operands;
    int32_t zero_row = -1;
    bool saves = s->saved && o.x == o.y && s->bytes > 0;
    o.zero_row = &zero_row;
    if (saves) memcpy(s->saved, o.x, s->bytes);
    if (s->is_paced)
        solve_at_pace(product, &s->pace, &o);
    else
        product_apply(product, &o);
    if (zero_row < 0) return true;
    if (saves) memcpy(o.y, s->saved, s->bytes);
    return fail_on_diagonal(zero_row, "zero");
}
