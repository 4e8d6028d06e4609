#include "sweep/sweeper.h"

#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "matrix/permute.h"

/* A relaxation reads b at each pass, so there b and x need a vector each. */
static bool build_shuffles(struct sweeper *s, const struct side_job *job) {
    const struct csr *a = &job->splitting->a;
    struct kernel_setup alone = *job->setup;
    alone.threads = 1;
    s->x = pool_take(job->pool, s->vector_bytes, 1);
    s->b = s->sums ? pool_take(job->pool, s->vector_bytes, 1) : s->x;
    return shuffle_build(alone.row_order, a->rows, a->type, &alone, job->pool, &s->to_plan) &&
           shuffle_build(job->new_index, a->rows, a->type, &alone, job->pool, &s->from_plan) &&
           shuffles_share_scratch(&s->to_plan, &s->from_plan, a->type, job->pool);
}

bool side_lay_out(const struct side_format *format, const struct side_job *job,
                  struct laid_side *laid) {
    *laid = (struct laid_side){0};
    for (int32_t row = 0; row < job->splitting->a.rows; row++)
        laid->entries += job->splitting->lengths[job->side][row];
    return format->lay_out(job, laid);
}

void *sweeper_build(const struct csr *a, struct sweep_form form, const struct kernel_setup *setup,
                    struct pool *pool) {
    SCOPED_POOL(scratch);
    struct splitting splitting;
    struct sweeper s = {.vector_bytes = a->rows * value_size(a->type)};
    struct side_job job = {.splitting = &splitting, .setup = setup, .pool = pool};
    const struct side_format *format = setup->kernel->format;
    if (!splitting_take(a, form, &scratch, &splitting)) return NULL;
    if (format->takes && !format->takes(&splitting)) format = &plain_format;
    if (form.has_pivots[SIDE_LOWER] && form.has_pivots[SIDE_UPPER] &&
        !(s.sums = pool_take(pool, s.vector_bytes, 1)))
        return NULL;
    if (format->is_reordered &&
        !((job.new_index = permutation_invert(setup->row_order, a->rows, &scratch)) &&
          build_shuffles(&s, &job)))
        return NULL;
    for (job.side = 0; job.side < SIDES; job.side++) {
        if (!form.has_side[job.side]) continue;
        if (!side_lay_out(format, &job, &s.sides[job.side])) return NULL;
    }
    return pool_copy(pool, &s, 1, sizeof s);
}

bool sweeper_product_build(struct product *product, const struct csr *a,
                           const struct kernel *kernel, const struct kernel_setup *setup,
                           const int32_t *old_index, lartune_vectors vectors) {
    struct kernel_setup own = *setup;
    own.row_order = old_index;
    *product = (struct product){0};
    bool is_reordered = ((const struct side_format *)kernel->format)->is_reordered;
    if (is_reordered != (old_index != NULL))
        return fail("kernel %s %s", kernel->name,
                    is_reordered ? "needs an ordering" : "cannot be reordered");
    return product_build(product, a, kernel, &own, NULL, vectors);
}

static void *move(const struct shuffle *shuffle, const void *from, void *to) {
    shuffle_apply(shuffle, &(struct operands){.alpha = 1, .x = from, .y = to});
    return to;
}

static void run_pass(const struct sweeper *s, enum side side, struct pass pass) {
    s->sides[side].loop(s->sides[side].layout, &pass);
}

void sweeper_solve(const void *state, const struct operands *o) {
    const struct sweeper *s = state;
    struct pass pass = {.b = s->x ? move(&s->to_plan, o->x, s->x) : o->x,
                        .x = s->x ? s->x : o->y,
                        .b_scale = o->alpha,
                        .gain = 1};
    for (enum side side = 0; side < SIDES; side++) {
        if (!s->sides[side].loop) continue;
        run_pass(s, side, pass);
        pass.b = pass.x;
        pass.b_scale = 1;
    }
    if (s->x) move(&s->from_plan, s->x, o->y);
}

/* From zero, the forward sweep leaves x = omega D^-1 (b - L x). So the backward one needs neither b
 * nor L: it is x = (2 - omega) x - omega D^-1 U x. */
static void relax_once_from_zero(const struct sweeper *s, lartune_sweep sweep, struct pass pass) {
    run_pass(s, sweep == LARTUNE_SWEEP_BACKWARD ? SIDE_UPPER : SIDE_LOWER, pass);
    if (sweep == LARTUNE_SWEEP_SYMMETRIC)
        run_pass(s, SIDE_UPPER,
                 (struct pass){.x = pass.x, .keep = 2 - pass.gain, .gain = pass.gain});
}

/* Each pass leaves its side's sums for the next, so a symmetric iteration reads A once. */
static void relax_with_sums(const struct sweeper *s, const struct operands *o, struct pass pass) {
    enum side first = o->sweep == LARTUNE_SWEEP_BACKWARD ? SIDE_UPPER : SIDE_LOWER;
    enum side other = first == SIDE_LOWER ? SIDE_UPPER : SIDE_LOWER;
    bool is_symmetric = o->sweep == LARTUNE_SWEEP_SYMMETRIC;
    pass.sums = s->sums;
    pass.keep = 1 - pass.gain;
    for (int i = 0; i < o->iterations; i++) {
        if (i == 0 && o->beta == 0) {
            memset(pass.x, 0, s->vector_bytes);
            memset(s->sums, 0, s->vector_bytes);
        } else if (i == 0 || !is_symmetric) {
            run_pass(s, other, (struct pass){.x = pass.x, .sums = s->sums, .only_sums = true});
        }
        run_pass(s, first, pass);
        if (is_symmetric) run_pass(s, other, pass);
    }
}

void sweeper_relax(const void *state, const struct operands *o) {
    const struct sweeper *s = state;
    if (s->vector_bytes == 0) return;
    bool is_once_from_zero = o->beta == 0 && o->iterations == 1;
    /* That reads b only once, so it can run in place, and x then holds nothing from the last call.
     */
    struct pass pass = {.b = s->x ? move(&s->to_plan, o->x, is_once_from_zero ? s->x : s->b) : o->x,
                        .x = s->x ? s->x : o->y,
                        .b_scale = 1,
                        .gain = o->alpha};
    if (s->x && o->beta != 0) move(&s->to_plan, o->y, s->x);
    if (is_once_from_zero)
        relax_once_from_zero(s, o->sweep, pass);
    else
        relax_with_sums(s, o, pass);
    if (s->x) move(&s->from_plan, s->x, o->y);
}
